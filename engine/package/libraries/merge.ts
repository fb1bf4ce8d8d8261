// This module joins a package and its libraries into one set of files, parameters and rules.
import { valueAt } from '../../template/data.ts';
import { partialAt, type TemplateFiles } from '../../template/templates.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import { isJsonObject, type Json } from '../../util/json.ts';
import { Findings } from '../findings.ts';
import type { Layer } from './layers.ts';
import { entriesAt, grouped, winner, winners, type Entry } from './precedence.ts';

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
  const chosen = winners(entries, nameOf, findings);
  return {
    texts: Object.fromEntries(chosen.map(({ path, value }) => [String(path[0]), value])),
    folders: new Map(chosen.map(({ path, layer }) => [String(path[0]), layer.folder])),
  };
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
