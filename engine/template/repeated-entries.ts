// Finds the entries that a list repeats. `kubectl apply` accepts them, but server-side apply refuses them.
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { podTemplatePath } from '../api/pod-template-path.ts';
import { isJsonObject, sameJson, type Json, type JsonObject } from '../util/json.ts';
import { childOf, valueAt, type Path } from './data.ts';

/** A list whose entries the API server tells apart by a key. */
interface KeyedList {
  path: Path;
  entries: Json[];
  keyOf: (entry: Json) => string;
}

/** A repeated list entry that the author must fix. */
export interface RepeatedEntry {
  path: Path;
  problem: string;
}

const text = (value: Json | undefined): string =>
  typeof value === 'string' ? value : JSON.stringify(value ?? null);
const by = (field: string) => (entry: Json) => text(childOf(entry, field));
const byPort = (field: string) => (entry: Json) =>
  `${by(field)(entry)}/${text(childOf(entry, 'protocol') ?? 'TCP')}`;

type Keys = Record<string, KeyedList['keyOf']>;

const IN_POD: Keys = { imagePullSecrets: by('name'), hostAliases: by('ip'), volumes: by('name') };
const IN_CONTAINER: Keys = { env: by('name'), ports: byPort('containerPort'), volumeMounts: by('mountPath') };

const ADVICE: Record<string, string> = {
  env: 'the earlier value is read as $(NAME), so give that one another name',
  ports: 'keep one entry, and refer to the port by that name or by its number',
};

function keyedLists(object: KubeObject & JsonObject): KeyedList[] {
  const lists = (at: Path, keys: Keys): KeyedList[] =>
    Object.entries(keys).flatMap(([field, keyOf]) => {
      const entries = valueAt(object, [...at, field]);
      return Array.isArray(entries) && entries.length > 1 ? [{ path: [...at, field], entries, keyOf }] : [];
    });
  const kind = groupKind(object);
  const found = lists(['metadata'], { finalizers: text });
  if (kind === 'Service') return [...found, ...lists(['spec'], { ports: byPort('port') })];
  if (kind === 'ServiceAccount') return [...found, ...lists([], { secrets: by('name') })];
  const template = kind === 'Pod' ? [] : podTemplatePath(object);
  if (!template) return found;
  const pod = [...template, 'spec'];
  const inContainers = ['initContainers', 'containers'].flatMap((field) => {
    const containers = valueAt(object, [...pod, field]);
    return Array.isArray(containers)
      ? containers.flatMap((_, index) => lists([...pod, field, index], IN_CONTAINER))
      : [];
  });
  return [...found, ...lists(pod, IN_POD), ...inContainers];
}

/** Merges repeated entries, in place, wherever the result means the same to Kubernetes. */
export function mergeRepeatedEntries(object: KubeObject & JsonObject): void {
  for (const list of keyedLists(object)) {
    const merged = list.path.at(-1) === 'env' ? mergedVariables(list) : mergedEntries(list);
    list.entries.length = 0;
    for (const entry of merged) list.entries.push(entry);
  }
}

/** The last value of a variable counts, but an entry can read an earlier value as `$(NAME)`. */
function mergedVariables({ entries, keyOf }: KeyedList): Json[] {
  const kept: (Json | undefined)[] = [...entries];
  const latest = new Map<string, { index: number; isRead: boolean }>();
  for (const [index, entry] of entries.entries()) {
    for (const [, name = ''] of text(childOf(entry, 'value')).matchAll(/\$\(([^()]+)\)/g)) {
      const read = latest.get(name);
      if (read) read.isRead = true;
    }
    const earlier = latest.get(keyOf(entry));
    if (earlier && !earlier.isRead) kept[earlier.index] = undefined;
    else if (earlier && sameJson(entries[earlier.index], entry) && !by('value')(entry).includes('$(')) {
      kept[index] = undefined;
      continue;
    }
    latest.set(keyOf(entry), { index, isRead: false });
  }
  return kept.filter((entry) => entry !== undefined);
}

function mergedEntries({ entries, keyOf }: KeyedList): Json[] {
  const first = new Map<string, Json>();
  return entries.filter((entry) => {
    const earlier = first.get(keyOf(entry));
    if (earlier === undefined) first.set(keyOf(entry), entry);
    return earlier === undefined || !(sameJson(earlier, entry) || mergeInto(earlier, entry));
  });
}

/** Merges the host names of two aliases, or the fields of two ports that do not contradict each other. */
function mergeInto(earlier: Json, entry: Json): boolean {
  if (!isJsonObject(earlier) || !isJsonObject(entry)) return false;
  if (Array.isArray(earlier.hostnames) && Array.isArray(entry.hostnames)) {
    earlier.hostnames.push(...entry.hostnames);
    return true;
  }
  const agree = Object.entries(entry).every(([field, value]) => sameJson(earlier[field] ?? value, value));
  if (!agree || entry.containerPort === undefined) return false;
  Object.assign(earlier, entry);
  return true;
}

/** Returns the repeated entries that could not be merged, each with advice on how to fix it. */
export function repeatedEntries(object: KubeObject & JsonObject): RepeatedEntry[] {
  return keyedLists(object).flatMap(({ path, entries, keyOf }) => {
    const field = String(path.at(-1));
    const seen = new Set<string>();
    return entries.flatMap((entry, index) => {
      const key = keyOf(entry);
      const isRepeated = seen.has(key);
      seen.add(key);
      if (!isRepeated) return [];
      const problem = `${field} has ${key} twice, which server-side apply refuses: ${ADVICE[field] ?? 'keep one entry'}`;
      return [{ path: [...path, index], problem }];
    });
  });
}
