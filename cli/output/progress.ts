import { isFinished, type PlanRun } from '../../engine/api/kplan-objects.ts';
import { ChangeLog } from './run/change-log.ts';
import { isTerminal, type Line, paint, printLines, usesColour, widthOf } from './line.ts';
import { runTree } from './run/tree.ts';

/** Shows runs as they go on. */
export interface Progress {
  update(run: PlanRun): void;
  /** Prints lines that stay, above whatever is still changing. */
  note(lines: Line[]): void;
  /** Leaves the last state on the screen. */
  close(): void;
}

type Clock = () => number;

function everySecond(action: () => void): NodeJS.Timeout {
  return setInterval(action, 1000).unref();
}

function plainProgress(stream: NodeJS.WriteStream, now: Clock): Progress {
  const runs = new Map<string, { run: PlanRun; log: ChangeLog }>();
  const timer = everySecond(() => {
    for (const { run, log } of runs.values()) {
      if (!isFinished(run.status?.state)) printLines(log.next(run, now()), stream);
    }
  });
  return {
    update(run) {
      const log = runs.get(run.metadata.name)?.log ?? new ChangeLog();
      runs.set(run.metadata.name, { run, log });
      printLines(log.next(run, now()), stream);
    },
    note: (lines) => printLines(lines, stream),
    close: () => clearInterval(timer),
  };
}

async function liveProgress(stream: NodeJS.WriteStream, now: Clock): Promise<Progress> {
  const { createLogUpdate } = await import('log-update');
  // A hidden cursor would stay hidden after SIGKILL.
  const screen = createLogUpdate(stream, { showCursor: true });
  const active = new Map<string, PlanRun>();
  const ended = new Set<string>();
  const draw = (): void => {
    if (active.size === 0) return;
    const height = Math.max(Math.floor(((stream.rows || 24) - 1) / active.size), 1);
    const frame = { now: now(), width: widthOf(stream), height };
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
    note(runTree(run, { now: now(), width: widthOf(stream) }));
  };
  const timer = everySecond(draw);
  return {
    update(run) {
      if (ended.has(run.metadata.name)) return;
      if (isFinished(run.status?.state)) return keep(run);
      active.set(run.metadata.name, run);
      draw();
    },
    note,
    close() {
      clearInterval(timer);
      for (const run of active.values()) keep(run);
    },
  };
}

/** A live tree on a terminal, and a line for each change anywhere else. */
export async function openProgress(stream: NodeJS.WriteStream, now: Clock): Promise<Progress> {
  return isTerminal(stream) ? liveProgress(stream, now) : plainProgress(stream, now);
}
