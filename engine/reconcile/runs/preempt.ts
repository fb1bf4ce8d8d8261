// Executes the runs of triggers with `preempt` in the middle of the active run, which is paused meanwhile.
//
// The paused run stays in memory, so that a command which is running can still deliver its result. After a crash the
// preempting run is resumed first, and then the paused run, each from its stored status.
import { isFinished, type PlanRun, type PlanRunStatus } from '../../api/kplan-objects.ts';
import { nextPreemptingRun, pausedFor } from '../../instance/preemption.ts';
import { StaleError } from '../../kube/stored-status.ts';
import { timestamp } from '../../plan/pass.ts';
import { notePending, writeIdle } from '../../records/runs.ts';
import { noteRepairedObjects } from '../../run/pause/outdated-outputs.ts';
import { acceptChanges, endPause, markPaused } from '../../run/pause/paused-status.ts';
import type { RunContext } from '../../run/run-context.ts';
import { sameJson } from '../../util/json.ts';
import type { ReconcileContext } from '../context.ts';

/** What the caller does for each preemption. */
export interface PreemptionHandlers {
  /** Executes the preempting run, and records its result. */
  execute(run: PlanRun): Promise<void>;
  /** The paused run is about to continue. */
  continued(): void;
}

/** Lets preempting runs interrupt `active`. Returns a function that ends this. */
export function allowPreemption(
  context: ReconcileContext,
  active: RunContext,
  handlers: PreemptionHandlers,
): () => Promise<void> {
  let serving: Promise<void> | undefined;
  const next = (): PlanRun | undefined => nextPreemptingRun(context.instance, context.pendingRuns());
  const serve = async (first: PlanRun): Promise<void> => {
    const message = `waiting for an atomic step of run ${active.object.metadata.name} to end`;
    // This is only a message, but it has to be stored before the run is read.
    const noted =
      active.pause.isInAtomicBlock && notePending(context.records, first, message).catch(() => {});
    await Promise.all([active.pause.hold(), noted]);
    context.heldRun = active;
    for (let wanted = next(); wanted; wanted = next()) {
      const run = await context.readRun(wanted.metadata.name);
      if (run) await handlers.execute(run);
      else context.deletedRuns.add(wanted.metadata.name);
    }
    if (active.status.pause) {
      handlers.continued();
      // The Instance must name the run as active again before that goes on.
      if (!context.store.gone) await context.save();
      endPause(active.status, context.records.now());
      active.record.progressed();
    }
    context.heldRun = undefined;
    active.pause.release();
  };
  const look = (): void => {
    const first = serving || active.signal.aborted ? undefined : next();
    if (!first) return;
    serving = serve(first)
      .catch((error: unknown) => {
        // If the active run ended while an atomic step was waited for, the reconcile finds the preempting run next.
        if (context.heldRun) active.leave(error);
        context.heldRun = undefined;
      })
      .finally(() => {
        serving = undefined;
        look();
      });
  };
  const unlisten = context.listen({ run: look, instance: look });
  look();
  return async () => {
    unlisten();
    // The paused run's executor may have to leave it, while the preempting run still has its last status to store.
    await serving;
  };
}

/** Edits the paused run's status and stores it. After a crash no executor drives that run, and it may be gone. */
async function editPausedRun(
  context: ReconcileContext,
  edit: (status: PlanRunStatus) => void,
): Promise<void> {
  const { heldRun, records, executor } = context;
  const name = context.status.preemption?.pausedRun;
  if (!name) return;
  if (heldRun) {
    edit(heldRun.status);
    executor.onRun(heldRun.object);
    return heldRun.record.save();
  }
  const paused = await context.readRun(name);
  const status = structuredClone(paused?.status);
  if (!paused || !status || isFinished(status.state)) return;
  edit(status);
  if (sameJson(status, paused.status)) return;
  if (!(await context.retryTransient(() => writeIdle(records, paused, status))))
    throw new StaleError(`PlanRun ${name} changed meanwhile`);
}

/** Pauses the run that `run` preempts, if there is one. Resolves once none of its tasks' writes can take effect. */
export async function pauseFor(context: ReconcileContext, run: PlanRun): Promise<void> {
  const { heldRun, records } = context;
  heldRun?.pause.interrupt();
  await Promise.all([
    editPausedRun(context, (status) => markPaused(status, run.metadata.name, pausedFor(run), records.now())),
    heldRun?.cluster.writesEnded(heldRun.signal),
  ]);
}

/** What the paused run has applied. A preempting run that starts keeps a copy current. */
export async function appliedByPausedRun(context: ReconcileContext): Promise<PlanRunStatus['applied']> {
  const name = context.status.preemption?.pausedRun;
  if (!name) return undefined;
  return structuredClone((context.heldRun ?? (await context.readRun(name)))?.status?.applied);
}

/** Stores in the paused run what the active run has changed. `run` is absent if its PlanRun was deleted. */
export function handBackToPausedRun(context: ReconcileContext, run: PlanRun | undefined): Promise<void> {
  const { preemption, activeRun: name = '', state } = context.status;
  const changes = { name, run, stateBefore: preemption?.state, stateAfter: state };
  return editPausedRun(context, (status) => {
    const now = context.records.now();
    acceptChanges(status, changes, now);
    noteRepairedObjects(status, run, timestamp(now));
  });
}
