// Copies what a run needs in order to clean up into its Instance, in case its PlanRun is deleted.
import { isActive, type PlanRunStatus, type Stop } from '../../api/kplan-objects.ts';
import { callsOf, type PlanStatus, stepsIn } from '../../api/run-steps.ts';
import type { Package } from '../../package/package.ts';
import { allSteps } from '../../plan/conclude.ts';
import type { JsonObject } from '../../util/json.ts';

type Progress = Pick<PlanRunStatus, 'state' | 'phases' | 'undo' | 'finally'>;

const readers = new WeakMap<Package, boolean>();

/** Whether anything in the package may read `steps`. A wrong yes only costs writes. */
export function mayReadSteps(pkg: Package): boolean {
  const reads = ([path, text]: [string, string]): boolean =>
    !/^(files|manifests)\//.test(path) && /\bsteps(\.\w|\.?\[|\))/.test(text);
  if (!readers.has(pkg)) readers.set(pkg, Object.entries(pkg.files).some(reads));
  return readers.get(pkg) === true;
}

/** The copy costs a write of the Instance for each step, so a run that has only finally steps goes without. */
export function needsProgress(status: PlanRunStatus, readsSteps: boolean): boolean {
  if (status.undo || (readsSteps && status.finally)) return true;
  return stepsIn(status).some(([path, step]) =>
    callsOf(path, step).some(([, call]) => call.finally && isActive(call.state)),
  );
}

/** Leaves out what changes while a task waits, and what belongs to the deleted run's Jobs and approvals. */
export function progressOf({ phases, undo, finally: last }: PlanRunStatus): JsonObject {
  const copy: Progress = structuredClone({ state: 'IN_PROGRESS', phases, undo, finally: last });
  const steps = allSteps(copy);
  const calls = steps.flatMap((step) => callsOf('', step).map(([, call]) => call));
  const tasks = steps.flatMap((step) => step.tasks);
  const groups = [copy, ...calls].flatMap((plan) => plan.phases ?? []);
  for (const node of [...groups, ...calls, ...steps, ...tasks, ...(copy.undo ?? [])])
    if (isActive(node.state)) delete node.message;
  for (const task of tasks) {
    // A command that has begun must still not be run twice.
    const command = task.progress?.command;
    for (const field of ['since', 'problem', 'log', 'approval', 'progress'])
      Reflect.deleteProperty(task, field);
    if (command) task.progress = { command };
  }
  return JSON.parse(JSON.stringify(copy)) as JsonObject;
}

/** Gives a new run the progress of the deleted one. Its phases stop at once, even atomic ones, because their Jobs are gone. */
export function takeOverProgress(status: PlanRunStatus, progress: JsonObject, stop: Stop): void {
  const halt = (plan: PlanStatus): void => {
    plan.stop = { ...(plan.stop ?? stop), force: true };
    for (const step of plan.phases?.flatMap(({ steps }) => steps) ?? [])
      for (const [, call] of callsOf('', step)) if (isActive(call.state)) halt(call);
  };
  Object.assign(status, structuredClone(progress));
  halt(status);
}
