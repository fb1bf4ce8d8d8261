// Says what an executor must do next for an Instance in each state.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { conditionOf } from './conditions.ts';
import { nextPreemptingRun } from './preemption.ts';
import { owedRunName, queueOf } from './run-queue.ts';
import { stateOf } from './state.ts';
import { isForced } from './uninstall-flags.ts';

/** One piece of an executor's work. */
export type Work =
  /** Read the spec, and work out what is owed. */
  | { kind: 'observe' }
  /** `begun`: the status names it as active. `owed`: it is the one that kplan creates for the first owed plan. */
  | { kind: 'run'; name: string; begun: boolean; owed: boolean }
  | { kind: 'beginDeletion' }
  | { kind: 'remove' };

function runWork(instance: Instance, name: string | undefined): Work | undefined {
  if (name === undefined) return undefined;
  return {
    kind: 'run',
    name,
    begun: name === instance.status?.activeRun,
    owed: name === owedRunName(instance),
  };
}

/** No run starts while the Instance is suspended, or before it has had a valid spec. */
function newRunWork(instance: Instance, name: string | undefined): Work | undefined {
  return instance.spec.suspend || !instance.status?.target ? undefined : runWork(instance, name);
}

function firstQueued(instance: Instance, runs: PlanRun[], plan?: string): string | undefined {
  return queueOf(instance, runs).find(({ spec }) => plan === undefined || spec.plan === plan)?.metadata.name;
}

/** Returns undefined if there is nothing to do. `runs` are the Instance's PlanRuns, of which some may be queued. */
export function nextWork(instance: Instance, runs: PlanRun[]): Work | undefined {
  // An active run is preempted by its executor, so it has to be resumed first.
  const preempting = instance.status?.activeRun ? undefined : nextPreemptingRun(instance, runs);
  return runWork(instance, preempting?.metadata.name) ?? workOfState(instance, runs);
}

function workOfState(instance: Instance, runs: PlanRun[]): Work | undefined {
  const state = stateOf(instance);
  switch (state.is) {
    case 'RunningOwedPlan':
    case 'RunningOtherPlan':
    case 'RunningPreemptingPlan':
      return runWork(instance, state.run);
    case 'SpecChanged':
      return { kind: 'observe' };
    case 'PlanOwed':
      return newRunWork(instance, owedRunName(instance));
    case 'SpecRefused':
    case 'PlanFailed':
    case 'RolledOut':
      return newRunWork(instance, firstQueued(instance, runs));
    case 'DeletionRequested':
      return { kind: 'beginDeletion' };
    case 'CleanupOwed':
      return runWork(instance, owedRunName(instance));
    case 'CleanupFailed':
      return isForced(instance)
        ? { kind: 'remove' }
        : runWork(instance, firstQueued(instance, runs, state.plan));
    case 'Removing':
      return { kind: 'remove' };
    case 'Released':
      return undefined;
  }
}

/** Why a queued run of this Instance does not begin now. `ahead` is the queued run before it. */
export function reasonToQueue(instance: Instance, ahead: PlanRun | undefined): string {
  const { metadata, spec, status = {} } = instance;
  const blocker = ahead?.metadata.name ?? status.activeRun;
  if (metadata.deletionTimestamp) return `Instance ${metadata.name} is being deleted`;
  if (blocker) return `queued behind run ${blocker}`;
  if (spec.suspend) return `Instance ${metadata.name} is suspended`;
  if (status.owed?.[0] && !status.failedRun) return `queued behind plan ${status.owed[0]}`;
  const trouble = conditionOf(status, 'Ready')?.message;
  if (!status.target)
    return `Instance ${metadata.name} has not been rolled out${trouble ? `: ${trouble}` : ''}`;
  return 'waiting for an executor';
}
