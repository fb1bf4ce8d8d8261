// Keeps the time of each plan's last success and last failure in the Instance's status, since old runs are deleted.
import type { Instance, InstanceStatus, PlanRun } from '../api/kplan-objects.ts';
import { Label } from '../api/labels.ts';
import { compareText } from '../util/compare.ts';

/** A PlanResult says when one plan last succeeded and last failed. */
export type PlanResult = NonNullable<InstanceStatus['planResults']>[number];

// A PlanRun may name any plan, so mistyped names must not grow the status for ever.
const PLANS_KEPT = 100;

/** Compares two times. A missing time is earlier than any other. */
export function isLater(time: string | undefined, other: string | undefined): boolean {
  return (
    time !== undefined && time !== other && (other === undefined || Date.parse(time) > Date.parse(other))
  );
}

function lastEnd({ lastSuccess, lastFailure }: PlanResult): number {
  return Date.parse((isLater(lastFailure, lastSuccess) ? lastFailure : lastSuccess) ?? '');
}

/** Returns undefined if the run adds nothing. */
function withResultOf(known: PlanResult, { metadata, status }: PlanRun): PlanResult | undefined {
  const { state, finishedAt, inputs } = status ?? {};
  if (state === 'COMPLETE' && isLater(finishedAt, known.lastSuccess))
    return { ...known, lastSuccess: finishedAt };
  if (state !== 'FAILED' || !isLater(finishedAt, known.lastFailure)) return undefined;
  const inRollout = inputs?.lifecycle === true || metadata.labels?.[Label.cause] === 'lifecycle';
  return { ...known, lastFailure: finishedAt, failedInRollout: inRollout || undefined };
}

/** Adds the results of `runs`. Times only move forward, so a run may be added twice, and in any order. */
export function withRunResults(
  known: readonly PlanResult[] | undefined,
  runs: PlanRun[],
): PlanResult[] | undefined {
  const results = new Map(known?.map((result) => [result.plan, result]));
  for (const run of runs) {
    const { plan } = run.spec;
    const result = withResultOf(results.get(plan) ?? { plan }, run);
    if (result) results.set(plan, result);
  }
  const all = [...results.values()];
  if (all.length > PLANS_KEPT) all.sort((a, b) => lastEnd(b) - lastEnd(a)).splice(PLANS_KEPT);
  return all.length > 0 ? all.sort((a, b) => compareText(a.plan, b.plan)) : undefined;
}

/** Leaves out the runs that ended under an earlier Instance of the same name. A restored Instance keeps them. */
export function runsSinceCreation({ metadata, status }: Instance, runs: PlanRun[]): PlanRun[] {
  if (status?.firstUid) return runs;
  const created = Date.parse(metadata.creationTimestamp ?? '');
  return runs.filter((run) => !(Date.parse(run.status?.finishedAt ?? '') < created));
}
