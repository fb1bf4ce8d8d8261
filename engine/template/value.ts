import type { Json } from '../util/json.ts';
import { childOf, own } from './data.ts';
import { secretNames, type Scope, type ScopeName } from './scope.ts';

/** A value in a template, which remembers whether it was made from a secret. */
export interface Value {
  json: Json;
  /** A list names the only keys of a map that are secret. */
  secret: boolean | readonly string[];
  /** Set in a prediction if it was made from something that only a run can know. */
  unknown?: boolean;
  /** Set on `outputs` itself, where every task has an entry. */
  holdsTasks?: boolean;
  /** Set on `outputs` itself. */
  secretOutputs?: Scope['secrets']['outputs'];
  /** Set on a task's outputs. */
  task?: string;
}

export function open(json: Json): Value {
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

/** Undefined for `item` outside forEach. */
export function scopeValue(scope: Scope, name: ScopeName): Value | undefined {
  const json = scope[name];
  if (json === undefined) return undefined;
  if (name === 'item') return { json, secret: scope.secrets.item === true };
  const secret = json !== null && secretNames(scope, name);
  return name === 'outputs'
    ? { json, secret, holdsTasks: true, secretOutputs: scope.secrets.outputs }
    : { json, secret };
}
