// Sums up an Instance for a list. It is pure.
import { openApprovals } from '../../../engine/api/explain/advice.ts';
import { type InstanceSummary, summaryOf } from '../../../engine/api/explain/instance-summary.ts';
import { causeOf, isSerious } from '../../../engine/api/explain/run-cause.ts';
import { type Instance, isFinished, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import { Label } from '../../../engine/api/labels.ts';
import { parentOf } from '../../../engine/api/parent.ts';
import { compareText } from '../../../engine/util/compare.ts';
import type { InstanceRow, InstanceState } from '../../api/views.ts';
import { briefOf } from './history.ts';

/** What a row needs besides the Instance. */
export interface RowFacts {
  /** At least the runs that have not ended. If it has others, it is newest first. */
  runs: PlanRun[];
  /** The package's version, if it could be read. */
  version?: string;
  now: number;
}

/** A row has little room, and its state already says that the rollout is not complete. */
const ROLLOUT_PREFIX = /^(plan \S+) (?:is not complete yet|did not complete \(run \S+\)):/;

interface Result {
  plan: string;
  at: string;
  succeeded: boolean;
  inRollout?: boolean;
}

/** Returns the last result of each plan, newest first. */
function resultsOf({ status }: Instance): Result[] {
  const results = (status?.planResults ?? []).map(
    ({ plan, lastSuccess = '', lastFailure = '', failedInRollout }) =>
      lastFailure > lastSuccess
        ? { plan, at: lastFailure, succeeded: false, inRollout: failedInRollout }
        : { plan, at: lastSuccess, succeeded: true },
  );
  return results.sort((a, b) => compareText(b.at, a.at));
}

function scheduledPlansOf({ spec, status }: Instance): string[] {
  return [...(spec.schedules ?? []), ...(status?.target?.schedules ?? [])].map(({ plan }) => plan);
}

/** A failed backup matters until it succeeds. A plan that someone ran by hand matters until the next run of any plan. */
function failedPlans(instance: Instance, results: Result[]): string[] {
  const scheduled = scheduledPlansOf(instance);
  return results
    .filter(
      ({ plan, succeeded, inRollout }, index) =>
        !succeeded && !inRollout && (index === 0 || scheduled.includes(plan)),
    )
    .filter(({ plan }) => !Object.hasOwn(instance.status?.failedChecks ?? {}, plan))
    .map(({ plan }) => `the last run of plan ${plan} failed`);
}

function lastRunOf(
  { status }: Instance,
  run: PlanRun | undefined,
  [result]: Result[],
): InstanceRow['lastRun'] {
  if (run) return briefOf(run);
  if (!result) return undefined;
  const { plan, at, succeeded, inRollout } = result;
  // A cancelled rollout leaves no result, and the success before it must not pass for its own.
  if (succeeded && status?.failedRun && status.owed?.includes(plan)) return undefined;
  const name = inRollout ? status?.failedRun : undefined;
  return { name, plan, state: succeeded ? 'COMPLETE' : 'FAILED', createdAt: at, finishedAt: at };
}

function isStuck(run: PlanRun | undefined): boolean {
  return run !== undefined && isSerious(causeOf(run)?.problem);
}

function stateOf(instance: Instance, summary: InstanceSummary, current: PlanRun | undefined): InstanceState {
  const { reason, ready, warnings } = summary;
  if (current && openApprovals(current).length > 0) return 'approval';
  if (['InvalidSpec', 'PlanFailed', 'CheckFailed'].includes(reason)) return 'failed';
  if (instance.metadata.deletionTimestamp) return 'deleting';
  if (reason === 'Unhealthy' || isStuck(current)) return 'unhealthy';
  if (instance.spec.suspend && !instance.status?.activeRun) return 'suspended';
  if (ready && warnings.length > 0) return 'warning';
  return ready && !current ? 'ready' : 'progressing';
}

function causeIn(
  state: InstanceState,
  summary: InstanceSummary,
  current: PlanRun | undefined,
): string | undefined {
  if (state === 'suspended') return 'no run starts while spec.suspend is set';
  if (!current || (summary.cause && state !== 'approval'))
    return summary.cause?.replace(ROLLOUT_PREFIX, '$1:') ?? summary.warnings[0];
  return state === 'warning'
    ? summary.warnings[0]
    : `plan ${current.spec.plan}: ${causeOf(current)?.message ?? (current.status?.startedAt ? 'running' : 'queued')}`;
}

function nextScheduledOf({ status }: Instance): InstanceRow['nextScheduled'] {
  const due = (status?.scheduledPlans ?? []).flatMap(({ plan, nextRun }) =>
    nextRun ? [{ plan, at: nextRun }] : [],
  );
  return due.sort((a, b) => compareText(a.at, b.at))[0];
}

export function rowOf(instance: Instance, { runs, version, now }: RowFacts): InstanceRow {
  const { metadata, spec, status = {} } = instance;
  const { namespace, name } = metadata;
  const open = runs.filter((run) => !isFinished(run.status?.state));
  const current = open.find((run) => run.metadata.name === status.activeRun) ?? open.at(-1);
  const results = resultsOf(instance);
  const summary = summaryOf(instance, now);
  summary.warnings.push(...failedPlans(instance, results));
  const state = stateOf(instance, summary, current);
  const drifted = status.conditions?.find((each) => each.type === 'Drifted' && each.status === 'True');
  const scheduled = results.find(({ plan }) => scheduledPlansOf(instance).includes(plan));
  return {
    key: `${namespace}/${name}`,
    namespace,
    name,
    operator: status.target?.operator ?? metadata.labels?.[Label.operator] ?? '',
    version: version ?? spec.operatorVersion,
    state,
    reason: summary.reason,
    cause: causeIn(state, summary, current),
    warnings: summary.warnings,
    drift: drifted?.message,
    lastRun: lastRunOf(instance, current ?? runs[0], results),
    lastScheduled: scheduled && { plan: scheduled.plan, at: scheduled.at, succeeded: scheduled.succeeded },
    nextScheduled: nextScheduledOf(instance),
    parent: parentOf(instance),
    createdAt: metadata.creationTimestamp ?? '',
  };
}
