// Undoes the completed steps of a plan that has stopped, the last one first.
import type { UndoStatus } from '../api/kplan-objects.ts';
import { tasksOfPlan } from '../package/outline.ts';
import { paired } from './advance-phase.ts';
import { advanceStep } from './advance-step.ts';
import type { Frame } from './frame.ts';
import { pendingSteps } from './initial-status.ts';
import { begin, end, type Halt, hasSucceeded, isRunning, type Pass, reflect } from './pass.ts';
import { finallyHasBegun, haltOf } from './stop.ts';
import { undoStepsOf } from './undo-entries.ts';

/** Returns the entries of the plan at `frame`, and of the plans that it has called. */
export function entriesUnder({ prefix }: Frame, { run }: Pass): UndoStatus[] {
  return (run.undo ?? []).filter(({ key }) => key.startsWith(prefix.key));
}

/**
 * Returns true once nothing is left to undo. The finally steps are told the outcome and act on it, so nothing is undone
 * after they have begun.
 */
export function advanceUndo(frame: Frame, pass: Pass): boolean {
  const { status, run } = pass;
  if (!status.stop || finallyHasBegun(status)) return true;
  const halt = run.stop?.includesUndo || run.stop?.includesFinally ? haltOf(run) : undefined;
  const entries = entriesUnder(frame, pass);
  // An undo step may call a plan, whose entries come later in the list and are its own to undo.
  const current = entries.findIndex(isRunning);
  for (const entry of entries.slice(0, current < 0 ? undefined : current + 1).reverse()) {
    if (entry.state === 'PENDING' && !halt) {
      if (!pass.mayStart) return false;
      begin(entry, pass.now);
      const { operator, planName } = pass.evaluator;
      entry.steps = pendingSteps(
        undoStepsOf(entry, pass.plan, operator),
        tasksOfPlan(operator, entry.plan ?? planName),
      );
      pass.mustStore = true;
    }
    if (isRunning(entry)) advanceEntry(entry, frame, halt, pass);
    if (isRunning(entry)) return false;
  }
  return true;
}

/** The steps of one undo build on each other, so the first that fails ends it. */
function advanceEntry(entry: UndoStatus, outer: Frame, halt: Halt | undefined, pass: Pass): void {
  const prefix = { key: `${entry.key}!`, path: `${entry.step}/`, positions: entry.items ?? '' };
  const frame: Frame = { ...outer, loops: [], inFinally: true, undo: entry, prefix };
  for (const step of paired(undoStepsOf(entry, pass.plan, pass.evaluator.operator), entry.steps)) {
    advanceStep({ ...step, group: 'undo', groupKey: 'undo' }, frame, halt, pass);
    const { state, message } = step.status;
    if (hasSucceeded(step.status)) continue;
    if (state === 'PENDING' && halt) return end(entry, 'CANCELLED', pass.now, halt.message);
    if (state === 'PENDING' || isRunning(step.status)) return reflect(entry, [step.status]);
    return end(entry, state, pass.now, message);
  }
  end(entry, 'COMPLETE', pass.now);
}
