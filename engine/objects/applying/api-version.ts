// The server reads each manager's fields in the API version that they were written in. When a custom resource has
// moved on, that version may be gone, or may not know a field that the object has by now, and every apply fails.
import type { KubeObject } from '../../api/kube-object.ts';
import { ApiError } from '../../kube/errors.ts';
import { fieldsOf, type Manager, pathsIn } from '../managed-fields.ts';

const CONVERSION = /failed to (convert|prune fields)|request to convert CR|field not declared in schema/;

/** The object's managed fields in its present version, if `error` calls for that. */
export function managersInNewVersion(live: KubeObject, error: unknown): Manager[] | undefined {
  if (!(error instanceof ApiError) || !CONVERSION.test(error.serverMessage)) return undefined;
  // That one is about the manifest itself.
  if (error.serverMessage.includes('failed to create typed patch object')) return undefined;
  const managers = (live.metadata.managedFields ?? []) as Manager[];
  if (managers.every(({ apiVersion }) => apiVersion === live.apiVersion)) return undefined;
  // An updater has an entry for each version that it wrote in, and these become one.
  const merged = new Map<string, Manager>();
  for (const each of managers) {
    const key = JSON.stringify([each.manager, each.operation, each.subresource]);
    const fieldsV1 = fieldsOf([merged.get(key), each].flatMap((entry) => pathsIn(entry?.fieldsV1)));
    merged.set(key, { ...each, apiVersion: live.apiVersion, fieldsV1 });
  }
  return [...merged.values()];
}
