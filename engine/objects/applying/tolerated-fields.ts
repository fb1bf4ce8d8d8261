// Drops from a chart's object what Helm 3 lets the server ignore, and server-side apply refuses: unknown fields and
// repeated entries of a list.
import { type KubeObject, nameOf } from '../../api/kube-object.ts';
import { ApiError } from '../../kube/errors.ts';
import { canonicalJson, isJsonObject, type Json } from '../../util/json.ts';

/** These are paths such as `.spec.containers[].env`, which stand for every entry of a list. */
interface Refused {
  unknown: Set<string>;
  repeated: Set<string>;
}

function refusedBy(error: unknown): Refused {
  const message = error instanceof ApiError ? error.serverMessage : '';
  const lines = message.replaceAll(/\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]/g, '[]');
  const pathsWith = (problem: string): Set<string> =>
    new Set(
      [...lines.matchAll(new RegExp(`\\s(\\.[^\\n]*?): ${problem}`, 'g'))].map(([, path = '']) => path),
    );
  return {
    unknown: pathsWith('field not declared in schema'),
    repeated: pathsWith('duplicate entries for key'),
  };
}

/** The last variable of a name counts in a container. Other entries may go only if they are equal. */
function withoutRepeats(list: Json[], path: string): Json[] {
  const keyOf = (entry: Json): string =>
    canonicalJson(path.endsWith('.env') && isJsonObject(entry) ? (entry.name ?? null) : entry);
  // The place is that of the first, because a variable can refer only to those before it.
  const refersToOthers = (entry: Json): boolean => canonicalJson(entry).includes('$(');
  const entries = new Map<string, Json>();
  for (const entry of list) {
    if (refersToOthers(entry)) entries.delete(keyOf(entry));
    entries.set(keyOf(entry), entry);
  }
  return [...entries.values()];
}

/** Changes `value` in place, and returns what it dropped. */
function drop(value: unknown, path: string, refused: Refused): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => drop(item, `${path}[]`, refused));
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const at = `${path}.${key}`;
    if (refused.unknown.has(at)) return delete value[key] ? [`the unknown field ${at.slice(1)}`] : [];
    if (!refused.repeated.has(at) || !Array.isArray(item)) return drop(item, at, refused);
    const shorter = (value[key] = withoutRepeats(item, at));
    const dropped = shorter.length < item.length ? [`a repeated entry of ${at.slice(1)}`] : [];
    return [...dropped, ...drop(shorter, at, refused)];
  });
}

/** Calls `write` until the server takes the object. The object is changed in place. */
export async function droppingToleratedFields<T>(
  object: KubeObject,
  write: () => Promise<T>,
  warn?: (message: string) => void,
): Promise<T> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      const refused = refusedBy(error);
      const dropped = refused.unknown.size + refused.repeated.size > 0 ? drop(object, '', refused) : [];
      if (dropped.length === 0) throw error;
      warn?.(`${nameOf(object)}: left out ${[...new Set(dropped)].join(', ')}`);
    }
  }
}
