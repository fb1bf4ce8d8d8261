// Drives one run: asks the state machine which tasks should be active, starts and stops them, and records the outcome.
import { type FinalCheckStatus, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { advance } from '../plan/advance.ts';
import { endRun } from '../plan/conclude.ts';
import { checkEnded } from '../plan/events.ts';
import { TOP_FRAME } from '../plan/frame.ts';
import { scopeForMessage } from '../tasks/task.ts';
import { abortable, onAbort } from '../util/abort.ts';
import { LONGEST_TIMER } from '../util/duration.ts';
import { evaluatorOf } from './evaluator.ts';
import { executeTask, failureText } from './execute-task.ts';
import { runFinalCheck } from './final-check.ts';
import { stopUnderOlderCrds } from './older-crds.ts';
import type { RunContext } from './run-context.ts';

/** How long an executor that leaves a run waits for its last write of the status. */
const LAST_WRITE = 3000;

/** The final check that is in progress. */
interface FinalCheck {
  status: FinalCheckStatus;
  control: AbortController;
}

/**
 * Resolves with the finished run once that is stored. If `signal` aborts first, it rejects, and the run can be resumed.
 * `onChange` is called after each change. The status is edited in place afterwards.
 */
export async function driveRun(
  run: RunContext,
  signal: AbortSignal,
  onChange: (run: PlanRun) => void,
): Promise<PlanRun> {
  const { status, record } = run;
  const evaluator = evaluatorOf(run);
  /** What interrupts each task that is executing, by the task's key. */
  const executing = new Map<string, AbortController>();
  let check: FinalCheck | undefined;
  const stopListening = onAbort([signal], (reason) => run.leave(reason));
  const leave = (reason: unknown): void => {
    run.leave(reason);
    check?.control.abort(reason);
    for (const control of executing.values()) control.abort(new Error('the task was stopped'));
  };
  try {
    signal.throwIfAborted();
    run.applySpec();
    await stopUnderOlderCrds(run);
    run.instance.state.keepRoles(run.cluster);
    while (!isFinished(status.state)) {
      const woken = run.whenWoken();
      const next = advance(run.plan, status, run.cluster.now(), evaluator);
      if (status.state === 'COMPLETE') renderPlanMessage(run);
      if (isFinished(status.state)) break;
      record.touched();
      const toStart = next.tasks.filter(({ key }) => !executing.has(key));
      const toStop = next.tasks.filter((task) => task.status.stopping && executing.has(task.key));
      if (next.mustStore || next.tasks.some((task) => task.status.stopping)) record.progressed();
      for (const { key } of toStop) executing.get(key)?.abort(new Error('the task was stopped'));
      if (run.pause.isDue(next.tasks)) {
        check = switchFinalCheck(run, check, undefined);
        await run.pause.whileHeld();
        continue;
      }
      for (const task of toStart) {
        const control = new AbortController();
        executing.set(task.key, control);
        executeTask(run, task, control).then(
          () => {
            executing.delete(task.key);
            run.wake();
          },
          (error: unknown) => run.leave(error),
        );
      }
      check = switchFinalCheck(run, check, next.finalCheck);
      onChange(run.object);
      await sleep(run, woken, next.wakeAt);
    }
    await abortable(record.save(), [run.signal]);
    onChange(run.object);
    return run.object;
  } catch (error) {
    leave(error);
    await abortable(record.save(), [AbortSignal.timeout(LAST_WRITE)]).catch(() => {});
    throw error;
  } finally {
    stopListening();
    run.inventory.forgetPredicted();
    leave(new Error('the run has ended'));
  }
}

/** Waits until the run is woken or the deadline passes. */
async function sleep(run: RunContext, woken: Promise<void>, deadline: number | undefined): Promise<void> {
  const delay = deadline === undefined ? LONGEST_TIMER : deadline - run.cluster.now();
  const timer = setTimeout(() => run.wake(), Math.min(Math.max(delay, 1), LONGEST_TIMER));
  try {
    await abortable(woken, [run.signal]);
  } finally {
    clearTimeout(timer);
  }
}

/** Returns the final check that is in progress once `wanted` has replaced `current`. */
function switchFinalCheck(
  run: RunContext,
  current: FinalCheck | undefined,
  wanted: FinalCheckStatus | undefined,
): FinalCheck | undefined {
  if (current?.status === wanted) return current;
  current?.control.abort(new Error('the final check was stopped'));
  return wanted && startFinalCheck(run, wanted);
}

function startFinalCheck(run: RunContext, status: FinalCheckStatus): FinalCheck {
  const control = new AbortController();
  const ended = (failure?: string): void => {
    if (control.signal.aborted || run.signal.aborted) return;
    checkEnded(run.status, failure, run.cluster.now());
    run.wake();
  };
  runFinalCheck(run, status, control.signal).then(
    () => ended(),
    (error: unknown) => ended(run.safeMessage(failureText(error))),
  );
  return { status, control };
}

/** Gives a COMPLETE run its charts' notes and its plan's `message`. A message that cannot be rendered fails the run. */
function renderPlanMessage(run: RunContext): void {
  const { status, plan } = run;
  const { notes } = status;
  delete status.notes;
  if (plan.message === undefined && notes === undefined) return;
  const now = run.cluster.now();
  try {
    const text = run.package.templates.renderText(
      plan.message ?? '',
      scopeForMessage(run.scopeAt(TOP_FRAME)),
    );
    const own = run.secrets.redact(text).trimEnd().slice(0, 4096);
    endRun(status, 'COMPLETE', now, [notes, own].filter(Boolean).join('\n\n'));
  } catch (error) {
    endRun(status, 'FAILED', now, run.safeMessage(`the plan's message: ${failureText(error)}`));
  }
}
