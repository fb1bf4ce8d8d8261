// Writes the messages for unknown names, helpers and files in a template, with a hint at what was meant.
import { didYouMean } from '../../util/suggest.ts';
import { SCOPE_NAMES } from '../scope.ts';
import { helpers } from './helpers/table.ts';
import { CURLY_QUOTE, GO_HINT, LITERAL_HINT, QUOTES_HINT } from './syntax-hints.ts';
import type { CallExpression, PathExpression } from './tree.ts';

const GO_WORDS = new Set(['-', 'end', 'if', 'include', 'template', 'define', 'printf']);
const HELM_HELPER_HINTS: Record<string, string> = {
  quote: 'put the expression in quotes, as "{{x}}"',
  toYaml: 'an unquoted {{x}} already keeps maps and lists; yaml gives text',
  nindent: 'values need no indenting',
  toJson: 'use json',
  b64enc: 'use base64',
  each: 'write {{#each x}}...{{/each}}',
};

interface KnownNames {
  params: ReadonlySet<string>;
  /** The names that the enclosing blocks and partials define. */
  names: readonly string[];
  /** Whether an enclosing block gives `this` a value. */
  hasThis: boolean;
}

export function unknownName({ parts: [name], text }: PathExpression, known: KnownNames): string {
  if (name === undefined) return `${text} has a value only inside #each or #with`;
  if (GO_WORDS.has(name)) return GO_HINT;
  if (CURLY_QUOTE.test(name)) return QUOTES_HINT;
  if (known.params.has(name)) return `unknown name ${name} (did you mean params.${name}?)`;
  const fallback =
    known.hasThis && !name.startsWith('$') ? ` (did you mean this.${name}?)` : `; ${LITERAL_HINT}`;
  return `unknown name ${name}${didYouMean(name, [...known.names, ...SCOPE_NAMES]) || fallback}`;
}

export function noSuchFile(name: string, fileNames: Iterable<string>): string {
  return `there is no files/${name}${didYouMean(name.replace(/^(\.\/)?files\//, ' '), fileNames)}`;
}

/** Returns a message if the helper does not exist, or gets the wrong number of arguments. */
export function callProblem({ helper: name, args }: CallExpression): string | undefined {
  const helper = helpers.get(name);
  if (!helper) {
    if (GO_WORDS.has(name)) return GO_HINT;
    if (name.includes('.'))
      return `${name} is not a helper: the helper comes first, as in {{add params.X 1}}`;
    return `unknown helper ${name}${Object.hasOwn(HELM_HELPER_HINTS, name) ? `: ${HELM_HELPER_HINTS[name]}` : didYouMean(name, helpers.keys())}`;
  }
  const [fewest, most] = helper.arity;
  if (args.length >= fewest && args.length <= most) return undefined;
  const wanted = fewest === most ? fewest : most === Infinity ? `at least ${fewest}` : `${fewest} to ${most}`;
  return `${name} takes ${wanted} argument${wanted === 1 ? '' : 's'}, not ${args.length}`;
}
