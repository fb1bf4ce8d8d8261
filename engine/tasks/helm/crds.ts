// This module creates the CRDs of a chart's crds/ folder. As in Helm, they belong to no release: one that exists is left
// as it is, and none is ever deleted.
import { type KubeObject, refOf } from '../../api/kube-object.ts';
import type { ChartObject } from '../../helm/rendering.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isConflict, isForbidden } from '../../kube/errors.ts';
import { conditionOf } from '../../health/status/conditions.ts';
import { definedKind } from '../../objects/dependencies/dependencies.ts';
import { ifServed, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { placed } from '../../objects/stamp.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { TaskContext } from '../task.ts';

const CRD = 'CustomResourceDefinition';

/** An account that may not read CRDs can still see that an administrator has installed this one. */
async function isServed(crd: KubeObject, cluster: Cluster): Promise<boolean> {
  const [kind = '', ...group] = definedKind(crd).split('.');
  const [version] = (crd.spec as { versions?: { name: string }[] }).versions ?? [];
  return (await ifServed(cluster.resource(`${group.join('.')}/${version?.name}`, kind))) !== undefined;
}

/** Returns those that do not exist yet. */
export async function missingCrds(
  crds: ChartObject[],
  cluster: Cluster,
  namespace: string,
): Promise<KubeObject[]> {
  const missing = await mapBounded(crds, PARALLEL_REQUESTS, async ({ object: written }) => {
    const object = await placed(written, cluster, namespace);
    if (object.kind === CRD && (await isServed(object, cluster))) return [];
    const live = await cluster.get(refOf(object)).catch((error: unknown) => {
      // The attempt to create it gives the better message.
      if (!isForbidden(error)) throw error;
    });
    return live ? [] : [object];
  });
  return missing.flat();
}

/** Resolves once their kinds can be used. */
export async function createCrds(crds: ChartObject[], context: TaskContext): Promise<void> {
  const { cluster, owner } = context;
  const missing = await missingCrds(crds, cluster, owner.namespace);
  await mapBounded(missing, PARALLEL_REQUESTS, (object) =>
    cluster.create(object).catch((error: unknown) => {
      if (!isConflict(error)) throw error;
    }),
  );
  for (const crd of missing.filter(({ kind }) => kind === CRD)) {
    await cluster.until(async (view) => {
      const live = await view.get(refOf(crd));
      if (live && conditionOf(live, 'Established')) return true;
      context.report(`${CRD} ${crd.metadata.name}: not established yet`);
      return undefined;
    });
  }
}
