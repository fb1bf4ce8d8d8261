// This module finds the child packages that operator.yaml names, so that they can be read before it is parsed in full.
import { definitionOfKind, TASK_KINDS } from '../tasks/definitions/registry.ts';
import { valueAt, type Path } from '../template/data.ts';
import { type Place, SourceError } from '../template/source.ts';
import { readYamlDocuments } from '../template/yaml/read.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import type { PackageFiles } from './package.ts';
import { findYamlFile } from './package-files.ts';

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

/** It ignores mistakes in operator.yaml, because the full parse reports them. */
export function childReferences(files: PackageFiles): Map<string, Place> {
  const references = new Map<string, Place>();
  const file = findYamlFile(files, 'operator');
  if (!file || !mayHaveChildren(file.text)) return references;
  try {
    const [document] = readYamlDocuments(file.text, file.name);
    const paths = tasksAndSteps(document?.value).flatMap((path) =>
      packageFieldsOf(valueAt(document?.value, [...path, 'kind'])).map((field) => [...path, 'spec', field]),
    );
    for (const path of paths) {
      const reference = valueAt(document?.value, path);
      if (document && typeof reference === 'string') references.set(reference, document.place(path));
    }
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
  }
  return references;
}
