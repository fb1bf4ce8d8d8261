import type { Condition, InstanceStatus } from '../api/kplan-objects.ts';
import { timestamp } from '../plan/pass.ts';
import { compareText } from '../util/compare.ts';

export interface Readiness {
  /** `progressing` and `stalled` are kstatus's Reconciling and Stalled. */
  state: 'ready' | 'progressing' | 'stalled';
  reason: string;
  message: string;
}

export function conditionOf(status: InstanceStatus | undefined, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Sets a condition, or with no value removes it. Its time moves only when its status does. */
export function setCondition(
  status: InstanceStatus,
  type: string,
  value: Pick<Condition, 'status' | 'reason' | 'message'> | undefined,
  now: number,
): void {
  const old = conditionOf(status, type);
  const others = (status.conditions ?? []).filter((condition) => condition !== old);
  const lastTransitionTime = old && old.status === value?.status ? old.lastTransitionTime : timestamp(now);
  const current = value && {
    type,
    ...value,
    observedGeneration: status.observedGeneration,
    lastTransitionTime,
  };
  status.conditions = [...others, ...(current ? [current] : [])].sort((a, b) => compareText(a.type, b.type));
}

export function setReadiness(
  status: InstanceStatus,
  { state, reason, message }: Readiness,
  now: number,
): void {
  const holds = { status: 'True', reason, message } as const;
  setCondition(status, 'Ready', { ...holds, status: state === 'ready' ? 'True' : 'False' }, now);
  setCondition(status, 'Reconciling', state === 'progressing' ? holds : undefined, now);
  setCondition(status, 'Stalled', state === 'stalled' ? holds : undefined, now);
}

/** Whether the spec is rolled out in full. Its objects or its checks may still keep the Instance from being Ready. */
export function isRolledOut({ previous, owed = [], specError, deleting }: InstanceStatus): boolean {
  return previous !== undefined && owed.length === 0 && !specError && !deleting;
}

/** How far the rollout is, from the status alone. `failure` is what the failed run said, if it is at hand. */
export function rolloutReadiness(status: InstanceStatus, failure?: string): Readiness {
  const [plan] = status.owed ?? [];
  if (status.specError) return { state: 'stalled', reason: 'InvalidSpec', message: status.specError };
  if (status.failedRun) {
    const known = conditionOf(status, 'Stalled');
    const earlier = known?.reason === 'PlanFailed' ? known.message : undefined;
    const message = `plan ${plan} did not complete (run ${status.failedRun})`;
    return {
      state: 'stalled',
      reason: 'PlanFailed',
      message: failure ? `${message}: ${failure}` : (earlier ?? message),
    };
  }
  if (plan) return { state: 'progressing', reason: 'PlanOwed', message: `plan ${plan} is not complete yet` };
  if (status.deleting)
    return { state: 'progressing', reason: 'Deleting', message: 'its objects are being removed' };
  const [failedCheck] = Object.values(status.failedChecks ?? {});
  if (failedCheck) return { state: 'stalled', reason: 'CheckFailed', message: failedCheck };
  return { state: 'ready', reason: 'RolledOut', message: `${status.target?.operatorVersion} is rolled out` };
}
