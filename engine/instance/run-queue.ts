// Names an Instance's runs, and says which of them wait and in what order.
import { derivedName } from '../api/derived-name.ts';
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { Annotation, Label } from '../api/labels.ts';
import { compareText } from '../util/compare.ts';

export function runName({ metadata }: Instance, plan: string, occasion: string | number): string {
  return derivedName(`${metadata.name}-${plan}`, [metadata.uid ?? '', occasion]);
}

/** The name of the run of the first owed plan, in this revision. */
export function owedRunName(instance: Instance): string | undefined {
  const [plan] = instance.status?.owed ?? [];
  return plan && runName(instance, plan, instance.status?.revision ?? 0);
}

/** Returns false for a run that an earlier Instance of the same name left behind. */
export function belongsTo(instance: Instance, run: PlanRun): boolean {
  const { spec, metadata } = run;
  const owner = metadata.ownerReferences?.find(
    ({ kind, name }) => kind === 'Instance' && name === spec.instance,
  );
  if (spec.instance !== instance.metadata.name) return false;
  // A backup tool may point a restored run's owner reference at the restored Instance.
  const madeFor = hasStarted(run) ? undefined : metadata.annotations?.[Annotation.instanceUid];
  if (owner) return [owner.uid, madeFor ?? owner.uid].every((uid) => uid === instance.metadata.uid);
  // Only for a deletion does kplan create runs with no owner. Such a cleanup must never begin on a live Instance.
  const awaitsDeletion = metadata.labels?.[Label.cause] !== undefined && !hasStarted(run);
  return !awaitsDeletion || instance.metadata.deletionTimestamp !== undefined;
}

/** Whether a trigger with `preempt` created the run. */
export function isPreempting({ spec }: PlanRun): boolean {
  return spec.trigger?.preempt === true;
}

/** A repair goes first. The successor of an interrupted run keeps that run's place, before those that were queued behind it. */
function rankOf(run: PlanRun): number {
  if (isPreempting(run)) return 0;
  return run.metadata.annotations?.[Annotation.successorOf] ? 1 : 2;
}

function queuePosition({ status, metadata }: PlanRun): number {
  return Number(status?.queuedAs ?? metadata.resourceVersion);
}

function byArrival(a: PlanRun, b: PlanRun): number {
  return (
    compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp) ||
    queuePosition(a) - queuePosition(b)
  );
}

/** Returns the queued runs, in the order in which they will start. */
export function queueOf(instance: Instance, runs: PlanRun[]): PlanRun[] {
  const waits = (run: PlanRun): boolean =>
    belongsTo(instance, run) &&
    !isFinished(run.status?.state) &&
    ![instance.status?.activeRun, instance.status?.preemption?.pausedRun].includes(run.metadata.name);
  return runs.filter(waits).sort((a, b) => rankOf(a) - rankOf(b) || byArrival(a, b));
}

/** Runs that have not begun come first, since they will be the latest. */
export function newestFirst(runs: PlanRun[]): PlanRun[] {
  const began = ({ status }: PlanRun): string => status?.startedAt ?? status?.finishedAt ?? 'never';
  return runs.toSorted((a, b) => compareText(began(b), began(a)) || byArrival(b, a));
}

export function hasStarted(run: PlanRun): boolean {
  return (run.status?.state ?? 'PENDING') !== 'PENDING';
}

/** Names the run that takes an interrupted one's place. It is derived, so that a crash neither repeats nor loses that run. */
export function successorName(instance: Instance, { metadata, spec }: PlanRun): string {
  return runName(instance, spec.plan, `after/${metadata.uid}`);
}
