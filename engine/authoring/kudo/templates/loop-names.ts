// Chooses Handlebars names for the variables of Go loops.
import { helpers } from '../../../template/handlebars/helpers/table.ts';
import { isScopeName } from '../../../template/scope.ts';

const KEYWORDS = new Set([
  'this',
  'as',
  'else',
  'if',
  'unless',
  'each',
  'with',
  'true',
  'false',
  'null',
  'undefined',
]);

/** Returns a name that hides no other name. */
export function freeName(variable: string, taken: string[]): string {
  const base = /^\$?([A-Za-z]\w*)$/.exec(variable)?.[1] ?? 'entry';
  let name = base;
  for (
    let count = 2;
    taken.includes(name) || KEYWORDS.has(name) || isScopeName(name) || helpers.has(name);
    count++
  )
    name = `${base}${count}`;
  return name;
}
