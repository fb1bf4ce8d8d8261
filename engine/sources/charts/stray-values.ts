// Leaves out the values files that people keep in a chart's folder. They may hold secrets, and a package is not one.
import { posix } from 'node:path';
import type { Entries } from '../archive/tgz.ts';

const IN_SUBCHART = /^(charts\/[^/]+\/)*/;
const HELMS_OWN = /^((Chart|requirements|values)\.yaml$|values\.schema\.json$|templates\/|crds\/)/;
const NAMED_LIKE_VALUES = /^[^/]+$|values|secret|^(ci|envs?|environments?|overrides?)\//i;
const DATA_FILE = /\.(ya?ml|json)(\.\w+)?$|(^|\/)\.env(\.\w+)?$/i;
/** Captures the start of the path, if a template gives it as text. */
const READS_FILES = /\.Files\b(?:\.\w+\s+(?:\(\s*printf\s+)?["`]([^"`*?[{%\\]*))?/g;

function chartFolderOf(path: string): string {
  return IN_SUBCHART.exec(path)?.[0] ?? '';
}

/** Returns the starts of the paths that the chart in `folder` may read. An empty one stands for any path. */
function readablePrefixes(entries: Entries, folder: string): string[] {
  return [...entries].flatMap(([path, bytes]) => {
    const inner = path.replace(IN_SUBCHART, '');
    // A helper runs as part of whichever chart includes it, and so does a value that is given to `tpl`.
    const isShared = posix.basename(path).startsWith('_') || inner === 'values.yaml';
    const isTemplate = inner.startsWith('templates/') || inner === 'values.yaml';
    if (!isTemplate || !(isShared || chartFolderOf(path) === folder)) return [];
    const text = Buffer.from(bytes)
      .toString()
      .replaceAll(inner === 'values.yaml' ? /^\s*#.*/gm : /$^/g, '');
    return [...text.matchAll(READS_FILES)].map(([, start = '']) => start);
  });
}

/** A file stays if a template may read it through `.Files`. */
export function withoutStrayValues(entries: Entries): Entries {
  const prefixes = new Map<string, string[]>();
  const isStray = (path: string): boolean => {
    const folder = chartFolderOf(path);
    const inner = path.slice(folder.length);
    if (HELMS_OWN.test(inner) || !DATA_FILE.test(inner) || !NAMED_LIKE_VALUES.test(inner)) return false;
    const readable = prefixes.get(folder) ?? readablePrefixes(entries, folder);
    prefixes.set(folder, readable);
    return !readable.some((start) => inner.startsWith(start));
  };
  return new Map([...entries].filter(([path]) => !isStray(path)));
}
