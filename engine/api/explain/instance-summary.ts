// This module sums up how an Instance is doing, from its status alone. It is pure.
import { type Condition, hasNewSpec, type Instance, type InstanceStatus } from '../kplan-objects.ts';
import { byUrgency, describeCertificate, needsAttention } from './certificates.ts';

/** An Instance's summary is what a listing shows of it. */
export interface InstanceSummary {
  ready: boolean;
  reason: string;
  /** It says why the Instance is not ready. */
  cause?: string;
  /** These do not keep the Instance from being ready. */
  warnings: string[];
}

function find(status: InstanceStatus | undefined, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Returns the drift and the bad schedules that the controller has reported. */
export function warningsOf(status: InstanceStatus | undefined): string[] {
  const [drifted, scheduled] = [find(status, 'Drifted'), find(status, 'Scheduled')];
  return [
    ...(drifted?.status === 'True' ? [`drift: ${drifted.message}`] : []),
    ...(scheduled?.status === 'False' ? [`bad schedule: ${scheduled.message}`] : []),
  ];
}

/** Says which triggers cannot see or back off. */
export function triggerWarnings({ status }: Instance): string[] {
  const active = find(status, 'TriggersActive');
  return active?.status === 'False' ? [active.message] : [];
}

function certificateWarnings(instance: Instance, now: number): string[] {
  const [first] = byUrgency(instance, now);
  return first && needsAttention(first, now) ? [describeCertificate(first, now)] : [];
}

/** With `now`, the warnings include a certificate that is due or close to its expiry. */
export function summaryOf(instance: Instance, now?: number): InstanceSummary {
  const { metadata, status } = instance;
  const warnings = [
    ...warningsOf(status),
    ...triggerWarnings(instance),
    ...(now === undefined ? [] : certificateWarnings(instance, now)),
  ];
  const condition = find(status, 'Ready');
  // Ready's own message ends with the warnings. These two conditions have the cause alone.
  const cause = (find(status, 'Stalled') ?? find(status, 'Reconciling') ?? condition)?.message;
  if (metadata.deletionTimestamp && !status?.deleting) return { ready: false, reason: 'Deleting', warnings };
  // A condition about an older spec says nothing about this one.
  if (!condition || (!status?.deleting && hasNewSpec(instance))) {
    const why = condition?.reason === 'Waiting' ? cause : 'no executor has read this spec yet';
    return { ready: false, reason: 'Pending', cause: why, warnings };
  }
  const ready = condition.status === 'True';
  return { ready, reason: condition.reason, cause: ready ? undefined : cause, warnings };
}
