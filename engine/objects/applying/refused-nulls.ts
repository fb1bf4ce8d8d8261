// Drops the nulls that a custom resource's schema does not allow. `kubectl apply` lets the server drop them,
// but server-side apply refuses the object.
import type { KubeObject } from '../../api/kube-object.ts';
import { ApiError } from '../../kube/errors.ts';
import { formatPath, type Path } from '../../template/data.ts';
import { isJsonObject } from '../../util/json.ts';

/** Sends the object again without the nulls that the server refuses. Other nulls may have a meaning, and stay. */
export async function droppingRefusedNulls<T>(
  object: KubeObject,
  send: (object: KubeObject) => Promise<T>,
): Promise<T> {
  try {
    return await send(object);
  } catch (error) {
    const causes = error instanceof ApiError && error.status === 422 ? error.causes : [];
    const refused = new Set(
      causes.filter(({ message }) => message?.endsWith(': "null"')).map(({ field }) => field),
    );
    if (refused.size === 0) throw error;
    const copy = structuredClone(object);
    if (dropNulls(copy, [], refused) === 0) throw error;
    return droppingRefusedNulls(copy, send);
  }
}

/** Returns how many it dropped. */
function dropNulls(value: unknown, path: Path, fields: ReadonlySet<string | undefined>): number {
  if (Array.isArray(value))
    return value.reduce((sum: number, item, index) => sum + dropNulls(item, [...path, index], fields), 0);
  if (!isJsonObject(value)) return 0;
  let dropped = 0;
  for (const [key, item] of Object.entries(value)) {
    if (item !== null) dropped += dropNulls(item, [...path, key], fields);
    else if (fields.has(formatPath([...path, key]))) dropped += Number(delete value[key]);
  }
  return dropped;
}
