// Reads a chart's template to name the values from which a field is made.
import { textOf } from '../../helm/archive.ts';
import type { ChartFiles } from '../../helm/rendering.ts';
import { soundsSecret } from '../../helm/secret-texts.ts';

function valuesIn(text: string): string[] {
  return [...text.matchAll(/\.Values((?:\.\w+)+)/g)].map(([, path = '']) => path.slice(1));
}

/** Adds what the lines use: the lines that set their variables, and the templates that they include. */
function withWhatTheyUse(lines: string[], template: string[], helpers: string[]): string[] {
  const found = new Set(lines);
  for (const line of found) {
    for (const [variable] of line.matchAll(/\$\w+/g)) {
      const sets = new RegExp(`\\${variable} :?= `);
      for (const other of template.filter((each) => sets.test(each))) found.add(other);
    }
    for (const [, name] of line.matchAll(/(?:include|template) ("[^"]+")/g)) {
      for (const helper of helpers.filter((each) => each.startsWith(`${name}`))) found.add(helper);
    }
  }
  return [...found];
}

function pathOf(source: string): string {
  return source.slice(source.indexOf('/') + 1);
}

function folderOf(source: string): string {
  return /^(charts\/[^/]+\/)*/.exec(pathOf(source))?.[0] ?? '';
}

/** Returns the lines of the template that write the field with this key, and those that they use. */
export function linesBehind({ files }: ChartFiles, source: string, key: string): string[] {
  const template = textOf(files[pathOf(source)] ?? '').split('\n');
  const helpers = Object.entries(files)
    .filter(([name]) => name.startsWith(`${folderOf(source)}templates/`))
    .flatMap(([, file]) =>
      textOf(file)
        .split(/\{\{-? *define +/)
        .slice(1),
    );
  const lines = template.flatMap((line, index) => {
    const words = line.trim().replace(/^- /, '').replaceAll(/["']/g, '');
    // An environment variable has its name on one line and its value on the next.
    if (words === `name: ${key}`) return [template[index + 1] ?? ''];
    return words.startsWith(`${key}:`) ? [line] : [];
  });
  return withWhatTheyUse(lines, template, helpers);
}

/**
 * Returns names such as `db.auth.password`, those that sound secret first. `ofField` are read on the way to the
 * field with this key, and `ofFile` anywhere in its template.
 */
export function valuesBehind(
  chart: ChartFiles,
  source: string,
  key: string,
): { ofField: string[]; ofFile: string[] } {
  const prefix = folderOf(source).replaceAll(/charts\/([^/]+)\//g, '$1.');
  const named = (text: string): string[] =>
    [...new Set(valuesIn(text))]
      .sort((a, b) => Number(soundsSecret(b)) - Number(soundsSecret(a)))
      .map((name) => (name.startsWith('global.') ? name : prefix + name));
  return {
    ofField: named(linesBehind(chart, source, key).join('\n')),
    ofFile: named(textOf(chart.files[pathOf(source)] ?? '')),
  };
}
