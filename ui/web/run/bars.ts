// This module works out the rows and the axis of a run's timeline. It is pure.
import type { JobView, RunNode } from '../../api/run-view.ts';
import { jobLook, type Look, runLook } from '../parts/looks.ts';
import type { Timed } from '../parts/time-text.ts';

/** One row of the timeline. It has no `startedAt` if its work has not run. */
export interface Bar extends Timed {
  key: string;
  name: string;
  depth: number;
  look: Look;
}

const TICK_STEPS = [
  0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200,
];
const DAY = 86_400_000;
const MOST_TICKS = 5;

export function barsOf(nodes: RunNode[], jobs: JobView[], depth = 0): Bar[] {
  return nodes.flatMap((node): Bar[] => {
    const { id, type, name, state, startedAt, finishedAt, children } = node;
    const [only] = children;
    // A step's only task took as long as the step.
    const inner = children.length === 1 && only?.type === 'task' ? only : node;
    const times = state === 'SKIPPED' ? {} : { startedAt, finishedAt };
    const jobBars = jobs
      .filter(({ uid }) => inner.jobs.includes(uid))
      .map((job) => ({
        ...job,
        key: job.uid,
        name: `Job ${job.name}`,
        depth: depth + 1,
        look: jobLook(job),
      }));
    return [
      { key: id, name: type === 'plan' ? `plan ${name}` : name, depth, look: runLook(state), ...times },
      ...jobBars,
      ...barsOf(inner.children, jobs, depth + 1),
    ];
  });
}

/** Returns where a bar begins and how long it is, as parts of the axis from `start` to `end`. */
export function placeOf(
  { startedAt, finishedAt }: Timed,
  start: number,
  end: number,
): [from: number, length: number] {
  const partAt = (time: string | undefined): number =>
    Math.min(Math.max(((time ? Date.parse(time) : end) - start) / Math.max(end - start, 1), 0), 1);
  return [partAt(startedAt), Math.max(partAt(finishedAt) - partAt(startedAt), 0)];
}

/** Returns round times on an axis of this many milliseconds. */
export function ticksOf(total: number): number[] {
  const step =
    TICK_STEPS.map((seconds) => seconds * 1000).find((each) => total / each < MOST_TICKS) ??
    Math.ceil(total / DAY / MOST_TICKS) * DAY;
  return Array.from({ length: Math.max(Math.ceil(total / step), 1) }, (_, index) => index * step);
}
