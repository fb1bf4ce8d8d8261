// The rules of a preempting run: it goes before the queue, and the run that it interrupts stands still and then goes on.
import type { Story } from './evidence.ts';
import type { Run } from './runs.ts';

const pausedBy = (run: Run, time: number) =>
  run.records.findLast(({ at, planRun }) => planRun?.state && at < time)?.planRun?.pausedBy;

function* overlaps(run: Run, other: Run) {
  const [from, to] = [run.applies[0]?.at ?? Infinity, run.endedAt];
  if (other.beganAt < from && from < other.endedAt && !pausedBy(other, from))
    yield `it began, but ${other.name} was not paused`;
  // A command that was sent goes on, and may be slow to log its start.
  for (const { at, name, resource } of other.applies)
    if (resource !== 'commands' && run.beganAt < at && at < to)
      yield `${other.name} wrote ${name} while it ran`;
}

/**
 * An executor's watch may lag, so it is only sure to know of the run once it has named it in a status.
 * If another run ends after that, the executor has not yet chosen the next.
 */
function* overtakers(run: Run, others: Run[]) {
  const mentions = [
    ...run.records.filter(({ planRun }) => planRun?.state),
    ...others.flatMap(({ records }) => records.filter(({ planRun }) => planRun?.pausedBy === run.name)),
  ];
  const knownAt = Math.min(...mentions.map(({ at }) => at));
  const ends = others.filter(({ inputs, endedAt }) => inputs && endedAt > knownAt);
  const freeAt = Math.min(...ends.map(({ endedAt }) => endedAt));
  for (const { name, beganAt } of others)
    if (freeAt < beganAt && beganAt < run.beganAt) yield `${name} went before it`;
}

export function* wrongPreemptions(run: Run, runs: Run[], { stuck }: Story) {
  if (!run.preempts) return;
  const others = runs.filter(({ preempts }) => !preempts);
  // A run that was deleted with its Instance never had a turn.
  if (run.inputs) yield* overtakers(run, others);
  for (const other of others) {
    if (run.applies.length > 0) yield* overlaps(run, other);
    if (!stuck || other.endedAt < Infinity || !other.inputs) continue;
    if (run.endedAt < Infinity && pausedBy(other, Infinity) === run.name) yield `${other.name} never went on`;
    if (run.endedAt === Infinity && !run.inputs) yield `it never interrupted ${other.name}`;
  }
}
