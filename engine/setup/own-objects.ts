// Applies kplan's own objects, and waits until they are healthy.
import { refOf, type KubeObject } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { assess } from '../objects/observing/assess.ts';
import { reasonAbout } from '../objects/observing/observe.ts';

/** An ApplyResult says what applying an object did, in kubectl's words. */
export type ApplyResult = 'created' | 'configured' | 'unchanged';

/** Features says which of the optional Kubernetes features that `init` uses the server has. */
export interface Features {
  admissionPolicies: boolean;
  selectableFields: boolean;
}

export async function featuresOf(cluster: Cluster): Promise<Features> {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(await cluster.version()) ?? [];
  const isAtLeast = (wanted: number): boolean => Number(major) > 1 || Number(minor) >= wanted;
  return { admissionPolicies: isAtLeast(30), selectableFields: isAtLeast(31) };
}

export async function applyOwnObject(cluster: Cluster, object: KubeObject): Promise<ApplyResult> {
  const before = await cluster.get(refOf(object));
  const after = await cluster.apply(object, { fieldManager: 'kplan', force: true });
  if (!before) return 'created';
  const version = ({ metadata }: KubeObject): unknown => metadata.generation ?? metadata.resourceVersion;
  return version(before) === version(after) ? 'unchanged' : 'configured';
}

/** Waits until the object is healthy, and meanwhile reports why it is not. */
export async function whenHealthy(
  cluster: Cluster,
  object: KubeObject,
  report: (reason: string) => void,
): Promise<void> {
  await cluster.until(
    async (view) => {
      const live = await view.get(refOf(object));
      const verdict = live
        ? await assess(live, view)
        : ({ state: 'waiting', reason: 'it was deleted' } as const);
      if (verdict.state === 'healthy') return true;
      report(reasonAbout(object, verdict));
      return undefined;
    },
    { confirm: true },
  );
}
