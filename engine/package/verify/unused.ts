// This module warns of parameters, tasks, outputs and files that nothing uses. Imported ones need no use.
import { definitionOf } from '../../tasks/definitions/registry.ts';
import type { Survey } from '../../template/handlebars/survey.ts';
import type { ScopeName } from '../../template/scope.ts';
import { plainText, type Place } from '../../template/source.ts';
import { isScript } from '../../template/templates.ts';
import { declarationLists } from '../parse.ts';
import { isOwn, type Verification } from './context.ts';
import { tasksByTemplate } from './renderings.ts';

/** `surveys` are those of the templates and spec strings in use. */
export function checkUnused(verification: Verification, surveys: Survey[]): void {
  const { findings, definition, stepsByTask } = verification;
  const isRead = readIndex(verification);
  for (const [listIndex, { declarations, file, path }] of declarationLists(definition).entries()) {
    const roots: ScopeName[] = listIndex === 0 ? ['params', 'previous'] : ['args'];
    for (const [index, { name, trigger }] of declarations.entries()) {
      // A parameter may exist only to trigger a plan.
      if (trigger !== undefined || roots.some((root) => isRead([root, name]))) continue;
      const place = file.place([...path, index, 'name']);
      if (isOwn(verification, place))
        findings.warn('unused', place, `unused parameter ${name}: nothing reads it`);
    }
  }
  for (const [index, task] of definition.operator.tasks.entries()) {
    const { name } = task;
    const file = definition.operatorFile;
    const place = file.place(['tasks', index, 'name']);
    if (!isOwn(verification, place)) continue;
    if (!stepsByTask.has(task)) findings.warn('unused', place, `unused task ${name}: no step lists it`);
    const { keys } = definitionOf(task).outputs(task, verification.pkg);
    for (const key of keys === 'unknown' ? [] : keys) {
      if (isRead(['outputs', name, key])) continue;
      findings.warn(
        'unused',
        file.keyPlace(['tasks', index, 'spec', 'outputs', key]),
        `unused output ${key} of task ${name}: nothing reads it`,
      );
    }
  }
  checkFiles(verification, surveys);
}

/** An expression that reads a whole map counts as a read of each of its keys. */
function readIndex({ references }: Verification): (path: string[]) => boolean {
  const read = new Set(
    references.map(({ root, path }) => [root, ...path.slice(0, root === 'outputs' ? 2 : 1)].join('\n')),
  );
  return (path) => path.some((_, index) => read.has(path.slice(0, index + 1).join('\n')));
}

function checkFiles(verification: Verification, surveys: Survey[]): void {
  const { findings, pkg } = verification;
  const top = (name: string): Place => ({
    source: { name, text: plainText(pkg.files[name] ?? '') },
    offset: 0,
  });
  for (const [name, tasks] of tasksByTemplate(verification)) {
    const path = pkg.templates.pathOf(name);
    if (tasks.length === 0 && path in pkg.files)
      findings.warn(
        'unused',
        top(path),
        `unused ${path === name ? 'manifest' : 'template'} ${name}: no task lists it`,
      );
  }
  const included = new Set(surveys.flatMap(({ partials }) => [...partials]));
  for (const [name, path] of pkg.templates.partials) {
    if (!included.has(name) && `templates/${path}` in pkg.files)
      findings.warn('unused', top(`templates/${path}`), `unused partial ${name}: nothing includes it`);
  }
  const read = new Set(surveys.flatMap(({ files }) => [...files]));
  const anyMayBeRead = surveys.some(({ computesFileName }) => computesFileName);
  for (const [name, text] of pkg.templates.files) {
    if (!(`files/${name}` in pkg.files)) continue;
    if (!anyMayBeRead && !read.has(name))
      findings.warn('unused', top(`files/${name}`), `unused file ${name}: nothing reads it`);
    if (!isScript(name, text) && text.includes('\r\n')) {
      findings.warn(
        'line-ends',
        top(`files/${name}`),
        'this file has Windows line ends, and is used as it is',
      );
    }
  }
}
