// Defines the names that templates and CEL expressions can read, and the placeholders for unknown values.
import type { Json, JsonObject } from '../util/json.ts';
import { own, valueAt } from './data.ts';
import type { Place } from './source.ts';

/** A read of a name that a CEL expression does not bind itself. */
export interface Read {
  name: string;
  path: string[];
  place: Place;
  /** True inside `has()`. */
  optional: boolean;
  /** True if another part of the expression may keep the read from being made. */
  guarded?: boolean;
}

/** A package's variables, which are evaluated where they are read. */
export interface VariableTable {
  /** CEL by name. */
  texts: ReadonlyMap<string, string>;
  /** What a variable reads, also through other variables. */
  readsOfVariable(name: string): readonly Read[];
  /** The expression, and those of the variables that it reads. */
  textsOf(expression: string): string[];
}

/** The values that templates and CEL expressions can read. */
export interface Scope {
  params: JsonObject;
  args: JsonObject;
  /** `params` as last fully rolled out. */
  previous: JsonObject | null;
  instance: { name: string; namespace: string };
  operator: { name: string; version: string; appVersion: string | null };
  run: { id: string; plan: string; failed?: boolean };
  /** By task. A task that has not run may be left out. */
  outputs: Record<string, JsonObject>;
  /** What Remember tasks have stored, in this run or an earlier one. */
  state: JsonObject;
  /** How each step of the plan has ended so far. */
  steps?: Record<string, { state: string }>;
  item?: Json;
  variables?: VariableTable;
  platform: { kubernetesVersion: string; clusterDomain: string; assignsUids: boolean };
  /** The names whose values are secret; `params` also covers `previous`. Authors cannot read this. */
  secrets: {
    params: readonly string[];
    args: readonly string[];
    /** By task, the outputs that hold a secret value. */
    outputs?: Readonly<Record<string, readonly string[]>>;
    item?: boolean;
  };
  /** For previews: an output that is not there reads as a placeholder, and placeholders pass through helpers. */
  placeholders?: boolean;
  /** For predictions: the names whose values only stand in for a run's, such as `args` or `run.id`. */
  unknown?: readonly string[];
}

/** Whether a prediction has to guess at `root.key`, or without `key` at any part of `root`. */
export function isUnknownName(scope: Scope, root: string, key: string | undefined): boolean {
  const { unknown, outputs } = scope;
  if (!unknown) return false;
  if (root === 'variables')
    return readsBehind(scope, key).some(({ name, path }) => isUnknownName(scope, name, path[0]));
  if (root === 'steps') return true;
  if (root === 'outputs') return key === undefined || !Object.hasOwn(outputs, key);
  if (unknown.includes(root)) return true;
  return key === undefined
    ? unknown.some((name) => name.startsWith(`${root}.`))
    : unknown.includes(`${root}.${key}`);
}

function readsBehind({ variables }: Pick<Scope, 'variables'>, variable = ''): readonly Read[] {
  return variables?.readsOfVariable(variable) ?? [];
}

/** Whether a read gives a placeholder. Use it with a scope of sample values, such as that of `verify`. */
export function readsPlaceholder({ name, path }: Pick<Read, 'name' | 'path'>, scope: Scope): boolean {
  if (name === 'variables') return readsBehind(scope, path[0]).some((read) => readsPlaceholder(read, scope));
  if (name === 'run') return path[0] !== 'plan';
  const root = own(scope as unknown as JsonObject, name);
  const value = valueAt(root, path.slice(0, 1));
  if (name === 'outputs' || name === 'steps') return value === undefined || path.length === 0;
  return isPlaceholder(root) || isPlaceholder(value) || (name === 'state' && value === undefined);
}

/** Whether a read gives a value that holds a secret, or that is made from one. */
export function readsSecret(
  { name, path: [key, inner] }: Pick<Read, 'name' | 'path'>,
  scope: Pick<Scope, 'secrets' | 'variables'>,
): boolean {
  if (name === 'variables') return readsBehind(scope, key).some((read) => readsSecret(read, scope));
  if (name === 'item') return scope.secrets.item === true;
  const secrets = secretNames(scope, name);
  if (key === undefined) return secrets.length > 0;
  if (name !== 'outputs' || inner === undefined) return secrets.includes(key);
  return own(scope.secrets.outputs ?? {}, key)?.includes(inner) ?? false;
}

/** Stands for a value that only a run can know. */
export function placeholder(what: string): string {
  return `<unknown ${what}>`;
}

export function secretPlaceholder(name: string): string {
  return `<secret ${name}>`;
}

export function isPlaceholder(value: Json | undefined): value is string {
  return typeof value === 'string' && /^<(?:unknown|secret) [^<>]+>$/.test(value);
}

/** The names under `params`, `previous`, `args` or `outputs` that hold secrets. */
export function secretNames(scope: Pick<Scope, 'secrets'>, root: string): readonly string[] {
  if (root === 'params' || root === 'previous') return scope.secrets.params;
  if (root === 'outputs') return Object.keys(scope.secrets.outputs ?? {});
  return root === 'args' ? scope.secrets.args : [];
}

export const SCOPE_NAMES = [
  'params',
  'args',
  'previous',
  'instance',
  'operator',
  'run',
  'outputs',
  'state',
  'steps',
  'item',
  'platform',
] as const;

/** A top-level name in a template or an expression, such as `params`. */
export type ScopeName = (typeof SCOPE_NAMES)[number];

export function isScopeName(name: string): name is ScopeName {
  return (SCOPE_NAMES as readonly string[]).includes(name);
}

/** Whether 0.1.0 lacked this name. Inside `#each` and `#with`, a field of that name keeps its meaning. */
export function isAddedName(name: string): boolean {
  return name === 'state' || name === 'steps' || name === 'variables';
}

/** The fields of those names that are the same in every package. */
export const FIXED_FIELDS: Partial<Record<ScopeName, readonly string[]>> = {
  instance: ['name', 'namespace'],
  operator: ['name', 'version', 'appVersion'],
  run: ['id', 'plan', 'failed'],
  platform: ['kubernetesVersion', 'clusterDomain', 'assignsUids'],
};
