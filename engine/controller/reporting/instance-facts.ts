// Works out what the metrics say about one Instance. It reads only stored objects, so every leader says the same.
import type { CertificateStatus } from '../../api/explain/certificates.ts';
import { stepsByPath } from '../../api/explain/run-cause.ts';
import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { Label } from '../../api/labels.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { isLater, type PlanResult, runsSinceCreation, withRunResults } from '../../instance/plan-results.ts';
import { belongsTo, queueOf } from '../../instance/run-queue.ts';
import { areSchedulesActive, type ScheduledPlan, schedulesOf } from '../../instance/schedules/schedules.ts';

/** InstanceFacts is the state of one Instance as monitoring sees it. All times are in milliseconds. */
export interface InstanceFacts {
  namespace: string;
  name: string;
  ready: boolean;
  suspended: boolean;
  hasInvalidSchedule: boolean;
  /** One of its triggers cannot see, or backs off. */
  hasTriggerTrouble: boolean;
  certificates: readonly CertificateStatus[];
  results: { plan: string; lastSuccess?: number; lastFailure?: number; failed: boolean }[];
  /** For each scheduled plan, when its next run should start. */
  nextRuns: Map<string, number>;
  /** The active run, or else the first queued run, which should be starting. */
  run?: { plan: string; since: number; awaitsApproval: boolean };
}

function timeOf(text: string | undefined): number | undefined {
  return text === undefined ? undefined : Date.parse(text);
}

/** The status is updated only between runs, so it may still have the entry of a removed schedule. */
function currentSchedules(instance: Instance): ScheduledPlan[] {
  return (instance.status?.scheduledPlans ?? []).filter((entry) =>
    schedulesOf(instance).some(({ plan, cron }) => plan === entry.plan && cron === entry.cron),
  );
}

function hasFailed({ status }: Instance, result: PlanResult, schedules: ScheduledPlan[]): boolean {
  const ofPlan = schedules.filter(({ plan }) => plan === result.plan);
  if (ofPlan.length > 1 && ofPlan.some((each) => isLater(each.lastFailure, each.lastSuccess))) return true;
  if (!isLater(result.lastFailure, result.lastSuccess)) return false;
  // A rollback may run other plans than the one that failed, and still resolves the failure.
  return !result.failedInRollout || (status?.failedRun !== undefined && status.owed?.[0] === result.plan);
}

function nextRunsOf(instance: Instance, schedules: ScheduledPlan[], queue: PlanRun[]): Map<string, number> {
  const times = new Map<string, number>();
  if (!areSchedulesActive(instance)) return times;
  const add = (plan: string, time: number | undefined): void => {
    if (time !== undefined) times.set(plan, Math.min(time, times.get(plan) ?? time));
  };
  for (const { plan, nextRun } of schedules) add(plan, timeOf(nextRun));
  // The status moves on when a run is created. But a run that cannot start is still due.
  for (const { metadata, spec } of queue)
    if (metadata.labels?.[Label.cause] === 'schedule') add(spec.plan, timeOf(metadata.creationTimestamp));
  return times;
}

/** The run's own state says so only while nothing else runs beside the Approve task. */
function awaitsApproval(run: PlanRun): boolean {
  return stepsByPath(run).some(([, { tasks }]) => tasks.some(({ state }) => state === 'AWAITING_APPROVAL'));
}

function currentRun({ spec, status }: Instance, runs: PlanRun[], queue: PlanRun[]): InstanceFacts['run'] {
  const active = runs.find(
    (run) => run.metadata.name === status?.activeRun && !isFinished(run.status?.state),
  );
  const run = active ?? (spec.suspend ? undefined : queue[0]);
  const since = timeOf(run?.status?.startedAt ?? run?.metadata.creationTimestamp);
  return run && since ? { plan: run.spec.plan, since, awaitsApproval: awaitsApproval(run) } : undefined;
}

/** `namedRuns` are the runs that name this Instance. */
export function factsOf(instance: Instance, namedRuns: PlanRun[]): InstanceFacts {
  const { metadata, spec, status } = instance;
  const runs = namedRuns.filter((run) => belongsTo(instance, run));
  const queue = queueOf(instance, runs);
  const schedules = currentSchedules(instance);
  // The runs add what the status lacks: results from kplan 0.1.0, and those that an executor has yet to record.
  const results = withRunResults(status?.planResults, runsSinceCreation(instance, runs)) ?? [];
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    ready: conditionOf(status, 'Ready')?.status === 'True',
    suspended: spec.suspend === true,
    hasInvalidSchedule: conditionOf(status, 'Scheduled')?.status === 'False',
    hasTriggerTrouble: conditionOf(status, 'TriggersActive')?.status === 'False',
    certificates: status?.certificates ?? [],
    results: results.map((result) => ({
      plan: result.plan,
      lastSuccess: timeOf(result.lastSuccess),
      lastFailure: timeOf(result.lastFailure),
      failed: hasFailed(instance, result, schedules),
    })),
    nextRuns: nextRunsOf(instance, schedules, queue),
    run: currentRun(instance, runs, queue),
  };
}
