import type { Cluster } from '../kube/cluster.ts';
import { refOf, type KubeObject } from '../values/kube-object.ts';

export type Outcome = 'created' | 'configured' | 'unchanged';

export async function knowsSelectableFields(cluster: Cluster): Promise<boolean> {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(await cluster.version()) ?? [];
  return Number(major) > 1 || Number(minor) >= 31;
}

/** Applies one of kplan's own objects. */
export async function putInPlace(cluster: Cluster, object: KubeObject): Promise<Outcome> {
  const before = await cluster.get(refOf(object));
  const after = await cluster.apply(object, { fieldManager: 'kplan', force: true });
  if (!before) return 'created';
  const version = ({ metadata }: KubeObject): unknown => metadata.generation ?? metadata.resourceVersion;
  return version(before) === version(after) ? 'unchanged' : 'configured';
}

export async function whenEstablished(cluster: Cluster, definition: KubeObject): Promise<void> {
  type Definition = { status?: { conditions?: { type: string; status: string }[] } };
  await cluster.until(
    async (view) => {
      const conditions = (await view.get<Definition>(refOf(definition)))?.status?.conditions;
      return conditions?.find(({ type, status }) => type === 'Established' && status === 'True');
    },
    { confirm: true },
  );
}
