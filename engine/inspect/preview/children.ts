// This module previews what the child Instances would delete when a change rolls them out. It writes nothing.
import { assertInstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { nameOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { owns } from '../../objects/owner.ts';
import { prepareUpdate } from '../../operations/changes/change.ts';
import { dependsOnRun } from '../../operations/changes/child-charts.ts';
import { childName, childParameters } from '../../package/children.ts';
import type { PredictedTask } from '../../package/prediction/tasks.ts';
import type { TaskChild } from '../../tasks/definitions/definition.ts';
import { childInstanceOf } from '../../tasks/definitions/queries.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import type { ObjectChange } from './objects.ts';
import type { Removals, ResolvedChange } from './removals.ts';

type Shown = Omit<Removals, 'objects'> & { objects: ObjectChange<JsonObject>[] };

/** Undefined if there is no such child yet. Throws InputError if the change cannot be told before the run. */
async function changeOfChild(
  cluster: Cluster,
  { package: pkg, instance: { metadata } }: ResolvedChange,
  written: TaskChild,
  predicted: PredictedTask,
): Promise<ResolvedChange | undefined> {
  const { scope } = predicted;
  const child = pkg.children.get(written.package);
  if (!child || dependsOnRun(predicted, pkg)) throw new InputError('only the run knows its values');
  const name = childName(written, { package: pkg, scope });
  assertInstanceName(name);
  const live = await cluster.get<Instance>(instanceRef({ namespace: metadata.namespace, name }));
  if (!live || !owns(metadata, live)) return undefined;
  const parameters = childParameters(written, child, { package: pkg, scope });
  // The task writes the child's whole spec, so a value that it no longer gives goes back to the default.
  const reset = child.parameters
    .map((each) => each.name)
    .filter((each) => live.spec.parameters?.[each] !== undefined && !Object.hasOwn(parameters, each));
  const { clusterDomain } = scope.platform;
  const change = await prepareUpdate(cluster, name, { package: child, parameters, reset, clusterDomain });
  if (!change.resolved) throw new InputError('you may not read its Secrets');
  return { ...change, resolved: change.resolved };
}

export async function previewChildren(
  cluster: Cluster,
  parent: ResolvedChange,
  tasks: PredictedTask[],
  preview: (child: ResolvedChange) => Promise<Shown>,
): Promise<Shown> {
  const found: Shown = { objects: [], actions: [], staying: [] };
  for (const predicted of parent.before ? tasks : []) {
    const { task, certain } = predicted;
    const written = childInstanceOf(task);
    if (!written) continue;
    const perhaps = (description: string): number =>
      found.actions.push({ task: task.name, description, certain: false });
    try {
      const change = await changeOfChild(cluster, parent, written, predicted);
      if (!change) continue;
      const { objects, actions, staying } = await preview(change);
      if (certain) found.objects.push(...objects);
      else objects.forEach((object) => perhaps(`${object.action} ${nameOf(object)}`));
      found.actions.push(...actions.map((each) => ({ ...each, certain: certain && each.certain })));
      found.staying.push(...staying);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      perhaps(`delete objects of a child Instance, which cannot be shown: ${error.message}`);
    }
  }
  return found;
}
