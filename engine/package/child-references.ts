// This module finds the child packages, libraries and charts that operator.yaml names, so that they can be read before it is parsed in full.
import { definitionOfKind, TASK_KINDS } from '../tasks/definitions/registry.ts';
import { valueAt, type Path } from '../template/data.ts';
import type { Place } from '../template/source.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import type { ChartReference } from './charts/chart.ts';
import { importsOf } from './libraries/layers.ts';
import type { PackageFiles } from './package.ts';
import { findYamlFile } from './package-files.ts';
import { readLoosely } from './read-yaml-files.ts';

function packageFieldsOf(kind: unknown): string[] {
  const fields = Object.entries(definitionOfKind(kind)?.fields ?? {});
  return fields.filter(([, { type }]) => type === 'package').map(([name]) => name);
}

/** Most packages have no child, and this quick test saves them a second parse. */
function mayHaveChildren(text: string): boolean {
  return TASK_KINDS.some(
    (kind) => packageFieldsOf(kind).length > 0 && new RegExp(`\\b${kind}\\b`).test(text),
  );
}

/** Returns every path at which a task can be written. */
function tasksAndSteps(operator: Json | undefined): Path[] {
  const itemsAt = (...path: Path): Path[] => {
    const items = valueAt(operator, path);
    if (Array.isArray(items)) return items.map((_, index) => [...path, index]);
    return isJsonObject(items) ? Object.keys(items).map((key) => [...path, key]) : [];
  };
  const withUndo = (step: Path): Path[] => [step, ...itemsAt(...step, 'undo').flatMap(withUndo)];
  const steps = itemsAt('plans').flatMap((plan) => [
    ...[plan, ...itemsAt(...plan, 'phases')].flatMap((group) => itemsAt(...group, 'steps')),
    ...itemsAt(...plan, 'finally'),
  ]);
  return [...itemsAt('tasks'), ...steps.flatMap(withUndo)];
}

/** This is a child package or a library, as operator.yaml names it. */
export interface Embedding {
  kind: 'child' | 'import';
  reference: string;
  place: Place;
}

/** It ignores mistakes in operator.yaml, because the full parse reports them. */
export function embeddingsOf(files: PackageFiles): Embedding[] {
  const text = findYamlFile(files, 'operator')?.text ?? '';
  const document = mayHaveChildren(text) || text.includes('imports') ? readLoosely(files) : undefined;
  if (!document) return [];
  const children = tasksAndSteps(document.value).flatMap((task) =>
    packageFieldsOf(valueAt(document.value, [...task, 'kind'])).flatMap((field): Embedding[] => {
      const path = [...task, 'spec', field];
      const reference = valueAt(document.value, path);
      return typeof reference === 'string' ? [{ kind: 'child', reference, place: document.place(path) }] : [];
    }),
  );
  const imports = importsOf(document).map((each): Embedding => ({ kind: 'import', ...each }));
  return [...new Map([...imports, ...children].map((each) => [each.reference, each])).values()];
}

/** Returns the chart of each Helm task. It ignores mistakes in operator.yaml too. */
export function chartReferencesOf(files: PackageFiles): { reference: ChartReference; place: Place }[] {
  const document = /\bchart\b/.test(findYamlFile(files, 'operator')?.text ?? '')
    ? readLoosely(files)
    : undefined;
  if (!document) return [];
  return tasksAndSteps(document.value).flatMap((task) => {
    const [chart, repository, version] = ['chart', 'repository', 'version'].map((field) => {
      const text = valueAt(document.value, [...task, 'spec', field]);
      return typeof text === 'string' ? text : undefined;
    });
    const fields = definitionOfKind(valueAt(document.value, [...task, 'kind']))?.fields;
    if (!fields?.chart || !chart) return [];
    return [{ reference: { chart, repository, version }, place: document.place([...task, 'spec', 'chart']) }];
  });
}
