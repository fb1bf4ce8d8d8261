// Says which runs preempt others, and how an Instance keeps the run that was active before one.
import type { Instance, InstanceStatus, PlanRun } from '../api/kplan-objects.ts';
import { isPreempting, queueOf } from './run-queue.ts';

/** The run that goes first now, if any. A preempting run is never preempted, so that each repair gets to its end. */
export function nextPreemptingRun(instance: Instance, runs: PlanRun[]): PlanRun | undefined {
  const { metadata, spec, status } = instance;
  if (!status?.target || status.preemption || spec.suspend || metadata.deletionTimestamp) return undefined;
  return queueOf(instance, runs.filter(isPreempting))[0];
}

/** Why a run does not go on while this one runs. */
export function pausedFor({ metadata, spec }: PlanRun): string {
  return `paused while trigger ${spec.trigger?.name} runs plan ${spec.plan} (run ${metadata.name})`;
}

/** The fields that change when a preempting run starts. Nothing changes if it is only resumed. */
export function preemptionBegins({
  preemption,
  activeRun,
  pendingFinally,
  state,
}: InstanceStatus): InstanceStatus {
  if (preemption) return {};
  return {
    preemption: activeRun ? { pausedRun: activeRun, pendingFinally, state } : {},
    pendingFinally: undefined,
  };
}

/** The fields that change when the active run is over. If it had paused a run, that one is active again. */
export function afterActiveRun({ preemption }: InstanceStatus): InstanceStatus {
  return {
    activeRun: preemption?.pausedRun,
    pendingFinally: preemption?.pendingFinally,
    preemption: undefined,
  };
}
