// Moves an object's managed fields to its current API version. The server reads each manager's fields in the
// version that they were written in. For a custom resource that version may be gone, or may lack a field that
// the object now has, and then every apply fails.
import type { KubeObject } from '../../api/kube-object.ts';
import { ApiError } from '../../kube/errors.ts';
import { fieldsOf, type Manager, pathsIn } from '../fields/managed-fields.ts';

const CONVERSION = /failed to (convert|prune fields)|request to convert CR|field not declared in schema/;

/** If `error` is such a failure, returns the managed fields rewritten for the object's current version. */
export function managersInNewVersion(live: KubeObject, error: unknown): Manager[] | undefined {
  if (!(error instanceof ApiError) || !CONVERSION.test(error.serverMessage)) return undefined;
  // This error is about the manifest itself, and not about the managed fields.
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
