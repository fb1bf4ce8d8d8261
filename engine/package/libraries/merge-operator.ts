// This module joins the operator.yaml of a package and those of its libraries into one document.
import { childInstanceOf, chartNamedBy } from '../../tasks/definitions/queries.ts';
import { valueAt, type Path } from '../../template/data.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { Findings } from '../findings.ts';
import type { OperatorFile } from '../package.ts';
import type { Layer } from './layers.ts';
import { entriesAt, winners, type Entry } from './precedence.ts';

/** `fields` identify an item of a list. A section with none is a map. */
interface Section {
  item: string;
  fields?: string[];
}

const SECTIONS: Record<string, Section> = {
  variables: { item: 'the variable' },
  plans: { item: 'the plan' },
  tasks: { item: 'the task', fields: ['name'] },
  triggers: { item: 'the trigger', fields: ['name'] },
  schedules: { item: 'the schedule of plan', fields: ['plan'] },
  roles: { item: 'the roles of', fields: ['statefulSet'] },
  health: { item: 'the health rule for', fields: ['apiVersion', 'kind'] },
};

function nameOf({ item, fields }: Section, { value, path }: Entry<Json>): string {
  return [item, ...(fields?.map((field) => valueAt(value, [field]) as string) ?? [path[1]])].join(' ');
}

/** Returns `file` with the sections of all layers. The package's own items come first. */
export function mergeOperator(file: YamlDocument, layers: Layer[], findings: Findings): YamlDocument {
  if (layers.length === 1) return file;
  const merged = { ...(file.value as JsonObject) };
  // A whole package's plans and schedules would run a second service, so of it only the variables are imported.
  const withoutPackages = layers.filter((layer, index) => index === 0 || layers[0]?.libraries.has(layer));
  const origins = new Map<string, Entry<Json>>();
  for (const [key, section] of Object.entries(SECTIONS)) {
    const entries = entriesAt(key === 'variables' ? layers : withoutPackages, 'operatorFile', key);
    if (entries.length === 0) continue;
    const chosen = winners(entries, (entry) => nameOf(section, entry), findings);
    const items = chosen.map((entry, index) => [section.fields ? index : entry.path[1], entry] as const);
    for (const [name, entry] of items) origins.set(`${key}/${name}`, entry);
    merged[key] = section.fields
      ? chosen.map(({ value }) => value)
      : (Object.fromEntries(items.map(([name, { value }]) => [name, value])) as JsonObject);
  }
  return file.rearranged(merged, (path): [YamlDocument, Path] => {
    const [key, name, ...rest] = path;
    const entry = origins.get(`${key}/${name}`);
    return entry?.layer.operatorFile ? [entry.layer.operatorFile, [...entry.path, ...rest]] : [file, path];
  });
}

/** A child package or a chart is found beside the file that names it, but is looked up among the package's files. */
export function refuseImportedEmbeddings(expanded: YamlDocument, findings: Findings): void {
  for (const [index, task] of (expanded.value as unknown as OperatorFile).tasks.entries()) {
    if (!childInstanceOf(task) && !chartNamedBy(task)) continue;
    const place = expanded.place(['tasks', index, 'kind']);
    if (place.source !== expanded.source)
      findings.error(
        'import',
        place,
        `a library cannot have a task of kind ${task.kind}: move it to the package`,
      );
  }
}
