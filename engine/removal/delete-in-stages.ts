// Deletes an Instance's objects in order, and waits until they are gone.
import type { Instance } from '../api/kplan-objects.ts';
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { awaitGone, deleteObjects, isInstance } from '../objects/removing/remove.ts';
import { derivedObjects } from './find/custom-objects.ts';
import type { Family } from './find/family.ts';
import { removalStages, type Staying } from './removal-plan.ts';

/** How a removal deals with child Instances, waiting and errors. */
export interface StageOptions {
  /** The Instance's namespace. It is not waited for, because it waits for the Instance. */
  home: string;
  /** Uninstalls child Instances, or waits until another executor has. */
  removeChildren(children: Instance[]): Promise<void>;
  report(message: string): void;
  /** Ends the waiting, but not the deleting. */
  stopWaiting?: AbortSignal;
  /** It throws to stop the removal, or returns to let it continue. */
  onError(error: unknown): void;
}

export async function deleteInStages(
  cluster: Cluster,
  family: Family,
  staying: Staying,
  { home, stopWaiting, ...options }: StageOptions,
): Promise<void> {
  const onError = (error: unknown): KubeObject[] => {
    options.onError(error);
    return [];
  };
  for (const stage of removalStages(family, staying, await derivedObjects(cluster, family, staying))) {
    await options.removeChildren(stage.filter(isInstance) as Instance[]);
    const leaving = await deleteObjects(cluster, stage, { forGood: true }).catch(onError);
    const awaited = leaving.filter((each) => groupKind(each) !== 'Namespace' || each.metadata.name !== home);
    await awaitGone(cluster.with({ signal: stopWaiting }), awaited, (text) => options.report(text)).catch(
      onError,
    );
  }
}
