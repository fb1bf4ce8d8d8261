// Keeps a password that someone has changed in a live Secret since Helm wrote it. Helm's record has the old one.
import { keyOf, type KubeObject, refOf } from '../api/kube-object.ts';
import { fieldsOf, leavesOf } from '../helm/fields.ts';
import type { Rendering } from '../helm/rendering.ts';
import { isSecret } from '../helm/secret-texts.ts';
import type { JsonObject } from '../util/json.ts';

function dataOf(object: KubeObject): Map<string, string> {
  const fields = fieldsOf(object).filter(({ isSecretData }) => isSecretData);
  return new Map(fields.map(({ path, text }) => [path[1] ?? '', text]));
}

/** Returns the Secret with the data that is live under `keys`, byte for byte. */
function withLiveData(secret: KubeObject, live: KubeObject, keys: string[]): KubeObject {
  const copy = structuredClone(secret) as KubeObject & { stringData?: JsonObject };
  for (const key of keys) {
    delete copy.stringData?.[key];
    copy.data = { ...copy.data, [key]: live.data?.[key] ?? '' };
  }
  return copy;
}

/**
 * Returns the rendering with the live data in its Secrets. What the user's `values` set is left as it is, and so is
 * what one of the `others`, a revision that Helm did not finish, has written. `live` is keyed as the manifest names it.
 */
export function withEditedSecrets(
  rendering: Rendering,
  { values, others, live }: { values: JsonObject; others: Rendering[]; live: Map<string, KubeObject> },
): Rendering {
  const given = new Set(leavesOf(values).map(({ text }) => text));
  const objects = rendering.objects.map((each) => {
    const id = keyOf(refOf(each.object));
    const found = isSecret(each.object) ? live.get(id) : undefined;
    if (!found) return each;
    const ofHelm = [rendering, ...others]
      .flatMap((revision) => revision.objects.filter(({ object }) => keyOf(refOf(object)) === id))
      .map(({ object }) => dataOf(object));
    const [written, now] = [dataOf(each.object), dataOf(found)];
    const edited = Object.keys(found.data ?? {}).filter((key) => {
      const [before, after] = [written.get(key), now.get(key)];
      return before !== undefined && !given.has(before) && !ofHelm.some((data) => data.get(key) === after);
    });
    return edited.length > 0 ? { ...each, object: withLiveData(each.object, found, edited) } : each;
  });
  return { ...rendering, objects };
}
