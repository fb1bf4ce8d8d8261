// Groups the Instances that a change would alter in the same way.
import { Annotation } from '../api/labels.ts';
import type { Preview } from '../inspect/preview/preview.ts';
import { canonicalJson, isJsonObject, type Json, type JsonObject, sameJson } from '../util/json.ts';
import type { FleetMember } from './types.ts';

interface DiffGroup {
  instances: FleetMember[];
  diff: Preview;
}

/** These differ between any two Instances. That they change matters, and their values do not. */
const OWN_VALUES: string[] = [Annotation.configHash, 'ownerReferences'];

/** Only what changes is compared, so that Instances with other settings can still share a diff. */
function changesIn(before: Json | undefined, after: Json | undefined, path: string[] = []): Json[] {
  if (sameJson(before, after)) return [];
  if (OWN_VALUES.includes(path.at(-1) ?? '')) return [[path]];
  const [from, to] = [entriesOf(before), entriesOf(after)];
  const keys = [...new Set([...from.keys(), ...to.keys()])].sort();
  const inner = keys.flatMap((key) => changesIn(from.get(key), to.get(key), [...path, key]));
  return [[path, outlineOf(before), outlineOf(after)], ...inner];
}

function isContainer(value: Json | undefined): value is JsonObject | Json[] {
  return isJsonObject(value) || Array.isArray(value);
}

function entriesOf(value: Json | undefined): Map<string, Json | undefined> {
  return new Map(isContainer(value) ? Object.entries(value) : []);
}

function outlineOf(value: Json | undefined): Json {
  return isContainer(value) ? {} : (value ?? null);
}

function signatureOf(namespace: string, { instance, objects, ...rest }: Preview): string {
  const changes = objects.map(({ before, after, ...ref }) => [ref, changesIn(before, after)]);
  // Names hold only letters, digits, dashes and dots. The longer one goes first, as it may contain the other.
  const names = [instance, namespace].sort((a, b) => b.length - a.length).join('|');
  const ownNames = new RegExp(`(?<![a-z0-9])(?:${names.replaceAll('.', String.raw`\.`)})(?![a-z0-9])`, 'g');
  return JSON.stringify(JSON.parse(canonicalJson([rest, changes])), (_key, value: Json) =>
    typeof value === 'string' ? value.replace(ownNames, '\0') : value,
  );
}

/** Each group shows the diff of its first Instance. */
export function groupDiffs(previews: { namespace: string; diff: Preview }[]): DiffGroup[] {
  const groups = new Map<string, DiffGroup>();
  for (const { namespace, diff } of previews) {
    const signature = signatureOf(namespace, diff);
    const group = groups.get(signature) ?? { instances: [], diff };
    group.instances.push({ namespace, instance: diff.instance });
    groups.set(signature, group);
  }
  return [...groups.values()];
}
