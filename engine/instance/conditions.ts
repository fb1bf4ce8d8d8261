// Reads and sets the conditions in an Instance's status.
import type { Condition, InstanceStatus } from '../api/kplan-objects.ts';
import { timestamp } from '../plan/pass.ts';
import { compareText } from '../util/compare.ts';

/** The conditions that an Instance can have. */
export type ConditionType = 'Ready' | 'Reconciling' | 'Stalled' | 'Drifted' | 'Scheduled' | 'TriggersActive';

export function conditionOf(status: InstanceStatus | undefined, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Returns the status with the condition set, or without it if there is no value. */
export function withCondition(
  status: InstanceStatus,
  type: ConditionType,
  value: Pick<Condition, 'status' | 'reason' | 'message'> | undefined,
  now: number,
): InstanceStatus {
  const old = conditionOf(status, type);
  const others = (status.conditions ?? []).filter((condition) => condition !== old);
  const lastTransitionTime = old && old.status === value?.status ? old.lastTransitionTime : timestamp(now);
  const { observedGeneration } = status;
  const current = value ? [{ type, ...value, observedGeneration, lastTransitionTime }] : [];
  return { ...status, conditions: [...others, ...current].sort((a, b) => compareText(a.type, b.type)) };
}
