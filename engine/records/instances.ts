// Lists Instances in a stable order.
import type { Instance } from '../api/kplan-objects.ts';
import { API_VERSION } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ListQuery } from '../kube/view.ts';
import { compareText } from '../util/compare.ts';

/** They are sorted by namespace, and then by name. */
export async function readInstances(
  cluster: Cluster,
  query: Omit<ListQuery, 'apiVersion' | 'kind'>,
): Promise<Instance[]> {
  const instances = await cluster.list<Instance>({ ...query, apiVersion: API_VERSION, kind: 'Instance' });
  return instances.sort(
    ({ metadata: a }, { metadata: b }) =>
      compareText(a.namespace, b.namespace) || compareText(a.name, b.name),
  );
}
