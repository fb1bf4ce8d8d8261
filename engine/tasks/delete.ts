import { isJob, type Yielded } from '../objects/inventory.ts';
import { isKept, owns } from '../objects/owner.ts';
import { awaitGone, deleteObjects, ifServed, isInstance, PARALLEL_REQUESTS } from '../objects/remove.ts';
import { placed } from '../objects/stamp.ts';
import type { DeleteTask } from '../package/package.ts';
import { labelValue } from '../values/derived-name.ts';
import { InputError } from '../values/errors.ts';
import { type KubeObject, nameOf, type ObjectRef, refOf } from '../values/kube-object.ts';
import { Label } from '../values/labels.ts';
import { mapBounded } from '../values/map-bounded.ts';
import { findJobs } from './job.ts';
import type { TaskContext, TaskKind, TaskResult } from './task.ts';

export const deleteTask: TaskKind<DeleteTask> = {
  async run(task, context) {
    const rendered = renderResources(task.spec.resources, context);
    return remove(await targetsOf(rendered, context), context, () => false);
  },
};

export function renderResources(resources: string[], context: TaskContext): Yielded[] {
  return resources.flatMap((template) =>
    context.package.templates.renderObjects(template, context.scope).map((object) => ({ template, object })),
  );
}

/** What an Apply does when its `when` is false. */
export async function removeSwitchedOff(resources: string[], context: TaskContext): Promise<TaskResult> {
  const { inventory } = context.run.instance;
  const targets: ObjectRef[] = [];
  for (const template of resources) {
    try {
      targets.push(...(await targetsOf(renderResources([template], context), context)));
    } catch (error) {
      // A switched-off feature may lack the values that its template needs.
      if (!(error instanceof InputError)) throw error;
      targets.push(...inventory.entries().filter((entry) => entry.prunable && entry.template === template));
    }
  }
  await inventory.add([], { templates: resources, prunable: context.run.prunable });
  const { message } = await remove(targets, context, isKept);
  return { message: `its condition is false: ${message}` };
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
    .map(async ({ object }) => (await ifServed(placed(object, cluster, owner.namespace))) ?? []);
  return (await Promise.all([...jobs, ...others])).flat().map(refOf);
}

async function remove(
  targets: ObjectRef[],
  context: TaskContext,
  spares: (object: KubeObject) => boolean,
): Promise<TaskResult> {
  const { cluster, owner, run } = context;
  const live = await mapBounded(targets, PARALLEL_REQUESTS, (ref) => ifServed(cluster.get(ref)));
  const existing = live.filter((object) => object !== undefined);
  for (const object of existing.filter((each) => !owns(owner, each))) {
    context.warn(`${nameOf(object)} is not this Instance's, so it was not deleted`);
  }
  const own = existing.filter((object) => owns(owner, object));
  const doomed = own.filter((object) => !spares(object));
  const gone = [...targets.filter((_ref, index) => !live[index]), ...doomed.map(refOf)];
  const leaving = await deleteObjects(cluster, doomed);
  for (const ref of gone) run.applied.remove(ref);
  for (const child of leaving.filter(isInstance))
    await run.instance.finishChildDeletion(refOf(child), context.signal);
  await awaitGone(cluster, leaving, (reason) => context.report(reason));
  run.instance.inventory.remove(gone);
  const kept = own.length - doomed.length;
  return { message: `${doomed.length} deleted${kept > 0 ? `, ${kept} kept` : ''}` };
}
