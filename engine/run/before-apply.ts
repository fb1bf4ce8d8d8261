// Stores what must be stored before a task applies objects: their inventory entries, and the run's progress.
import { keyOf, refOf } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Yielded } from '../objects/inventory.ts';
import { arePassive } from '../objects/passive.ts';
import { predictApplies } from './predict-applies.ts';
import type { RunContext } from './run-context.ts';

/** `key` is the task's. Returns the client to write the objects with, and the keys of those that probably exist. */
export async function beforeApply(
  run: RunContext,
  key: string,
  objects: Yielded[],
): Promise<{ cluster: Cluster; known: Set<string> }> {
  const { record, inventory } = run;
  if (!(await arePassive(objects, run.package.operator.health, run.cluster))) {
    const [known] = await Promise.all([inventory.add(objects), record.durable()]);
    return { cluster: run.cluster, known };
  }
  const contents = new Map(objects.map(({ object }) => [keyOf(refOf(object)), JSON.stringify(object)]));
  const [known] = await Promise.all([
    inventory.addWithPrediction(objects, () => predictApplies(run, { key, objects })),
    record.beforePassiveApply(key, contents),
  ]);
  return { cluster: run.passiveCluster, known };
}
