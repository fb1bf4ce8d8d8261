// This module decides when a PodDisruptionBudget is judged, because it cannot be healthy before its pods exist.
import { groupKind, type KubeObject, refOf } from '../../api/kube-object.ts';
import { type LabelSelector, selects } from '../../health/pods/label-selector.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import { isJob } from '../../objects/inventory.ts';
import { currentOf } from '../../objects/observing/observe.ts';
import { stamp } from '../../objects/stamp.ts';
import { reachableTasks } from '../../package/calls/call-graph.ts';
import { planOf } from '../../package/offline-scope.ts';
import { isUnknownAt, predictObjects } from '../../package/prediction/rendering.ts';
import { possibleTasks, predictTasks } from '../../package/prediction/tasks.ts';
import { appliedTemplates, chartAppliedBy } from '../definitions/queries.ts';
import type { TaskContext } from '../task.ts';

const POD_LABELS = ['spec', 'template', 'metadata', 'labels'];

export function isBudget(object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return groupKind(object) === 'PodDisruptionBudget.policy';
}

function covers(budget: KubeObject, workload: KubeObject): boolean {
  const pod = groupKind(workload) === 'Pod' ? workload : podTemplateOf(workload);
  const { selector } = (budget.spec ?? {}) as { selector?: LabelSelector };
  return pod !== undefined && !isJob(workload) && selects(selector, pod.metadata?.labels);
}

/** Returns the objects of each template that is still to be applied. An item is undefined if its pods are unknown. */
function predictAhead({ package: pkg, scope, owner, run }: TaskContext): (KubeObject[] | undefined)[] {
  const upcoming = new Set(run.upcomingTasks());
  // Outputs can change before a later step begins, so the prediction treats them as unknown.
  const { item: _item, ...outer } = { ...scope, outputs: {} };
  const tasks = [...predictTasks(pkg, planOf(pkg, scope.run.plan), outer, { cautious: true })];
  // In a called plan, the tasks of its callers are still to come too.
  const own = new Set(reachableTasks(pkg.operator, scope.run.plan));
  if ([...upcoming].some((task) => !own.has(task)))
    tasks.push(...[...possibleTasks(pkg, outer)].filter(({ task }) => !own.has(task)));
  return tasks.flatMap(({ task, scope: at, switchedOff }) => {
    if (switchedOff || !upcoming.has(task)) return [];
    if (chartAppliedBy(task)) return [undefined];
    return appliedTemplates(task).map((template) => {
      const { objects, guessed, error } = predictObjects(pkg, template, at);
      if (error || guessed || objects.some((each) => isUnknownAt(each, POD_LABELS))) return undefined;
      return objects.map(({ object }) =>
        stamp({ ...object, metadata: { namespace: owner.namespace, ...object.metadata } }, owner),
      );
    });
  });
}

/**
 * Returns the objects to judge after `applied` were written. A PodDisruptionBudget is judged together with the workload
 * that it selects. So a budget is left out if its workload comes later, and an earlier budget is added if its workload
 * was just applied.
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
  const ahead = predictAhead(context);
  const awaitsWorkload = (budget: KubeObject): boolean =>
    ahead.some((upcoming) =>
      upcoming
        ? upcoming.some((each) => covers(budget, each) && !run.applied.has(refOf(each)))
        : !applied.some((each) => covers(budget, each)),
    );
  return objects.filter((object) => !isBudget(object) || !awaitsWorkload(object));
}
