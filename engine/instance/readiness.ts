// Derives the Ready condition. Reconciling and Stalled repeat it in the form that kstatus reads.
import { warningsOf } from '../api/explain/instance-summary.ts';
import type { Instance, InstanceStatus } from '../api/kplan-objects.ts';
import { causeOf } from '../api/explain/run-cause.ts';
import { sameJson } from '../util/json.ts';
import { conditionOf, withCondition } from './conditions.ts';
import { dispatch, type EventOf, type EventTable, type InstanceEvent } from './events.ts';
import { isLifecycleRun } from './lifecycle.ts';
import { pausedFor } from './preemption.ts';
import { isPreempting } from './run-queue.ts';
import { stateOf } from './state.ts';

/** Each reason of the Ready condition, and whether the Instance gets further without a person's help. */
const REASONS = {
  RolledOut: 'ready',
  PlanOwed: 'progressing',
  Waiting: 'progressing',
  Unhealthy: 'progressing',
  Deleting: 'progressing',
  /** Only Reconciling has this reason. Ready says Deleting for the whole of a removal. */
  RemovalWaiting: 'progressing',
  InvalidSpec: 'stalled',
  PlanFailed: 'stalled',
  CheckFailed: 'stalled',
} as const;

/** What the Ready condition says. */
export interface Readiness {
  reason: keyof typeof REASONS;
  message: string;
}

/** How far the rollout is, from the status alone. `failure` is the failed run's message, if the caller has it. */
export function rolloutReadiness(status: InstanceStatus, failure?: string): Readiness {
  const [plan] = status.owed ?? [];
  if (status.specError) return { reason: 'InvalidSpec', message: status.specError };
  if (status.failedRun) {
    const known = conditionOf(status, 'Stalled');
    const earlier = known?.reason === 'PlanFailed' ? known.message : undefined;
    const message = `plan ${plan} did not complete (run ${status.failedRun})`;
    return { reason: 'PlanFailed', message: failure ? `${message}: ${failure}` : (earlier ?? message) };
  }
  if (plan) return { reason: 'PlanOwed', message: `plan ${plan} is not complete yet` };
  if (status.deleting) return { reason: 'Deleting', message: 'its objects are being removed' };
  const [failedCheck] = Object.values(status.failedChecks ?? {});
  if (failedCheck) return { reason: 'CheckFailed', message: failedCheck };
  return { reason: 'RolledOut', message: `${status.target?.operatorVersion} is rolled out` };
}

/** What Ready says after an event, or undefined if it stays as it is. `after` has the event's other changes. */
export function readinessAfter(
  instance: Instance,
  event: InstanceEvent,
  after: InstanceStatus,
): Readiness | undefined {
  return dispatch(READINESS, { instance, before: instance.status ?? {}, after }, event);
}

/** The Instance before an event, and its status before and after. */
interface Change {
  instance: Instance;
  before: InstanceStatus;
  after: InstanceStatus;
}

const unchanged = (): undefined => undefined;
const fromRollout = ({ after }: Change): Readiness => rolloutReadiness(after);

const READINESS: EventTable<Change, Readiness | undefined> = {
  SpecAccepted: (change, { watchesHealth }) => afterSpec(change, watchesHealth),
  SpecRefused: (change) => afterSpec(change, false),
  SchedulesEdited: unchanged,
  Restored: afterRestore,

  RunNamed: unchanged,
  RunStarted: afterStart,
  RunWaiting: whileRunWaits,
  FinallyChanged: unchanged,
  StateChanged: unchanged,
  RunEnded: afterRun,
  RunDeleted: (change) =>
    change.after.failedRun === change.before.failedRun && !wasRolloutPaused(change)
      ? undefined
      : rolloutReadiness(change.after, 'it was deleted before it finished'),
  ResultsSeen: unchanged,

  DeletionStarted: fromRollout,
  RemovalWaiting: (_, { message }) => ({ reason: 'RemovalWaiting', message }),

  HealthChecked: ({ after }, { problem }) =>
    problem ? { reason: 'Unhealthy', message: problem } : rolloutReadiness(after),
  DriftChecked: afterWarnings,
  RepairRequested: fromRollout,
  SchedulesChecked: afterWarnings,
  TriggersChecked: afterWarnings,

  Locked: unchanged,
  Unlocked: unchanged,
  Blocked: (_, { message }) => ({ reason: 'Waiting', message }),
  Unblocked: ({ before, after }) =>
    conditionOf(before, 'Ready')?.reason === 'Waiting' ? rolloutReadiness(after) : undefined,
  ObjectsRecorded: unchanged,
};

