// The rules of `undo`: only for a step that completed, in a run that did not, in reverse order and before finally.
import type { Story } from './evidence.ts';
import type { Run } from './runs.ts';
import { type Slot, titleOf, type Undoable } from './slots.ts';

const nameOf = ({ step, item }: Undoable) => `${step.name}${item && `[${item}]`}`;

function beganAt(run: Run, slots: Slot[]) {
  return Math.min(...slots.flatMap(run.appliesOf).map(({ at }) => at));
}

/** A Job counts until it has ended. */
function busyUntil(run: Run, slots: Slot[]) {
  const writes = slots.flatMap(run.appliesOf);
  return Math.max(
    ...writes.map((write) =>
      write.resource === 'jobs' && write.verb === 'create' ? run.jobEndedAt(write) : write.at,
    ),
  );
}

function* misplaced(run: Run, undoable: Undoable) {
  const { slots, undo, within } = undoable;
  const title = `the undo of ${nameOf(undoable)}`;
  const [began, ended] = [beganAt(run, undo), busyUntil(run, undo)];
  if (run.state === 'COMPLETE') yield `${title} ran, yet the run is COMPLETE`;
  for (const slot of slots)
    if (run.doneAt(slot) > began) yield `${title} ran, but ${titleOf(slot)} was not done`;
  if (busyUntil(run, within.at(-1)!.main) > began) yield `${title} began while its plan still went on`;
  for (const [depth, { main, last }] of within.entries()) {
    const lastBegan = beganAt(run, last);
    // A called plan that completed has run its finally steps by the time that its caller fails.
    const hadCompleted = depth > 0 && main.every((slot) => run.doneAt(slot) < lastBegan);
    if (ended > lastBegan && !hadCompleted) yield `${title} went on after finally had begun`;
  }
  // A calling step completes after the steps of its plan.
  const isEarlier = (other: Undoable) => {
    const before = other.within.length > within.length ? [...undoable.after, ...slots] : undoable.after;
    return other.slots.length > 0 && other.slots.every((slot) => before.includes(slot));
  };
  for (const other of run.undoables.filter(isEarlier))
    if (beganAt(run, other.undo) < ended) yield `${title} went on after that of ${nameOf(other)} had begun`;
}

/** Work that was done proves nothing, because the run may have been stopped before it saw that. */
function hasCompleted(run: Run, { step, item, slots }: Undoable) {
  const follows = ({ needs }: Slot) => slots.length > 0 && slots.every((slot) => needs.includes(slot));
  const isRecorded =
    item === '' && run.steps.some(({ name, state }) => name === step.name && state === 'COMPLETE');
  return isRecorded || beganAt(run, run.slots.filter(follows)) < Infinity;
}

/** A failure in finally undoes nothing, and a forced cancel or the loss of the Instance may stop the undoing. */
function mustUndo(run: Run, { within }: Undoable, { uninstalledAt = Infinity }: Story) {
  if (!['FAILED', 'CANCELLED'].includes(run.state ?? '') || run.endedAt > uninstalledAt) return false;
  if (run.records.some(({ planRun }) => planRun?.cancel === 'force')) return false;
  const stoppedEarly = run.records.some(({ planRun }) => planRun?.stoppedEarly);
  return stoppedEarly || within[0]!.main.some((slot) => run.doneAt(slot) > run.endedAt);
}

export function* wrongUndos(run: Run, story: Story) {
  for (const undoable of run.undoables) {
    if (beganAt(run, undoable.undo) < Infinity) yield* misplaced(run, undoable);
    if (!mustUndo(run, undoable, story) || !hasCompleted(run, undoable)) continue;
    // An undo step that fails ends its list.
    const due = undoable.undo.filter(({ needs }) => needs.every((slot) => run.doneAt(slot) < Infinity));
    for (const slot of due)
      if (run.appliesOf(slot).length === 0)
        yield `${nameOf(undoable)} completed, but ${titleOf(slot)} never ran`;
  }
}
