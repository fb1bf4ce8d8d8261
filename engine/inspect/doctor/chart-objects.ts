// This module finds the objects of a task's chart, so that `doctor` can check the rights that they need.
import type { KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import { releaseIdOf } from '../../package/chart-tasks/releases.ts';
import type { Package } from '../../package/package.ts';
import type { TaskChart } from '../../tasks/definitions/definition.ts';
import { missingCrds } from '../../tasks/helm/crds.ts';
import { renderOffline } from '../../tasks/helm/offline.ts';
import { storedRendering } from '../../tasks/helm/release.ts';
import type { Scope } from '../../template/scope.ts';

/** Returns the objects, the hooks and the CRDs that are missing. An installed release is taken as it is stored. */
export async function chartObjects(
  pkg: Package,
  chart: TaskChart,
  scope: Scope,
  cluster: Cluster | undefined,
): Promise<KubeObject[]> {
  const reading =
    cluster && storedRendering(releaseIdOf(pkg, chart, scope), { cluster, owner: scope.instance });
  const stored = await reading?.catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
  });
  // What `lookup` reads is not asked for here, because a refusal would hide all the other needs.
  const { crds, objects, hooks } =
    stored ??
    (await renderOffline(
      pkg,
      chart,
      { ...scope, previous: null },
      { kubernetesVersion: await cluster?.version() },
    ));
  const missing = cluster
    ? await missingCrds(crds, cluster, scope.instance.namespace)
    : crds.map(({ object }) => object);
  return [...missing, ...[...objects, ...hooks].map(({ object }) => structuredClone(object))];
}
