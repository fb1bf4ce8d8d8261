// Finds the files under files/ that a pattern matches.
import { compilePattern } from './pattern.ts';

const WILDCARDS: Partial<Record<string, string>> = {
  '**/': '(?:.*/)?',
  '**': '.*',
  '*': '[^/]*',
  '?': '[^/]',
};

/** A file's `key` is its path without the folders that the pattern spells out, so it can be a ConfigMap's key. */
export function filesMatching(pattern: string, paths: Iterable<string>): { key: string; path: string }[] {
  const source = pattern.replaceAll(/\*\*\/?|[*?.+^$()[\]{}|\\]/g, (part) => WILDCARDS[part] ?? `\\${part}`);
  const matcher = compilePattern(`^${source}$`);
  const folder = /^[^*?]*\//.exec(pattern)?.[0] ?? '';
  return [...paths]
    .filter((path) => matcher.test(path))
    .map((path) => ({ key: path.slice(folder.length), path }));
}
