// Describes what templates and CEL expressions read, and checks it against what the package declares.
import { didYouMean, didYouMeanOneOf } from '../util/suggest.ts';
import { FIXED_FIELDS, type Read, type ScopeName, type VariableTable } from './scope.ts';
import { SourceError, type Place } from './source.ts';

/** A place where a template or a CEL expression reads the scope. */
export interface Reference {
  root: ScopeName;
  /** The keys below `root`, as far as they are literal. It is empty when the whole of `root` is read. */
  path: string[];
  place: Place;
  /** True inside `default` or `has()`. */
  optional: boolean;
  /** True under a condition whose value can differ between plans, or during a run. */
  guarded?: boolean;
  /** True if a template uses the value as a condition. */
  tested?: boolean;
}

/** Stands in a path for any item of a list or any entry of a map. */
export const ANY_ENTRY = '*';

/** Whether a name has the same value in every plan, and at every moment of a run. */
export function isConstant(name: string): boolean {
  return ['params', 'instance', 'operator', 'platform'].includes(name);
}

/** Whether the read can test that another value exists. A plain read of an output or an argument cannot. */
export function canGuard({ name, path, optional }: Read): boolean {
  if (name === 'outputs') return optional || path.length < 2;
  return name === 'args' ? optional || path.length === 0 : !isConstant(name);
}

/** The names that a package declares. */
export interface Declared {
  params: ReadonlySet<string>;
  /** The plan parameters of all plans together. */
  args: ReadonlySet<string>;
  tasks: ReadonlySet<string>;
  variables?: VariableTable;
  /** Whether any task stores state. */
  hasState?: boolean;
}

/** A template or expression uses a parameter, task or helper that does not exist. */
export class UndeclaredError extends SourceError {}

/** Returns an error if the reference names something that is not declared. */
export function undeclared(
  { root, path: [name], place }: Reference,
  declared: Declared,
): SourceError | undefined {
  if (name === undefined || root === 'item' || root === 'state' || root === 'steps') return undefined;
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
    `unknown ${what} ${name}${otherRootHint(root, name, declared) || didYouMean(name, names) || whereToDeclare}`,
  );
}

/** Returns what is wrong with a read of `variables.NAME`, if anything. */
export function unknownVariable(
  name: string | undefined,
  { variables }: Pick<Declared, 'variables'>,
): string | undefined {
  if (name === undefined) return 'a variable is read by its name, as in variables.NAME';
  if (variables?.texts.has(name)) return undefined;
  const hint = didYouMean(name, variables?.texts.keys() ?? []);
  return `unknown variable ${name}${hint || ': declare it under variables in operator.yaml'}`;
}

function otherRootHint(root: ScopeName, name: string, declared: Declared): string {
  if (root === 'params' && declared.args.has(name)) return ` (did you mean args.${name}?)`;
  return root === 'args' && declared.params.has(name) ? ` (did you mean params.${name}?)` : '';
}
