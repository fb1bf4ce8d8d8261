// Predicts the passive objects that a run is about to apply, by running the state machine on a copy of its status.
import type { PlanRunStatus } from '../api/kplan-objects.ts';
import { keyOf, refOf } from '../api/kube-object.ts';
import { Limits } from '../api/limits.ts';
import type { Yielded } from '../objects/inventory.ts';
import { arePassive } from '../objects/passive.ts';
import { placed, stamp } from '../objects/stamp.ts';
import { advance } from '../plan/advance.ts';
import { taskCompleted } from '../plan/events.ts';
import type { ActiveTask } from '../plan/pass.ts';
import { appliedBy, recoveryOf } from '../tasks/definitions/queries.ts';
import { evaluateCondition } from '../template/cel/evaluate.ts';
import { evaluatorOf } from './evaluator.ts';
import type { RunContext } from './run-context.ts';

/**
 * Returns the objects of `current`, and those of the replayable tasks that follow it or run beside it. The prediction
 * of a branch ends at its first task that may wait or has outputs, so nothing here is a guess.
 */
export async function predictApplies(
  run: RunContext,
  current: { key: string; objects: Yielded[] },
): Promise<Yielded[]> {
  const { applied, inputs, jobs, ...progress } = run.status;
  const status = structuredClone(progress);
  const evaluator = evaluatorOf(run, status);
  const now = run.cluster.now();
  const predicted = new Map<string, Yielded>();
  const asked = new Set<string>();
  for (let moved = true; moved && asked.size < Limits.objectsPerRun;) {
    moved = false;
    const { tasks } = advance(run.plan, status, now, evaluator);
    if (status.stop && !run.status.stop) break;
    for (const active of tasks.filter(({ key }) => !asked.has(key))) {
      asked.add(active.key);
      // A task that cannot be rendered will say so itself, if the run gets to it.
      const objects =
        active.key === current.key ? [] : await passiveObjectsOf(run, active, status).catch(() => undefined);
      if (!objects || predicted.size + objects.length > Limits.objectsPerRun) continue;
      for (const each of objects.filter((one) => !predicted.has(keyOf(refOf(one.object)))))
        predicted.set(keyOf(refOf(each.object)), each);
      taskCompleted(status, active, {}, now);
      moved = true;
    }
  }
  run.signal.throwIfAborted();
  for (const each of current.objects) predicted.set(keyOf(refOf(each.object)), each);
  return [...predicted.values()];
}

/** Undefined if the task is not replayable. */
async function passiveObjectsOf(
  run: RunContext,
  active: ActiveTask,
  status: PlanRunStatus,
): Promise<Yielded[] | undefined> {
  const { cluster, owner } = run;
  const { operator, templates } = run.package;
  const task = run.taskOf(active);
  if (active.status.stopping || recoveryOf(task) !== 'replayable') return undefined;
  const applies = appliedBy(task);
  const scope = run.scopeAt(active.frame, status);
  if (!applies || (applies.when !== undefined && !evaluateCondition(applies.when, scope))) return [];
  const objects: Yielded[] = [];
  for (const template of applies.templates) {
    for (const object of templates.renderObjects(template, scope))
      objects.push({ template, object: stamp(await placed(object, cluster, owner.namespace), owner) });
  }
  return (await arePassive(objects, operator.health, cluster)) ? objects : undefined;
}
