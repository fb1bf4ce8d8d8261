// Defines the names that templates and CEL expressions can read, and the placeholders for unknown values.
import type { Json, JsonObject } from '../util/json.ts';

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
  item?: Json;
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
export function isUnknownName({ unknown, outputs }: Scope, root: string, key: string | undefined): boolean {
  if (!unknown) return false;
  if (root === 'outputs') return key === undefined || !Object.hasOwn(outputs, key);
  if (unknown.includes(root)) return true;
  return key === undefined
    ? unknown.some((name) => name.startsWith(`${root}.`))
    : unknown.includes(`${root}.${key}`);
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
  return name === 'state' || name === 'variables';
}

/** The fields of those names that are the same in every package. */
export const FIXED_FIELDS: Partial<Record<ScopeName, readonly string[]>> = {
  instance: ['name', 'namespace'],
  operator: ['name', 'version', 'appVersion'],
  run: ['id', 'plan', 'failed'],
  platform: ['kubernetesVersion', 'clusterDomain', 'assignsUids'],
};
