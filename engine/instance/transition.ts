// Works out an Instance's next status from an event. No other code makes a status that is stored.
import type { Instance, InstanceStatus, PlanRun, Requester, Rollout } from '../api/kplan-objects.ts';
import { requesterOfSpec } from '../api/explain/requester.ts';
import { causeOf } from '../api/explain/run-cause.ts';
import { timestamp } from '../plan/pass.ts';
import { sameJson } from '../util/json.ts';
import { conditionOf, withCondition } from './conditions.ts';
import { dispatch, type EventOf, type EventTable, type InstanceEvent } from './events.ts';
import { completesRollout, isLifecycleRun } from './lifecycle.ts';
import { withOwed } from './owed-plans.ts';
import { withRunResults } from './plan-results.ts';
import { afterActiveRun, preemptionBegins } from './preemption.ts';
import { readinessAfter, withReadiness } from './readiness.ts';
import { isPreempting } from './run-queue.ts';
import { specDigest } from './spec-digest.ts';

/** A complete run of these plans clears all failed checks, also when someone triggered it to fix one. */
const ROLLOUT_PLANS = ['deploy', 'update', 'upgrade'];

/** Returns the new status, and changes neither the Instance nor the event. */
export function transition(instance: Instance, event: InstanceEvent, now: number): InstanceStatus {
  const before = instance.status ?? {};
  const status = { ...before, ...dispatch(CHANGES, { instance, status: before, now }, event) };
  const readiness = readinessAfter(instance, event, status);
  return readiness ? withReadiness(status, readiness, now) : status;
}

/** Returns the Instance with the status that follows from all these events, in order. */
export function afterEvents(instance: Instance, events: InstanceEvent[], now: number): Instance {
  return events.reduce((before, event) => ({ ...before, status: transition(before, event, now) }), instance);
}

/** The Instance before the event, and the time of the event. */
interface Before {
  instance: Instance;
  status: InstanceStatus;
  now: number;
}

const onlyReadiness = (): InstanceStatus => ({});

/** The fields that each event replaces. A field that is `undefined` is removed. */
const CHANGES: EventTable<Before, InstanceStatus> = {
  SpecAccepted: specAccepted,
  SpecRefused: (_, { read, error }) => ({ ...observed(read), specError: error.slice(0, 4000) }),
  SchedulesEdited: ({ instance, status }) => ({
    ...observed(instance),
    conditions: status.conditions?.map((each) => ({
      ...each,
      observedGeneration: instance.metadata.generation,
    })),
  }),
  Restored: (_, { saved }) => saved,

  RunNamed: (_, { name }) => ({ activeRun: name }),
  RunStarted: ({ instance, status }, { run }) => ({
    ...(isPreempting(run) && preemptionBegins(status)),
    activeRun: run.metadata.name,
    failedRun: isLifecycleRun(instance, run) ? undefined : status.failedRun,
  }),
  RunWaiting: onlyReadiness,
  FinallyChanged: (_, { pending }) => ({ pendingFinally: pending }),
  StateChanged: (_, { state, remembered }) => ({ state, remembered }),
  RunEnded: (before, event) => {
    const status = { ...before.status, ...afterActiveRun(before.status), ...runEnded(before, event) };
    return { ...status, failedChecks: withCalledChecks(status.failedChecks, event.calledChecks) };
  },
  RunDeleted: (before) => ({ ...afterActiveRun(before.status), ...runDeleted(before) }),
  ResultsSeen: ({ status }, { runs }) => ({ planResults: withRunResults(status.planResults, runs) }),

  DeletionStarted: ({ instance, status }, { runsCleanup }) => ({
    ...newRevision(status, runsCleanup ? ['cleanup'] : [], { via: 'deletion' }),
    deleting: true,
    observedGeneration: instance.metadata.generation,
    specError: undefined,
  }),
  RemovalWaiting: onlyReadiness,

  HealthChecked: onlyReadiness,
  DriftChecked: driftChecked,
  RepairRequested: ({ status }, { plan }) => newRevision(status, [plan], { via: 'drift' }),
  SchedulesChecked: schedulesChecked,
  TriggersChecked: ({ status, now }, { triggers, trouble }) =>
    withCondition({ ...status, triggers }, 'TriggersActive', trouble && { status: 'False', ...trouble }, now),

  Locked: (_, { lock }) => ({ claim: lock }),
  Unlocked: () => ({ claim: undefined }),
  Blocked: onlyReadiness,
  Unblocked: onlyReadiness,
  ObjectsRecorded: (_, { records }) => records,
};

/** The revision is part of an owed run's name, so the plans run again whatever became of their earlier runs. */
function newRevision(
  { revision = 0 }: InstanceStatus,
  owed: string[],
  requestedBy: Requester,
): InstanceStatus {
  return { owed, requestedBy, revision: revision + 1, failedRun: undefined };
}

function observed({ metadata, spec }: Instance): InstanceStatus {
  return { observedGeneration: metadata.generation, specDigest: specDigest(spec) };
}