/** A preempting run changes Ready only to say why the rollout does not go on. */
function afterStart({ instance, after }: Change, { run }: EventOf<'RunStarted'>): Readiness | undefined {
  const readiness = rolloutReadiness(after);
  if (isLifecycleRun(instance, run)) return readiness;
  if (!isPreempting(run) || readiness.reason !== 'PlanOwed') return undefined;
  return { ...readiness, message: `${readiness.message}: ${pausedFor(run)}` };
}

function wasRolloutPaused({ before, after }: Change): boolean {
  return before.preemption !== undefined && rolloutReadiness(after).reason === 'PlanOwed';
}

/** Only a lifecycle run affects Ready, and a refused spec matters more than what that run waits for. */
function whileRunWaits({ instance, after }: Change, { cause }: EventOf<'RunWaiting'>): Readiness | undefined {
  const { reason, message } = rolloutReadiness(after);
  if (stateOf(instance).is !== 'RunningOwedPlan' || reason !== 'PlanOwed') return undefined;
  return { reason, message: cause ? `${message}: ${cause}` : message };
}

function afterRun(change: Change, { run }: EventOf<'RunEnded'>): Readiness | undefined {
  const { instance, before, after } = change;
  if (isLifecycleRun(instance, run)) return rolloutReadiness(after, causeOf(run)?.message);
  const isSame = sameJson(before.failedChecks, after.failedChecks) && !wasRolloutPaused(change);
  return isSame ? undefined : rolloutReadiness(after);
}

function afterSpec({ before, after }: Change, watchesHealth: boolean): Readiness | undefined {
  const fields = ['observedGeneration', 'specError', 'revision'] as const;
  if (fields.every((field) => before[field] === after[field])) return undefined;
  const readiness = rolloutReadiness(after);
  const current = currentReadiness(before);
  // A spec that calls for no plan changes no object, so an unhealthy Instance stays unhealthy.
  const staysUnhealthy = watchesHealth && readiness.reason === 'RolledOut' && current?.reason === 'Unhealthy';
  return staysUnhealthy ? current : readiness;
}

/** Ready's message ends with the warnings, so it is set again when they change. */
function afterWarnings({ before, after }: Change): Readiness | undefined {
  return sameJson(warningsOf(before), warningsOf(after)) ? undefined : currentReadiness(before);
}

/** What Ready says now, without the warnings. */
function currentReadiness(status: InstanceStatus): Readiness | undefined {
  const notReady = conditionOf(status, 'Stalled') ?? conditionOf(status, 'Reconciling');
  if (notReady) return { reason: notReady.reason as Readiness['reason'], message: notReady.message };
  return conditionOf(status, 'Ready') && rolloutReadiness(status);
}

function afterRestore({ after }: Change, { interrupted, watchesHealth }: EventOf<'Restored'>): Readiness {
  const readiness = rolloutReadiness(
    after,
    interrupted ? 'it was running when the backup was taken' : undefined,
  );
  if (!watchesHealth || readiness.reason !== 'RolledOut') return readiness;
  return {
    reason: 'Unhealthy',
    message: 'it was restored from a backup, and its objects have not been checked yet',
  };
}

/** Returns the status with Ready, Reconciling and Stalled set. */
export function withReadiness(status: InstanceStatus, readiness: Readiness, now: number): InstanceStatus {
  const outlook = REASONS[readiness.reason];
  const holds = { status: 'True', ...readiness } as const;
  // `kubectl get` shows only Ready's message. The warnings no longer matter once the Instance is being deleted.
  const message = [readiness.message, ...(status.deleting ? [] : warningsOf(status))].join('; ');
  const reason = readiness.reason === 'RemovalWaiting' ? 'Deleting' : readiness.reason;
  const value = { reason, message, status: outlook === 'ready' ? 'True' : 'False' } as const;
  const ready = withCondition(status, 'Ready', value, now);
  const reconciling = withCondition(ready, 'Reconciling', outlook === 'progressing' ? holds : undefined, now);
  return withCondition(reconciling, 'Stalled', outlook === 'stalled' ? holds : undefined, now);
}
