// What an Instance needs next. Pure.
import { hasNewSpec, type Instance, type PlanRun } from '../api/kplan-objects.ts';
import { FINALIZER } from '../api/labels.ts';
import { owedRunName, queueOf } from './run-queue.ts';
import { isForced } from './uninstall-flags.ts';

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

export function nextWork(instance: Instance, runs: PlanRun[]): Work | undefined {
  const { metadata, spec, status = {} } = instance;
  if (status.activeRun) return runWork(instance, status.activeRun);
  if (metadata.deletionTimestamp) return deletionWork(instance, runs);
  if (hasNewSpec(instance)) return { kind: 'observe' };
  if (spec.suspend || !status.target) return undefined;
  const owed = status.failedRun ? undefined : owedRunName(instance);
  return runWork(instance, owed ?? queueOf(instance, runs)[0]?.metadata.name);
}

function deletionWork(instance: Instance, runs: PlanRun[]): Work | undefined {
  const { deleting, failedRun, owed: [cleanup] = [] } = instance.status ?? {};
  if (!instance.metadata.finalizers?.includes(FINALIZER)) return undefined;
  if (!deleting) return { kind: 'beginDeletion' };
  if (!cleanup || (failedRun && isForced(instance))) return { kind: 'remove' };
  if (!failedRun) return runWork(instance, owedRunName(instance));
  return runWork(instance, queueOf(instance, runs).find(({ spec }) => spec.plan === cleanup)?.metadata.name);
}

/** Why a queued run of this Instance does not begin now. `ahead` is the queued run before it. */
export function reasonToQueue(instance: Instance, ahead: PlanRun | undefined): string {
  const { metadata, spec, status = {} } = instance;
  const blocker = ahead?.metadata.name ?? status.activeRun;
  if (metadata.deletionTimestamp) return `Instance ${metadata.name} is being deleted`;
  if (blocker) return `queued behind run ${blocker}`;
  if (spec.suspend) return `Instance ${metadata.name} is suspended`;
  if (status.owed?.[0] && !status.failedRun) return `queued behind plan ${status.owed[0]}`;
  const trouble = status.conditions?.find(({ type }) => type === 'Ready')?.message;
  if (!status.target)
    return `Instance ${metadata.name} has not been rolled out${trouble ? `: ${trouble}` : ''}`;
  return 'waiting for an executor';
}