function specAccepted({ status }: Before, event: EventOf<'SpecAccepted'>): InstanceStatus {
  const { read, target, sources, certificates, renewed = [], plans, pkg } = event;
  const accepted = { ...observed(read), specError: undefined, target, sources, certificates };
  const isNewSpec = status.observedGeneration !== accepted.observedGeneration;
  // An edit retries a failed plan, unless it is an edit of the schedules. A restored Instance has not been edited.
  const isEdited =
    isNewSpec && status.observedGeneration !== undefined && status.specDigest !== accepted.specDigest;
  if (plans.length > 0 || (isEdited && status.failedRun !== undefined)) {
    const unasked: Requester =
      renewed.length > 0 ? { via: 'renewal', name: renewed.join(', ') } : { via: 'source' };
    const requestedBy = isNewSpec ? requesterOfSpec(read) : unasked;
    return { ...accepted, ...newRevision(status, withOwed(pkg, status, plans), requestedBy) };
  }
  return status.owed?.length ? accepted : { ...accepted, previous: target };
}

function runEnded(
  { instance, status, now }: Before,
  { run, isFailedCheck }: EventOf<'RunEnded'>,
): InstanceStatus {
  if (!isLifecycleRun(instance, run)) return { failedChecks: failedChecksAfter(status, run, isFailedCheck) };
  if (run.status?.state !== 'COMPLETE') return { failedRun: run.metadata.name };
  const owed = status.owed?.slice(1);
  if (!completesRollout(instance, run)) return { owed };
  const { target, previous, replaced, requestedBy } = status;
  // A renewal is nothing to roll back, so the rollout before it stays the goal of a rollback.
  const isRenewal = requestedBy?.via === 'renewal' && sameJson(specOf(previous), specOf(target));
  return {
    owed,
    previous: target,
    replaced: isRenewal || sameValues(previous, target) ? replaced : previous,
    failedChecks: undefined,
    reachedTemplates: undefined,
    reachedSizes: undefined,
    // The grace of a stage in a CA's replacement begins now.
    certificates: status.certificates?.map((each) =>
      each.stage ? { rolledOutAt: timestamp(now), ...each } : each,
    ),
  };
}

function specOf(rollout: Rollout | undefined): unknown[] {
  return [rollout?.operatorVersion, rollout?.given, rollout?.regenerate];
}

/** Whether two rollouts have the same version, parameters and secret values. */
export function sameValues(a: Partial<Rollout> | undefined, b: Partial<Rollout> | undefined): boolean {
  return sameJson(
    [a?.operatorVersion, a?.parameters, a?.secrets],
    [b?.operatorVersion, b?.parameters, b?.secrets],
  );
}

/** A check that was cancelled says nothing about the service, so the last result stays. */
function failedChecksAfter(
  { failedChecks }: InstanceStatus,
  run: PlanRun,
  isFailedCheck: boolean,
): InstanceStatus['failedChecks'] {
  const { plan } = run.spec;
  const { [plan]: _earlier, ...others } = failedChecks ?? {};
  if (isFailedCheck)
    return { ...others, [plan]: `plan ${plan} failed (run ${run.metadata.name}): ${causeOf(run)?.message}` };
  if (run.status?.state !== 'COMPLETE') return failedChecks;
  return ROLLOUT_PLANS.includes(plan) || Object.keys(others).length === 0 ? undefined : others;
}

function withCalledChecks(
  failedChecks: InstanceStatus['failedChecks'],
  called: EventOf<'RunEnded'>['calledChecks'],
): InstanceStatus['failedChecks'] {
  const failed = Object.entries({ ...failedChecks, ...called }).filter(
    (entry): entry is [string, string] => entry[1] !== null,
  );
  return failed.length > 0 ? Object.fromEntries(failed) : undefined;
}

function runDeleted({ instance, status }: Before): InstanceStatus {
  const { pendingFinally, activeRun } = status;
  // The active run may itself have been created for the finally steps of a deleted one.
  const original = pendingFinally?.run ?? activeRun;
  return original !== undefined && isLifecycleRun(instance, original) ? { failedRun: original } : {};
}

/** The condition appears with the first drift, so that a fleet without any drift costs no writes. */
function driftChecked({ status, now }: Before, { drift }: EventOf<'DriftChecked'>): InstanceStatus {
  const set = (holds: 'True' | 'False' | 'Unknown', reason: string, message: string): InstanceStatus =>
    withCondition(status, 'Drifted', { status: holds, reason, message }, now);
  switch (drift.is) {
    case 'drifted':
      return set('True', 'ChangedByOthers', drift.message);
    case 'unobservable':
      return set('Unknown', 'Unobservable', drift.message);
    case 'inSync':
      return conditionOf(status, 'Drifted')
        ? set('False', 'InSync', 'its objects are as they were applied')
        : {};
    case 'ignored':
      return withCondition(status, 'Drifted', undefined, now);
  }
}

function schedulesChecked(
  { status, now }: Before,
  { schedules, scheduledPlans, problems }: EventOf<'SchedulesChecked'>,
): InstanceStatus {
  const invalid = { status: 'False', reason: 'InvalidSchedule', message: problems.join('; ') } as const;
  return withCondition(
    { ...status, schedules, scheduledPlans },
    'Scheduled',
    problems.length > 0 ? invalid : undefined,
    now,
  );
}
