// This module joins a package and its libraries into one set of files, parameters, rules and variables.
// An importer overrides what it imports. Two libraries that give one name different meanings are an error.
import { isDeepStrictEqual } from 'node:util';
import { valueAt, type Path } from '../../template/data.ts';
import { partialAt, type TemplateFiles } from '../../template/templates.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import { Findings } from '../findings.ts';
import type { Layer } from './layers.ts';

/** This is what one layer says about a name, and where in its file. */
interface Entry<T = Json | undefined> {
  layer: Layer;
  value: T;
  path: Path;
}

function grouped<T>(entries: T[], keyOf: (entry: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const entry of entries) groups.set(keyOf(entry), [...(groups.get(keyOf(entry)) ?? []), entry]);
  return groups;
}

/** Returns the entry that no other overrides. If several are left, they must agree. */
function winner<T>(what: string, entries: Entry<T>[], findings: Findings): Entry<T> {
  const left = entries.filter(({ layer }) => !entries.some((other) => other.layer.below.has(layer)));
  const first = left[0] as Entry<T>;
  const rival = left.find(({ value }) => !isDeepStrictEqual(value, first.value));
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

export function mergeFiles(layers: Layer[], findings: Findings): TemplateFiles {
  const [own] = layers;
  if (own && layers.length === 1) return { texts: own.files };
  const entries = layers.flatMap((layer) =>
    Object.entries(layer.files)
      .filter(([path]) => /^(templates|manifests|files)\//.test(path))
      .map(([path, value]) => ({ layer, value, path: [path] })),
  );
  const nameOf = ({ path }: Entry): string => {
    const partial = partialAt(String(path[0]));
    return partial === undefined ? String(path[0]) : `the partial ${partial}`;
  };
  const chosen = [...grouped(entries, nameOf)].flatMap(([name, group]) => {
    const { layer } = winner(name, group, findings);
    return group.filter((entry) => entry.layer === layer);
  });
  return {
    texts: Object.fromEntries(chosen.map(({ path, value }) => [String(path[0]), value])),
    folders: new Map(chosen.map(({ path, layer }) => [String(path[0]), layer.folder])),
  };
}

function entriesAt(layers: Layer[], file: 'operatorFile' | 'paramsFile', key: string): Entry<Json>[] {
  return layers.flatMap((layer) =>
    Object.entries(valueAt(layer[file]?.value, [key]) ?? {}).map(([name, value]: [string, Json]) => ({
      layer,
      value,
      path: [key, name],
    })),
  );
}

/** Returns `file` with the variables of all layers. */
export function mergeVariables(file: YamlDocument, layers: Layer[], findings: Findings): YamlDocument {
  const groups = grouped(entriesAt(layers, 'operatorFile', 'variables'), ({ path }) => String(path[1]));
  if (layers.length === 1 || groups.size === 0) return file;
  const chosen = new Map(
    [...groups].map(([name, group]) => [name, winner(`the variable ${name}`, group, findings)]),
  );
  const variables = Object.fromEntries([...chosen].map(([name, { value }]) => [name, value]));
  return file.rearranged({ ...(file.value as JsonObject), variables }, (path) => {
    const entry = path[0] === 'variables' ? chosen.get(String(path[1])) : undefined;
    return [entry?.layer.operatorFile ?? file, path];
  });
}

/** Returns one params.yaml with the parameters and rules of all layers, or undefined if none has the file. */
export function mergeParams(layers: Layer[], findings: Findings): YamlDocument | undefined {
  const file = layers.find(({ paramsFile }) => paramsFile)?.paramsFile;
  if (!file || layers.length === 1) return file;
  const rules = entriesAt(layers, 'paramsFile', 'rules');
  const declarations = entriesAt(layers, 'paramsFile', 'parameters');
  const groups = grouped(declarations, ({ value }) => valueAt(value, ['name']) as string);
  const parameters = [...groups].map(([name, group]) => mergeParameter(name, group, findings));
  const value = {
    parameters: parameters.map((fields) =>
      Object.fromEntries([...fields].map(([field, entry]) => [field, entry.value ?? null])),
    ),
    rules: rules.map((rule) => rule.value),
  };
  return file.rearranged(value, (path) => {
    const [key, index, ...rest] = path;
    const fields = parameters[Number(index)];
    const entry =
      key === 'rules' ? rules[Number(index)] : (fields?.get(String(rest[0])) ?? fields?.get('name'));
    return entry?.layer.paramsFile ? [entry.layer.paramsFile, [...entry.path, ...rest]] : [file, path];
  });
}

/** An importer gives only the fields that it changes, such as `default`, so `type` and `secret` stay in force. */
function mergeParameter(name: string, group: Entry<Json>[], findings: Findings): Map<string, Entry> {
  const declarations = group.filter(({ layer, path }, index) => {
    const isFirst = group.findIndex((other) => other.layer === layer) === index;
    if (!isFirst && layer.paramsFile)
      findings.error('parameter', layer.paramsFile.place([...path, 'name']), `duplicate parameter ${name}`);
    return isFirst;
  });
  const overrides = ({ layer }: Entry): boolean => declarations.some((other) => layer.below.has(other.layer));
  const fields = new Set(
    declarations.flatMap(({ value }) => (isJsonObject(value) ? Object.keys(value) : [])),
  );
  return new Map(
    [...fields].map((field) => {
      // Where a parameter is first declared, a field that is left out has a meaning too.
      const entries = declarations
        .map((entry) => ({ ...entry, value: valueAt(entry.value, [field]) }))
        .filter((entry) => entry.value !== undefined || !overrides(entry));
      const given = entries.filter(({ value }) => value !== undefined);
      if (field !== 'description') winner(`the ${field} of parameter ${name}`, entries, findings);
      return [field, winner(field, given, new Findings())];
    }),
  );
}
