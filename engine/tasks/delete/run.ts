// This module runs a Delete task. It also removes the objects of an Apply whose `when` is false.
import { labelValue } from '../../api/derived-name.ts';
import { type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { isForbidden } from '../../kube/errors.ts';
import { movesToChild } from '../../objects/applying/moves.ts';
import { surroundingsOf } from '../../objects/applying/surroundings.ts';
import {
  type RemovalDecision,
  decideRemovals,
  fullNameOf,
} from '../../objects/dependencies/removal-decision.ts';
import { isJob, type Yielded } from '../../objects/inventory.ts';
import { owns } from '../../objects/owner.ts';
import { awaitGone, deleteObjects, isInstance, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { getInServedVersion, readInServedVersion } from '../../objects/removing/served-version.ts';
import { placed } from '../../objects/stamp.ts';
import { hasFieldsToWithdraw, withdrawFields } from '../../objects/removing/withdraw.ts';
import type { DeleteTask } from '../../package/package.ts';
import { InputError } from '../../util/errors.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { findJobs } from '../jobs/job.ts';
import type { TaskContext, TaskKind, TaskResult } from '../task.ts';

export const deleteTask: TaskKind<DeleteTask> = {
  async run(task, context) {
    const rendered = renderResources(task.spec.resources, context);
    const targets = await targetsOf(rendered, context);
    return applyDecisions(
      await mapBounded(targets, PARALLEL_REQUESTS, (ref) => decideForDeleteTask(ref, context)),
      context,
    );
  },
};

export function renderResources(resources: string[], context: TaskContext): Yielded[] {
  return resources.flatMap(
    (template) =>
      context.run.instance.render?.(template, context.scope) ??
      context.package.templates
        .renderObjects(template, context.scope)
        .map((object) => ({ template, object })),
  );
}

/** Runs an Apply whose `when` is false: it removes those of the task's objects that no plan wants. */
export async function removeSwitchedOff(resources: string[], context: TaskContext): Promise<TaskResult> {
  const { cluster, owner, run } = context;
  const { instance } = run;
  const targets = (
    await Promise.all(resources.map((template) => switchedOffTargets(template, context)))
  ).flat();
  const surroundings = surroundingsOf(context.package, context.scope, () => true);
  const isWanted = (ref: ObjectRef): boolean => instance.isWanted(ref) || movesToChild(surroundings, ref);
  // Each run's Jobs have names of their own, so only their template says whether they are wanted.
  const unwanted = targets.filter((ref) => isJob(ref) || !isWanted(ref));
  const decisions = await decideRemovals(unwanted, {
    cluster,
    owner,
    entries: instance.inventory.entries(),
    wasMade: (entry) => instance.wasMade(entry),
  });
  // A feature is often switched off because the account lacks the right to use it, so a refused read is no error here.
  // Pruning reports the objects that are in the inventory.
  const wasRefused = (decision: RemovalDecision): boolean =>
    decision.is === 'unreadable' && isForbidden(decision.error) && !instance.wasMade(decision.ref);
  // An operator is deleted later, by pruning, which first waits for the objects whose finalizers it removes.
  const isTooEarly = (decision: RemovalDecision): boolean =>
    decision.is === 'deleted' && (decision.deleteAfter ?? []).some((each) => !isWanted(refOf(each)));
  const { message } = await applyDecisions(
    decisions.filter((decision) => !wasRefused(decision) && !isTooEarly(decision)),
    context,
  );
  const wanted = targets.length - unwanted.length;
  return { message: `its condition is false: ${message}${wanted > 0 ? `, ${wanted} still wanted` : ''}` };
}

async function switchedOffTargets(template: string, context: TaskContext): Promise<ObjectRef[]> {
  const { inventory } = context.run.instance;
  try {
    const rendered = renderResources([template], context).filter(
      ({ object }) => !isJob(object) || !context.run.instance.isTemplateWanted(template),
    );
    return await targetsOf(rendered, context);
  } catch (error) {
    // A switched-off feature may lack the values that its template needs.
    if (!(error instanceof InputError)) throw error;
    return inventory.entries().filter((entry) => entry.prunable && entry.template === template);
  }
}

async function targetsOf(rendered: Yielded[], context: TaskContext): Promise<ObjectRef[]> {
  const { cluster, owner } = context;
  const jobTemplates = new Set(
    rendered.filter(({ object }) => isJob(object)).map(({ template }) => template),
  );
  const jobs = [...jobTemplates].map((template) =>
    findJobs(`${Label.template}=${labelValue(template)}`, context),
  );
  const others = rendered
    .filter(({ object }) => !isJob(object))
    .map(
      async ({ object }) =>
        (await readInServedVersion(cluster, object, (served) => placed(served, cluster, owner.namespace))) ??
        [],
    );
  return (await Promise.all([...jobs, ...others])).flat().map(refOf);
}

/** A Delete task also deletes objects that are marked to be kept. It spares only those of other owners. */
async function decideForDeleteTask(
  ref: ObjectRef,
  { cluster, owner }: TaskContext,
): Promise<RemovalDecision> {
  const live = await getInServedVersion(cluster, ref);
  if (!live) return { ref, is: 'absent' };
  return { ref, live, is: owns(owner, live) ? 'deleted' : 'foreign' };
}

async function applyDecisions(decisions: RemovalDecision[], context: TaskContext): Promise<TaskResult> {
  const { cluster, owner, run } = context;
  for (const decision of decisions) {
    if (decision.is === 'unreadable') throw decision.error;
    if (decision.is === 'foreign')
      context.warn(`${nameOf(decision.ref)} is not this Instance's, so it was not deleted`);
    if (decision.is === 'controlled' && hasFieldsToWithdraw(decision.live, owner))
      await withdrawFields(cluster, decision.live, owner);
  }
  const toDelete = decisions.flatMap((decision) => (decision.is === 'deleted' ? decision.live : []));
  const gone = decisions
    .filter(({ is }) => is === 'absent' || is === 'deleted' || is === 'controlled')
    .map(({ ref }) => ref);
  const terminating = await deleteAndName(toDelete, context);
  for (const ref of gone) run.applied.remove(ref);
  for (const child of terminating.filter(isInstance))
    await run.instance.finishChildDeletion(refOf(child), context.signal);
  await awaitGone(cluster, terminating, (reason) => context.report(reason));
  run.instance.inventory.remove(gone);
  const kept = decisions.filter(({ is }) => is === 'kept' || is === 'needed').length;
  return { message: `${toDelete.length} deleted${kept > 0 ? `, ${kept} kept` : ''}` };
}

/** Returns the objects that are still terminating. If one deletion is refused, the others are still reported. */
async function deleteAndName(
  toDelete: KubeObject[],
  { cluster, owner, run }: TaskContext,
): Promise<KubeObject[]> {
  const lines: string[] = [];
  const results = await mapBounded(toDelete, PARALLEL_REQUESTS, async (object) => {
    try {
      const terminating = await deleteObjects(cluster, [object]);
      lines.push(`deleted ${fullNameOf(refOf(object), owner.namespace)}`);
      return { terminating };
    } catch (error) {
      return { terminating: [], error };
    }
  });
  await run.instance.noteRemovals(lines);
  const failed = results.find((result) => 'error' in result);
  if (failed) throw failed.error;
  return results.flatMap(({ terminating }) => terminating);
}
