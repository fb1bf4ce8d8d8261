// Predicts what an apply would do after kplan has taken over other managers' fields. A dry run on the server
// cannot show this, because it does not store the changed managers.
import type { KubeObject } from '../../api/kube-object.ts';
import { isJsonObject, type Json, sameJson } from '../../util/json.ts';
import {
  childOf,
  type FieldPath,
  fieldsOf,
  holds,
  indexOf,
  type Manager,
  pathsIn,
  placeOf,
  withoutDot,
} from '../fields/managed-fields.ts';

function removeAt(object: KubeObject, path: FieldPath): void {
  const place = placeOf(object, path);
  const key = place?.pop();
  const parent = place?.reduce<unknown>(childOf, object);
  if (key === undefined) return;
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (isJsonObject(parent)) delete parent[key];
}

/** `fields` are those of all managers, which show the lists that merge by key and the maps that are held whole. */
function merged(live: unknown, desired: unknown, fields: unknown): unknown {
  const steps = Object.keys(fields ?? {});
  if (fields !== undefined && steps.length === 0) return desired;
  if (Array.isArray(live) && Array.isArray(desired)) {
    const items: unknown[] = [...(desired as unknown[])];
    for (const step of steps) {
      const [item, position] = [live[indexOf(live, step)] as unknown, indexOf(desired, step)];
      if (position >= 0) items[position] = merged(item, items[position], childOf(fields, step));
      else if (item !== undefined) items.push(item);
    }
    return items;
  }
  if (!isJsonObject(live) || !isJsonObject(desired)) return desired;
  const given = Object.entries(desired).map(([key, value]) => [
    key,
    merged(live[key], value, childOf(fields, `f:${key}`)),
  ]);
  return { ...live, ...Object.fromEntries(given) };
}

function mergePatch(from: unknown, to: unknown): unknown {
  if (!isJsonObject(from) || !isJsonObject(to)) return to ?? null;
  const changed = Object.keys({ ...from, ...to }).filter((key) => !sameJson(from[key], to[key]));
  return Object.fromEntries(changed.map((key) => [key, mergePatch(from[key], to[key])]));
}

/** Returns the merge patch that has the same effect as applying `desired` to an object with these managers. */
export function patchLikeApply(
  desired: KubeObject,
  live: KubeObject,
  managers: Manager[],
  name: string,
): object {
  const ours = managers.find(({ manager, operation }) => manager === name && operation === 'Apply');
  const others = managers.filter((each) => each !== ours);
  const pruned = structuredClone(live);
  const isUnwanted = (path: FieldPath): boolean =>
    !placeOf(desired, path) && !others.some((each) => holds(each, path));
  // As on the server, the largest part that no manager owns is removed whole, with its defaults.
  for (const path of pathsIn(ours?.fieldsV1).map(withoutDot)) {
    const largest = path.map((_step, index) => path.slice(0, index + 1)).find(isUnwanted);
    if (largest) removeAt(pruned, largest);
  }
  const fields: Json = fieldsOf(managers.flatMap((each) => pathsIn(each.fieldsV1)));
  return mergePatch(live, merged(pruned, desired, fields)) as object;
}
