// Describes runs for a history: how each ended, what it changed and who asked for it. It is pure.
import { askedBy } from '../../../engine/api/explain/requester.ts';
import { causeOf } from '../../../engine/api/explain/run-cause.ts';
import { changesOf, type RunChanges, type ValueChange } from '../../../engine/api/explain/run-changes.ts';
import type { PlanRun } from '../../../engine/api/kplan-objects.ts';
import type { Json } from '../../../engine/util/json.ts';
import type { ChangeView, HistoryEntry, RunBrief } from '../../api/views.ts';

/** Writes a value as `-p` takes it. Null means that it is not set. */
export function textOf(value: Json | undefined): string | undefined {
  if (value === undefined || value === null) return undefined;
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function changeViews({
  operatorVersion,
  parameters,
  args = [],
}: Omit<RunChanges, 'args'> & Partial<RunChanges>): ChangeView[] {
  const view = (
    what: ChangeView['what'],
    { name, secret = false, before, after }: ValueChange,
  ): ChangeView =>
    secret ? { what, name, secret } : { what, name, secret, before: textOf(before), after: textOf(after) };
  return [
    ...(operatorVersion ? [view('version', { name: 'version', ...operatorVersion })] : []),
    ...parameters.map((each) => view('parameter', each)),
    ...args.map((each) => view('argument', each)),
  ];
}

export function briefOf({ metadata, spec, status }: PlanRun): RunBrief {
  return {
    name: metadata.name,
    plan: spec.plan,
    state: status?.state ?? 'PENDING',
    createdAt: metadata.creationTimestamp ?? '',
    startedAt: status?.startedAt,
    finishedAt: status?.finishedAt,
  };
}

/** `all` has the Instance's runs, newest first. */
export function entryOf(run: PlanRun, all: PlanRun[]): HistoryEntry {
  return {
    ...briefOf(run),
    askedBy: askedBy(run),
    changes: changeViews(changesOf(run, all.slice(all.indexOf(run) + 1))),
    message: causeOf(run)?.message ?? run.status?.message,
  };
}

export function historyOf(runs: PlanRun[]): HistoryEntry[] {
  return runs.map((run) => entryOf(run, runs));
}
