import { didYouMean, didYouMeanOneOf } from '../util/suggest.ts';
import { FIXED_FIELDS, type ScopeName } from './scope.ts';
import { SourceError, type Place } from './source.ts';

/** A place where a template or a CEL expression reads the scope. */
export interface Reference {
  root: ScopeName;
  /** As far as it is written out: empty when the whole of `root` is read. */
  path: string[];
  place: Place;
  /** Under `default` or `has()`. */
  optional: boolean;
  /** Under a condition that can tell one plan, or one moment of a run, from another. */
  guarded?: boolean;
  /** A template takes it as true or false. */
  tested?: boolean;
}

/** In a path, any item of a list or any entry of a map. */
export const ANY_ENTRY = '*';

/** Whether a name has the same value in every plan, and at every moment of a run. */
export function isConstant(name: string): boolean {
  return ['params', 'instance', 'operator', 'platform'].includes(name);
}

/** What a package declares. */
export interface Declared {
  params: ReadonlySet<string>;
  /** Of all plans. */
  args: ReadonlySet<string>;
  tasks: ReadonlySet<string>;
}

export class UndeclaredError extends SourceError {}

/** The error for a reference to something that is not declared. */
export function undeclared(
  { root, path: [name], place }: Reference,
  declared: Declared,
): SourceError | undefined {
  if (name === undefined || root === 'item') return undefined;
  const fixed = FIXED_FIELDS[root];
  if (fixed) {
    return fixed.includes(name)
      ? undefined
      : new UndeclaredError(place, `${root} has no ${name}${didYouMeanOneOf(name, fixed)}`);
  }
  const [what, names] =
    root === 'outputs'
      ? ['task', declared.tasks]
      : root === 'args'
        ? ['plan parameter', declared.args]
        : ['parameter', declared.params];
  if (names.has(name)) return undefined;
  const whereToDeclare =
    what === 'parameter' && names.size === 0 ? ': the package has no params.yaml that declares any' : '';
  return new UndeclaredError(
    place,
    `unknown ${what} ${name}${elsewhere(root, name, declared) || didYouMean(name, names) || whereToDeclare}`,
  );
}

function elsewhere(root: ScopeName, name: string, declared: Declared): string {
  if (root === 'params' && declared.args.has(name)) return ` (did you mean args.${name}?)`;
  return root === 'args' && declared.params.has(name) ? ` (did you mean params.${name}?)` : '';
}
