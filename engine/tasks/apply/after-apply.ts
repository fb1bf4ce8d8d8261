// This module handles what an Apply's writes mean for the Instance's other workloads.
import { keyOf, type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import { hostPortsOf } from '../../objects/applying/held-ports.ts';
import { hashedUses, hasSameData, isConfig } from '../../objects/config-hash.ts';
import { childOf } from '../../objects/fields/managed-fields.ts';
import type { Change } from '../../objects/write.ts';
import { runRoots } from '../../package/prediction/rendering.ts';
import { InputError } from '../../util/errors.ts';
import { sameJson } from '../../util/json.ts';
import { appliedTemplates, chartAppliedBy } from '../definitions/queries.ts';
import { type TaskContext, TaskFailure } from '../task.ts';
import { type Known, ownWorkloads, refreshConfigHash, sourceRef } from './refresh-config.ts';

/** This caches the keys by a run's values and then by template. Without it, each step would render all later steps. */
const renderedKeys = new WeakMap<object, Map<string, string[]>>();

function keysOf(template: string, { owner, scope, package: pkg }: TaskContext): string[] {
  const rendered = renderedKeys.get(scope.params) ?? new Map<string, string[]>();
  renderedKeys.set(scope.params, rendered);
  const keys =
    rendered.get(template) ??
    pkg.templates
      .renderObjects(template, scope)
      .map(refOf)
      .map((ref) => keyOf({ ...ref, namespace: ref.namespace || owner.namespace }));
  if (!rendered.has(template) && runRoots(pkg, template).length === 0) rendered.set(template, keys);
  return keys;
}

/** Returns the keys of the objects that the run's other tasks will apply, or undefined if they are not known yet. */
function upcomingKeys(context: TaskContext): Set<string> | undefined {
  try {
    const tasks = context.run.upcomingTasks();
    if (tasks.some(chartAppliedBy)) return undefined;
    const templates = tasks.flatMap(appliedTemplates);
    return new Set(templates.flatMap((template) => keysOf(template, context)));
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/**
 * Restarts the workloads whose configuration has just changed, so that later steps work with the new pods. It skips a
 * workload that a later task may apply or configure: that task or the final check restarts it, and only once. Returns
 * the workloads to wait for.
 */
export async function restartConfigUsers(changes: Change[], context: TaskContext): Promise<KubeObject[]> {
  const changed = changes.some(
    ({ before, after }) => before && isConfig(after) && !hasSameData(before, after),
  );
  const upcoming = changed && context.scope.item === undefined ? upcomingKeys(context) : undefined;
  if (!upcoming) return [];
  const known: Known = new Map(changes.map(({ after }) => [keyOf(refOf(after)), after]));
  const written = new Set(known.keys());
  const restarted: KubeObject[] = [];
  const workloads = await ownWorkloads(
    context,
    async (ref) =>
      !written.has(keyOf(ref)) && !upcoming.has(keyOf(ref)) && !(await context.run.instance.isUnwanted(ref)),
  );
  for (const workload of workloads) {
    const sources = hashedUses(workload).map((use) => keyOf(sourceRef(workload, use)));
    if (!sources.some((key) => written.has(key)) || sources.some((key) => upcoming.has(key))) continue;
    const result = await refreshConfigHash(workload, context, known);
    // Under OnDelete no pod restarts yet. Waiting could block, because only a later Roll may replace a broken pod.
    if (result && childOf(childOf(result.spec, 'updateStrategy'), 'type') !== 'OnDelete')
      restarted.push(result);
  }
  return restarted;
}

/**
 * Reports a new workload that needs a host port which an old, unwanted workload still holds. kplan does not delete the
 * old one first, because that would stop the service. The package's author must decide that.
 */
export async function nameHostPortHolders(changes: Change[], context: TaskContext): Promise<void> {
  const binding = changes.map(({ after }) => after).filter((each) => hostPortsOf(each).length > 0);
  if (binding.length === 0) return;
  const nodesOf = (workload: KubeObject): unknown[] =>
    ['nodeSelector', 'affinity'].map((field) => childOf(podTemplateOf(workload)?.spec, field));
  for (const old of await ownWorkloads(context, (ref) => context.run.instance.isUnwanted(ref))) {
    for (const workload of binding) {
      const port = hostPortsOf(workload).find((each) => hostPortsOf(old).includes(each));
      if (!port) continue;
      const message = `${nameOf(workload)} needs host port ${port}, which this Instance's ${nameOf(old)} holds until it is pruned. Remove that first with a Delete task`;
      const isOnSameNodes =
        [old, workload].every(({ kind }) => kind === 'DaemonSet') &&
        sameJson(nodesOf(old), nodesOf(workload));
      if (isOnSameNodes) throw new TaskFailure(message, { permanent: true });
      context.warn(message);
    }
  }
}
