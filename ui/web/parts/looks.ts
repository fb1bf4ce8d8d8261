// This module gives each state its word, its icon and its colour.
import type { JobView } from '../../api/run-view.ts';
import type { ConditionView, InstanceState, ObjectView, RunState, TriggerView } from '../../api/views.ts';
import type { IconName } from './icon.tsx';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'ask' | 'plain';

/** How a state is shown. */
export type Look = readonly [word: string, icon: IconName, tone: Tone];

const RUN_LOOKS: Record<RunState, Look> = {
  PENDING: ['Pending', 'ring', 'plain'],
  IN_PROGRESS: ['In progress', 'spinner', 'busy'],
  AWAITING_APPROVAL: ['Awaiting approval', 'question', 'ask'],
  COMPLETE: ['Complete', 'check', 'good'],
  FAILED: ['Failed', 'cross', 'bad'],
  CANCELLED: ['Cancelled', 'stop', 'warn'],
  SKIPPED: ['Skipped', 'skip', 'plain'],
};

/** A later release may add states. */
export function runLook(state: RunState): Look {
  return Object.hasOwn(RUN_LOOKS, state) ? RUN_LOOKS[state] : [state, 'ring', 'plain'];
}

export const INSTANCE_LOOKS: Record<InstanceState, Look> = {
  failed: ['Failed', 'cross', 'bad'],
  approval: ['Awaiting approval', 'question', 'ask'],
  unhealthy: ['Unhealthy', 'pulse', 'bad'],
  warning: ['Warning', 'warning', 'warn'],
  progressing: ['In progress', 'spinner', 'busy'],
  deleting: ['Deleting', 'trash', 'plain'],
  suspended: ['Suspended', 'pause', 'plain'],
  ready: ['Ready', 'check', 'good'],
};

export const HEALTH_LOOKS: Record<ObjectView['health'], Look> = {
  healthy: ['Healthy', 'check', 'good'],
  waiting: ['Waiting', 'clock', 'busy'],
  unproven: ['Unproven', 'question', 'warn'],
  failed: ['Failed', 'cross', 'bad'],
  missing: ['Missing', 'warning', 'bad'],
  unknown: ['Unknown', 'question', 'plain'],
};

export const CONDITION_LOOKS: Record<ConditionView['tone'], Look> = {
  good: ['Good', 'check', 'good'],
  busy: ['Waiting', 'clock', 'busy'],
  bad: ['Problem', 'warning', 'bad'],
  unknown: ['Unknown', 'question', 'plain'],
};

export const TRIGGER_LOOKS: Record<TriggerView['state'], Look> = {
  Active: ['Active', 'check', 'good'],
  BackingOff: ['Backing off', 'clock', 'warn'],
  CannotSee: ['Cannot see', 'warning', 'bad'],
  NotActive: ['Not active', 'pause', 'plain'],
};

const JOB_LOOKS: Record<NonNullable<JobView['result']>, Look> = {
  Succeeded: ['Succeeded', 'check', 'good'],
  Failed: ['Failed', 'cross', 'bad'],
  Stopped: ['Stopped', 'stop', 'warn'],
  Vanished: ['Vanished', 'warning', 'bad'],
};

export function jobLook({ result }: JobView): Look {
  return result ? JOB_LOOKS[result] : ['Running', 'spinner', 'busy'];
}
