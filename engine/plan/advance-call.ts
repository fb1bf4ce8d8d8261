// Advances a plan that a step or a task has called.
import type { CallStatus } from '../api/kplan-objects.ts';
import { type Frame, positionsOf } from './frame.ts';
import { type Halt, hasSucceeded, isRunning, type Pass, planNamed } from './pass.ts';
import { stopRequested } from './stop.ts';
import { forgetUnneeded } from './undo-entries.ts';

/** A PlacedCall is a call together with its place in the run. */
export interface PlacedCall {
  status: CallStatus;
  key: string;
  path: string;
  /** The calling step's own timeout, if it has one. */
  timeout?: number;
}

export function advanceCall(call: PlacedCall, outer: Frame, halt: Halt | undefined, pass: Pass): void {
  const { status } = call;
  // A plan that has done its work completes, as a step does, unless its finally steps are stopped by force.
  if (halt && (halt.force || !status.phases?.every(hasSucceeded)))
    stopRequested(status, { reason: 'Cancelled', ...halt });
  const prefix = { key: `${call.key}>`, path: `${call.path}/`, positions: positionsOf(outer) };
  const frame: Frame = {
    loops: [],
    inFinally: false,
    calls: [...outer.calls, status],
    prefix,
    atomic: outer.atomic,
  };
  const inner: Pass = { ...pass, status };
  pass.advanceCalled(planNamed(pass.evaluator.operator, status.plan), call.timeout, frame, inner);
  pass.mustStore = inner.mustStore;
  if (isRunning(status)) return;
  pass.mustStore = true;
  // What finally and undo steps have done is never undone.
  if (outer.inFinally) forgetUnneeded(pass.run, prefix.key);
}

/** Whether the plan has failed, or will once its undo and finally steps have run. */
export function isFailingCall(call: CallStatus | undefined): boolean {
  return call?.state === 'FAILED' || call?.stop?.reason === 'Failed' || call?.stop?.reason === 'Timeout';
}
