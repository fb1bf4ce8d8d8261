// Defines the CEL functions that answer common questions about Kubernetes objects: ready() and ordinal().
import type { CelFunc, CelValue } from '@bufbuild/cel';
import { InputError } from '../../util/errors.ts';
import { cel } from './values.ts';

const REPLICATED = new Set<CelValue | undefined>(['Deployment', 'StatefulSet', 'ReplicaSet']);

export function objectFunctions(): CelFunc[] {
  const { celFunc, CelScalar } = cel();
  const { BOOL, DYN, INT } = CelScalar;
  return [celFunc('ready', [DYN], BOOL, isReady), celFunc('ordinal', [DYN], INT, ordinalOf)];
}

function fieldOf(value: CelValue | undefined, ...path: string[]): CelValue | undefined {
  return path.reduce((parent, key) => (cel().isCelMap(parent) ? parent.get(key) : undefined), value);
}

function isReady(object: CelValue): boolean {
  if (object === null) return false;
  if (!cel().isCelMap(object))
    throw new InputError('ready() takes one object: for a list, write objects.all(o, ready(o))');
  const kind = fieldOf(object, 'kind');
  const status = (key: string): CelValue | undefined => fieldOf(object, 'status', key);
  if (fieldOf(object, 'metadata', 'deletionTimestamp')) return false;
  // A pod that is being resized goes on serving, so only for other kinds does an old status say nothing.
  const observed = status('observedGeneration');
  const generation = fieldOf(object, 'metadata', 'generation');
  if (kind !== 'Pod' && Number(observed) < Number(generation)) return false;
  const reaches = (count: string, wanted: CelValue | undefined): boolean =>
    Number(status(count) ?? 0) >= Number(wanted);
  if (REPLICATED.has(kind)) return reaches('readyReplicas', fieldOf(object, 'spec', 'replicas') ?? 1);
  if (kind === 'DaemonSet') return reaches('numberReady', status('desiredNumberScheduled'));
  const conditions = status('conditions');
  return (
    cel().isCelList(conditions) &&
    [...conditions].some((each) => fieldOf(each, 'type') === 'Ready' && fieldOf(each, 'status') === 'True')
  );
}

function ordinalOf(pod: CelValue): bigint {
  const name = typeof pod === 'string' ? pod : fieldOf(pod, 'metadata', 'name');
  const digits = typeof name === 'string' ? /-(\d{1,15})$/.exec(name)?.[1] : undefined;
  if (digits === undefined)
    throw new InputError('ordinal() takes a pod or a name that ends in a number, such as db-2');
  return BigInt(digits);
}
