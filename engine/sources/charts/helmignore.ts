// Reads a chart's .helmignore, whose rules are not those of .gitignore.
import { posix } from 'node:path';
import { InputError } from '../../util/errors.ts';

/** Says whether a path, relative to the chart, is left out. */
export type IsIgnored = (path: string, isFolder: boolean) => boolean;

const HIDDEN_TEMPLATES = 'templates/.?*';
const GLOB_PART = /\\(.)|\[(\^?)((?:\\.|[^\]\\])+)\]|\*|\?|(.)/gsu;

function literal(character: string): string {
  return `\\u{${character.codePointAt(0)?.toString(16)}}`;
}

/** Translates a pattern of Go's filepath.Match. It throws if the pattern is malformed. */
function compileGlob(glob: string): RegExp {
  const parts = [...glob.matchAll(GLOB_PART)].map(([whole, escaped, negation, members, plain]) => {
    if (plain === '[' || plain === '\\') throw new Error('the pattern is malformed');
    if (members === undefined) return { '*': '[^/]*', '?': '[^/]' }[whole] ?? literal(escaped ?? whole);
    return `[${negation}${members.replaceAll(/\\(.)|[^-]/gsu, (each, inner?: string) => literal(inner ?? each))}]`;
  });
  return new RegExp(`^${parts.join('')}$`, 'u');
}

function compileRule(line: string): IsIgnored {
  const isNegated = line.startsWith('!');
  const needsFolder = line.endsWith('/');
  const glob = line.slice(isNegated ? 1 : 0, needsFolder ? -1 : undefined);
  const pattern = compileGlob(glob.replace(/^\//, ''));
  return (path, isFolder) => {
    const matches =
      (isFolder || !needsFolder) && pattern.test(glob.includes('/') ? path : posix.basename(path));
    // In Helm, a negated rule leaves out all that it does not match, and brings nothing back.
    return matches !== isNegated;
  };
}

/** `name` is used only in messages. */
export function parseHelmignore(text: string, name: string): IsIgnored {
  const rules = [...text.split('\n'), HIDDEN_TEMPLATES].flatMap((written, index) => {
    const line = written.trim();
    if (line === '' || line.startsWith('#')) return [];
    if (line.includes('**'))
      throw new InputError(`${name}:${index + 1}: double-star (**) syntax is not supported`);
    try {
      return [compileRule(line)];
    } catch {
      throw new InputError(`${name}:${index + 1}: syntax error in pattern`);
    }
  });
  return (path, isFolder) => rules.some((rule) => rule(path, isFolder));
}
