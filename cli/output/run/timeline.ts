// This module draws where a run's time went.
import type { JobRecord, PlanRun, State } from '../../../engine/api/kplan-objects.ts';
import { stepsByPath } from '../../../engine/api/explain/run-cause.ts';
import { formatDuration } from '../../../engine/util/duration.ts';
import { type Line, styled, textOf } from '../line.ts';
import { outlineOf, type Part } from './outline.ts';
import { runHeading } from '../run-summary.ts';
import { durationOf, inState, markOf, type Timed } from '../states.ts';
import { jobsOf } from './step-details.ts';

interface Row extends Timed {
  depth: number;
  name: string;
  state: State;
}

const JOB_STATES = {
  Succeeded: 'COMPLETE',
  Failed: 'FAILED',
  Stopped: 'CANCELLED',
  Vanished: 'FAILED',
} as const;

function jobRow(job: JobRecord, depth: number): Row {
  return {
    ...job,
    depth,
    name: `Job ${job.name}`,
    state: job.result ? JOB_STATES[job.result] : 'IN_PROGRESS',
  };
}

function rowsOf(run: PlanRun, now: number): Row[] {
  const steps = new Map(stepsByPath(run));
  const stepRows = (step: Part, depth: number): Row[] => {
    const tasks = steps.get(step.path)?.tasks ?? [];
    const inner = [
      ...(tasks.length > 1 ? tasks : []).map((task) => ({ ...task, depth: depth + 1 })),
      ...jobsOf(run, step.path).map((job) => jobRow(job, depth + 1)),
      ...step.steps.flatMap((each) => stepRows(each, depth + 1)),
    ];
    return [{ ...step, depth }, ...inner];
  };
  return outlineOf(run, { now, verbose: true }).flatMap((part) => stepRows(part, 0));
}

/** A bar for each part of the run, on one axis from its start to its end. */
export function timeline(run: PlanRun, { now, width }: { now: number; width: number }): Line[] {
  const heading = runHeading(run, now);
  if (!run.status?.startedAt) return [heading, ['It has not started.']];
  const timeOf = (time?: string): number => (time ? Date.parse(time) : now);
  const start = timeOf(run.status.startedAt);
  const total = Math.max(timeOf(run.status.finishedAt) - start, 1);
  const rows = rowsOf(run, now).map((row) => ({ ...row, label: textOf(row.name) }));
  const columns = Math.min(width, 110);
  const longest = Math.max(0, ...rows.map((row) => row.depth * 2 + row.label.length));
  const labels = Math.max(Math.min(longest, Math.floor(columns / 2) - 2), 8);
  const track = Math.max(columns - labels - 14, 10);
  const cell = (time?: string): number =>
    Math.min(Math.max(((timeOf(time) - start) / total) * track, 0), track);

  const lines = rows.map((row): Line => {
    const depth = Math.min(row.depth, Math.floor(labels / 2) - 2);
    const room = labels - depth * 2;
    const label = row.label.length > room ? `…${row.label.slice(1 - room)}` : row.label.padEnd(room);
    const name = ['  '.repeat(depth), markOf(row.state), ` ${label} `];
    if (!row.startedAt || row.state === 'SKIPPED') return [...name, styled('dim', `│${' '.repeat(track)}│`)];
    const from = Math.min(Math.round(cell(row.startedAt)), track - 1);
    const to = Math.max(Math.round(cell(row.finishedAt ?? run.status?.finishedAt)), from + 1);
    const bar = [' '.repeat(from), inState(row.state, '█'.repeat(to - from)), ' '.repeat(track - to)];
    return [...name, styled('dim', '│'), ...bar, styled('dim', '│'), ` ${durationOf(row, now)}`];
  });
  const axis = `${' '.repeat(labels + 3)}0s${formatDuration(total).padStart(track)}`;
  return [heading, ...lines, [styled('dim', axis)]];
}
