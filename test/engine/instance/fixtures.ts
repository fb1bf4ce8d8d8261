// Builds Instances in each state by applying events, as an executor would.
import { readFileSync } from 'node:fs';
import type { Instance, PlanRun } from '../../../engine/api/kplan-objects.ts';
import { FINALIZER } from '../../../engine/api/labels.ts';
import type { InstanceEvent } from '../../../engine/instance/events.ts';
import { isLifecycleRun } from '../../../engine/instance/lifecycle.ts';
import { owedRunName } from '../../../engine/instance/run-queue.ts';
import { transition } from '../../../engine/instance/transition.ts';

export const NOW = Date.parse('2030-01-01T00:00:00Z');
export const PLANS = ['deploy', 'scale', 'upgrade', 'backup', 'check', 'cleanup'];
const pkg = { operator: { plans: Object.fromEntries(PLANS.map((plan) => [plan, {}])) }, parameters: [] };

const source = readFileSync(new URL('../../../engine/instance/state.ts', import.meta.url), 'utf8');
/** The members of the InstanceState type. */
export const STATES = [...source.matchAll(/\| \{ is: '(\w+)'/g)].map(([, name]) => name).sort();

/** One thing that a user or an executor does. */
export type Step = (instance: Instance) => Instance;

function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** The inputs are frozen, so a transition that changes one of them throws. */
export function event(make: object | ((instance: Instance) => object), now = NOW): Step {
  return (instance) => {
    const made = (typeof make === 'function' ? make(instance) : make) as InstanceEvent;
    return { ...instance, status: transition(frozen(instance), frozen(made), now) };
  };
}

export function after(...steps: (Step | Step[])[]): Instance {
  const created = {
    metadata: { name: 'db', namespace: 'shop', uid: 'u', generation: 1, finalizers: [FINALIZER] },
    spec: { operatorVersion: 'v1' },
  } as Instance;
  return steps.flat().reduce((instance, step) => step(instance), created);
}

export function withMetadata(metadata: object): Step {
  return (instance) => ({ ...instance, metadata: { ...instance.metadata, ...metadata } });
}

export function edit(spec: object): Step {
  return ({ metadata, ...instance }) => ({
    ...instance,
    metadata: { ...metadata, generation: (metadata.generation ?? 0) + 1 },
    spec: { ...instance.spec, ...spec },
  });
}

export const markDeleted = withMetadata({ deletionTimestamp: new Date(NOW).toISOString() });

export function accept(plans: string[], { watchesHealth = true } = {}): Step {
  return event((read) => {
    const target = { operatorVersion: read.spec.operatorVersion, parameters: read.spec.parameters ?? {} };
    return { type: 'SpecAccepted', read, target, plans, pkg, watchesHealth };
  });
}

export const refuse = event((read) => ({ type: 'SpecRefused', read, error: 'SIZE must be odd' }));

export function pendingRun(name: string, plan: string): PlanRun {
  return { metadata: { name, namespace: 'shop' }, spec: { instance: 'db', plan } } as PlanRun;
}

export function firing(name: string, plan: string, preempt = true): PlanRun {
  const { metadata, spec } = pendingRun(name, plan);
  return { metadata, spec: { ...spec, trigger: { name: 'down', preempt } } } as PlanRun;
}

/** The run as it is stored once it has started. */
export function started(instance: Instance, run: PlanRun): PlanRun {
  const inputs = { lifecycle: isLifecycleRun(instance, run) || undefined };
  return { ...run, status: { state: 'IN_PROGRESS', inputs } } as PlanRun;
}

export function runEnded(run: PlanRun, state: string) {
  const status = { ...run.status, state, message: state === 'COMPLETE' ? undefined : 'disk full' };
  const isFailedCheck = state === 'FAILED' && run.spec.plan === 'check';
  return { type: 'RunEnded', run: { ...run, status }, isFailedCheck };
}

/** With no plan, it is the run that kplan creates for the first owed plan. With no state, the run stays active. */
export function run(plan?: string, state?: string): Step {
  return (instance) => {
    const name = plan ? `my-${plan}` : (owedRunName(instance) ?? '');
    const active = started(instance, pendingRun(name, plan ?? instance.status?.owed?.[0] ?? ''));
    const running = event({ type: 'RunStarted', run: active })(instance);
    return state ? event(runEnded(active, state))(running) : running;
  };
}

/** The run of a trigger with `preempt`. With no state, it stays active. */
export function preempt(plan: string, state?: string): Step {
  return (instance) => {
    const active = started(instance, firing('repair', plan));
    const running = event({ type: 'RunStarted', run: active })(instance);
    return state ? event(runEnded(active, state))(running) : running;
  };
}

export const startOwed = run();
export const completeOwed = run(undefined, 'COMPLETE');
export const failOwed = run(undefined, 'FAILED');
export const installed = [accept(['deploy']), completeOwed];
export const upgrading = [...installed, edit({ operatorVersion: 'v2' }), accept(['scale', 'upgrade'])];
export const failed = [...upgrading, failOwed];
export const cleaningUp = [...installed, markDeleted, event({ type: 'DeletionStarted', runsCleanup: true })];
