// Wraps the values in a template, so that rendering can track which ones are secret or unknown.
import type { Json } from '../util/json.ts';
import { childOf, own } from './data.ts';
import { secretNames, type Scope, type ScopeName } from './scope.ts';

/** A value in a template, which remembers whether it was made from a secret. */
export interface Value {
  json: Json;
  /** Whether the value is secret. For a map, a list means that only those keys are secret. */
  secret: boolean | readonly string[];
  /** True in a prediction if the value depends on something that only a run can know. */
  unknown?: boolean;
  /** True for `outputs` itself, where any task name can be read. */
  holdsTasks?: boolean;
  /** For `outputs` itself: the names of each task's secret outputs. */
  secretOutputs?: Scope['secrets']['outputs'];
  /** For one task's outputs: the name of the task. */
  task?: string;
}

export function nonSecret(json: Json): Value {
  return { json, secret: false };
}

export function isSecret({ secret }: Value): boolean {
  return typeof secret === 'boolean' ? secret : secret.length > 0;
}

export function fieldOf(parent: Value, key: string): Value | undefined {
  const { json, secret } = parent;
  const child = key === 'length' && Array.isArray(json) ? json.length : childOf(json, key);
  if (parent.holdsTasks)
    return { json: child ?? {}, secret: own(parent.secretOutputs ?? {}, key) ?? false, task: key };
  if (child === undefined) return undefined;
  return { json: child, secret: typeof secret === 'boolean' ? secret : secret.includes(key) };
}

/** Returns undefined for `item` outside forEach. */
export function scopeValue(scope: Scope, name: ScopeName): Value | undefined {
  const json = name === 'steps' ? (scope.steps ?? {}) : scope[name];
  if (json === undefined) return undefined;
  if (name === 'item') return { json, secret: scope.secrets.item === true };
  const secret = json !== null && secretNames(scope, name);
  return name === 'outputs'
    ? { json, secret, holdsTasks: true, secretOutputs: scope.secrets.outputs }
    : { json, secret };
}
