// This module shows runs while they progress: as a live tree on a terminal, and as a line for each change elsewhere.
import { isFinished, type PlanRun } from '../../engine/api/kplan-objects.ts';
import { ChangeLog } from './run/change-log.ts';
import { isTerminal, type Line, paint, printLines, usesColour, widthOf } from './line.ts';
import { runTree } from './run/tree.ts';

/** A progress display shows runs as they change. */
export interface Progress {
  update(run: PlanRun): void;
  /** Prints lines that stay, above whatever is still changing. */
  note(lines: Line[]): void;
  /** Leaves the last state on the screen. */
  close(): void;
}

const MOST_STEPS_DRAWN_AT_ONCE = 30;

interface Followed {
  run: PlanRun;
  log: ChangeLog;
}

type Clock = () => number;

function every(milliseconds: number, action: () => void): NodeJS.Timeout {
  return setInterval(action, milliseconds).unref();
}

/** Drawing after every step would cost the square of the steps. So a large run is drawn only by the timer. */
function isDrawnAtOnce({ status }: PlanRun): boolean {
  const steps = (status?.phases ?? []).reduce((count, phase) => count + phase.steps.length, 0);
  return steps <= MOST_STEPS_DRAWN_AT_ONCE || isFinished(status?.state);
}

function plainProgress(stream: NodeJS.WriteStream, now: Clock, verbose: boolean): Progress {
  const runs = new Map<string, Followed>();
  const unfinished = (): Followed[] => [...runs.values()].filter(({ run }) => !isFinished(run.status?.state));
  const printAll = (): void => {
    for (const { run, log } of unfinished()) printLines(log.next(run, now()), stream);
  };
  const timer = every(250, printAll);
  return {
    update(run) {
      const log = runs.get(run.metadata.name)?.log ?? new ChangeLog(verbose);
      runs.set(run.metadata.name, { run, log });
      if (isDrawnAtOnce(run)) printLines(log.next(run, now()), stream);
    },
    note: (lines) => printLines(lines, stream),
    close() {
      clearInterval(timer);
      for (const { run, log } of unfinished()) printLines(log.last(run, now()), stream);
    },
  };
}

async function liveProgress(stream: NodeJS.WriteStream, now: Clock, verbose: boolean): Promise<Progress> {
  const { createLogUpdate } = await import('log-update');
  // A hidden cursor would stay hidden after SIGKILL.
  const screen = createLogUpdate(stream, { showCursor: true });
  const active = new Map<string, PlanRun>();
  const ended = new Set<string>();
  const draw = (): void => {
    if (active.size === 0) return;
    const height = Math.max(Math.floor(((stream.rows || 24) - 1) / active.size), 1);
    const frame = { now: now(), width: widthOf(stream), height, verbose, live: true };
    const lines = [...active.values()].flatMap((run) => runTree(run, frame));
    screen(lines.map((line) => paint(line, usesColour(stream))).join('\n'));
  };
  const note = (lines: Line[]): void => {
    screen.clear();
    printLines(lines, stream);
    draw();
  };
  const keep = (run: PlanRun): void => {
    active.delete(run.metadata.name);
    ended.add(run.metadata.name);
    note(runTree(run, { now: now(), width: widthOf(stream), verbose }));
  };
  const timer = every(500, draw);
  return {
    update(run) {
      if (ended.has(run.metadata.name)) return;
      if (isFinished(run.status?.state)) return keep(run);
      active.set(run.metadata.name, run);
      if (isDrawnAtOnce(run)) draw();
    },
    note,
    close() {
      clearInterval(timer);
      for (const run of active.values()) keep(run);
    },
  };
}

export async function openProgress(
  stream: NodeJS.WriteStream,
  now: Clock,
  { verbose = false } = {},
): Promise<Progress> {
  return isTerminal(stream) ? liveProgress(stream, now, verbose) : plainProgress(stream, now, verbose);
}
