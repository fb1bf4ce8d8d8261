// This module draws `plan history`: for each run, how it ended, what it changed and who asked for it.
import { changesOf, type ValueChange } from '../../../engine/api/explain/run-changes.ts';
import type { PlanRun, Requester } from '../../../engine/api/kplan-objects.ts';
import { requesterOfRun } from '../../../engine/api/explain/requester.ts';
import type { Json } from '../../../engine/util/json.ts';
import type { Line } from '../line.ts';
import { objectTable, runColumns } from '../listings.ts';
import { shortened } from '../table.ts';
import type { View } from './detail-level.ts';

const MOST_CHANGES = 3;
const VALUE_LENGTH = 40;

/** Each text says how kplan knows, because a user's name and a field manager's prove different things. */
const REQUESTERS: Record<Requester['via'], (name: string | undefined) => string> = {
  command: (name) => (name ? `${name} (kplan command)` : 'a kplan command'),
  spec: (name) => (name ? `${name} (field manager)` : 'another client'),
  parent: (name) => (name ? `Instance ${name} (parent)` : 'its parent'),
  source: () => 'a changed Secret or ConfigMap',
  drift: () => 'drift repair',
  trigger: (name) => `trigger ${name}`,
  renewal: (name) => `renewal of ${name}`,
  deletion: () => "the Instance's deletion",
  schedule: () => 'a schedule',
};

function askedBy(run: PlanRun): string {
  const requester = requesterOfRun(run);
  return requester ? REQUESTERS[requester.via](requester.name) : 'not recorded';
}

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
