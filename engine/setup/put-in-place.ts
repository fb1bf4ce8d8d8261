// Applies kplan's own objects, and waits for them.
import { refOf, type KubeObject } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { assess } from '../objects/assess.ts';
import { reasonAbout } from '../objects/observe.ts';

export type Outcome = 'created' | 'configured' | 'unchanged';

/** What the server understands of the things that `init` would like to use. */
export interface Features {
  admissionPolicies: boolean;
  selectableFields: boolean;
}

export async function featuresOf(cluster: Cluster): Promise<Features> {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(await cluster.version()) ?? [];
  const isAtLeast = (wanted: number): boolean => Number(major) > 1 || Number(minor) >= wanted;
  return { admissionPolicies: isAtLeast(30), selectableFields: isAtLeast(31) };
}

/** Applies one of kplan's own objects. */
export async function putInPlace(cluster: Cluster, object: KubeObject): Promise<Outcome> {
  const before = await cluster.get(refOf(object));
  const after = await cluster.apply(object, { fieldManager: 'kplan', force: true });
  if (!before) return 'created';
  const version = ({ metadata }: KubeObject): unknown => metadata.generation ?? metadata.resourceVersion;
  return version(before) === version(after) ? 'unchanged' : 'configured';
}

/** Waits until the object is healthy, and meanwhile tells why it is not. */
export async function whenHealthy(
  cluster: Cluster,
  object: KubeObject,
  tell: (reason: string) => void,
): Promise<void> {
  await cluster.until(
    async (view) => {
      const live = await view.get(refOf(object));
      const verdict = live
        ? await assess(live, view)
        : ({ state: 'waiting', reason: 'it was deleted' } as const);
      if (verdict.state === 'healthy') return true;
      tell(reasonAbout(object, verdict));
      return undefined;
    },
    { confirm: true },
  );
}
