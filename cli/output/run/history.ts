// This module draws `plan history`: for each run, how it ended, what it changed and who asked for it.
import { changesOf, type ValueChange } from '../../../engine/api/explain/run-changes.ts';
import type { PlanRun } from '../../../engine/api/kplan-objects.ts';
import { askedBy } from '../../../engine/api/explain/requester.ts';
import type { Json } from '../../../engine/util/json.ts';
import type { Line } from '../line.ts';
import { objectTable, runColumns } from '../listings.ts';
import { shortened } from '../table.ts';
import type { View } from './detail-level.ts';

const MOST_CHANGES = 3;
const VALUE_LENGTH = 40;

function changeText(run: PlanRun, older: PlanRun[], { verbose }: View): string {
  const { operatorVersion, parameters, args } = changesOf(run, older);
  const text = (value: Json | undefined = null): string => {
    if (value === null) return '(not set)';
    const isPlain = typeof value === 'string' && /^\S+$/.test(value);
    return shortened(isPlain ? value : JSON.stringify(value), verbose ? Infinity : VALUE_LENGTH);
  };
  const parameter = ({ name, secret, before, after }: ValueChange): string =>
    `${name}: ${secret ? 'changed (secret)' : `${text(before)} → ${text(after)}`}`;
  const values = [
    ...parameters.map(parameter),
    ...args.map(({ name, secret, after }) => `${name}=${secret ? '(secret)' : text(after)}`),
  ];
  const shown = verbose ? values : values.slice(0, MOST_CHANGES);
  const { before, after } = operatorVersion ?? {};
  const parts = [
    ...(after ? [before ? `${before} → ${after}` : `installed ${after}`] : []),
    ...shown,
    ...(values.length > shown.length ? [`and ${values.length - shown.length} more`] : []),
  ];
  return parts.join(', ') || '-';
}

function jobCount({ status }: PlanRun): string {
  const jobs = status?.jobs ?? [];
  return jobs.length === 0
    ? '-'
    : `${jobs.filter(({ result }) => result === 'Succeeded').length}/${jobs.length}`;
}

/** `all` has every run, newest first, since a run's change is found by comparing it with earlier ones. */
export function historyTable(all: PlanRun[], isWanted: (run: PlanRun) => boolean, view: View): Line[] {
  const { INSTANCE: _same, MESSAGE = () => '', ...columns } = runColumns;
  return objectTable<PlanRun>(
    {
      ...columns,
      JOBS: jobCount,
      'ASKED BY': askedBy,
      CHANGES: (run) => changeText(run, all.slice(all.indexOf(run) + 1), view),
      MESSAGE,
    },
    all.filter(isWanted),
    view.now,
  );
}
