// This module decides which layer a name comes from. An importer overrides what it imports, and two libraries that
// give one name different meanings are an error.
import { isDeepStrictEqual } from 'node:util';
import { valueAt, type Path } from '../../template/data.ts';
import type { Json } from '../../util/json.ts';
import type { Findings } from '../findings.ts';
import type { Layer } from './layers.ts';

/** This is what one layer says about a name, and where in its file. */
export interface Entry<T = Json | undefined> {
  layer: Layer;
  value: T;
  path: Path;
}

export function grouped<T>(entries: T[], keyOf: (entry: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const entry of entries) groups.set(keyOf(entry), [...(groups.get(keyOf(entry)) ?? []), entry]);
  return groups;
}

/** Returns the entry that no other overrides. If several layers are left, they must agree. */
export function winner<T>(what: string, entries: Entry<T>[], findings: Findings): Entry<T> {
  const left = entries.filter(({ layer }) => !entries.some((other) => other.layer.below.has(layer)));
  const first = left[0] as Entry<T>;
  const valuesOf = (layer: Layer): T[] => left.flatMap((each) => (each.layer === layer ? [each.value] : []));
  const rival = left.find(({ layer }) => !isDeepStrictEqual(valuesOf(layer), valuesOf(first.layer)));
  if (rival?.layer.importedAt) {
    const [one, other] = [first, rival].map(({ layer }) => layer.folder.slice(0, -1));
    findings.error(
      'import',
      rival.layer.importedAt,
      `the libraries ${one} and ${other} disagree on ${what}: rename one, or override it in this package`,
    );
  }
  return first;
}

/** Returns the entries that are not overridden. Duplicates within one layer stay, for later checks to report. */
export function winners<T>(
  entries: Entry<T>[],
  nameOf: (entry: Entry<T>) => string,
  findings: Findings,
): Entry<T>[] {
  const layers = new Map(
    [...grouped(entries, nameOf)].map(([name, group]) => [name, winner(name, group, findings).layer]),
  );
  return entries.filter((entry) => layers.get(nameOf(entry)) === entry.layer);
}

/** Returns the entries of one list or map, from all layers. */
export function entriesAt(layers: Layer[], file: 'operatorFile' | 'paramsFile', key: string): Entry<Json>[] {
  return layers.flatMap((layer) =>
    Object.entries(valueAt(layer[file]?.value, [key]) ?? {}).map(([name, value]: [string, Json]) => ({
      layer,
      value,
      path: [key, name],
    })),
  );
}
