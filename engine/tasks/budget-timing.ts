import { type LabelSelector, selects } from '../health/label-selector.ts';
import { podTemplateOf } from '../health/pod-template.ts';
import { isJob } from '../objects/inventory.ts';
import { currentOf } from '../objects/observe.ts';
import { stamp } from '../objects/stamp.ts';
import type { Task } from '../package/package.ts';
import { InputError } from '../values/errors.ts';
import { groupKind, type KubeObject, refOf } from '../values/kube-object.ts';
import type { TaskContext } from './task.ts';

export function isBudget(object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return groupKind(object) === 'PodDisruptionBudget.policy';
}

function covers(budget: KubeObject, workload: KubeObject): boolean {
  const pod = groupKind(workload) === 'Pod' ? workload : podTemplateOf(workload);
  const { selector } = (budget.spec ?? {}) as { selector?: LabelSelector };
  return pod !== undefined && !isJob(workload) && selects(selector, pod.metadata?.labels);
}

/** Undefined if the task cannot be rendered yet, so that it might apply anything. */
function renderAhead(task: Task, context: TaskContext): KubeObject[] | undefined {
  if (task.kind !== 'Apply') return [];
  try {
    const { owner, scope } = context;
    return task.spec.resources
      .flatMap((name) => context.package.templates.renderObjects(name, scope))
      .map((object) =>
        stamp({ ...object, metadata: { namespace: owner.namespace, ...object.metadata } }, owner),
      );
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/**
 * The objects to judge now that `applied` are written. A PodDisruptionBudget is judged along with the
 * workload that it selects: later, if that is still to come, and now, if it came before.
 */
export async function objectsToJudge(applied: KubeObject[], context: TaskContext): Promise<KubeObject[]> {
  const { run, cluster } = context;
  const own = new Set(applied.map(({ metadata }) => metadata.uid));
  const hasWorkload = applied.some((object) => podTemplateOf(object) ?? groupKind(object) === 'Pod');
  const earlier = hasWorkload
    ? run.applied.all().filter(({ ref, uid }) => isBudget(ref) && !own.has(uid))
    : [];
  const fetched = await Promise.all(earlier.map((written) => currentOf(written, undefined, cluster)));
  const due = fetched.filter(
    (budget): budget is KubeObject => !!budget && applied.some((each) => covers(budget, each)),
  );
  const objects = [...applied, ...due];
  if (!objects.some(isBudget)) return objects;
  const ahead = run.upcomingTasks().map((task) => renderAhead(task, context));
  const awaitsWorkload = (budget: KubeObject): boolean =>
    ahead.some((upcoming) =>
      upcoming
        ? upcoming.some((each) => covers(budget, each) && !run.applied.has(refOf(each)))
        : !applied.some((each) => covers(budget, each)),
    );
  return objects.filter((object) => !isBudget(object) || !awaitsWorkload(object));
}
