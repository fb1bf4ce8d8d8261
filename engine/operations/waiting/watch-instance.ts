// Watches one Instance and its runs, for a command.
import { type InstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import type { InstanceListener } from '../../executor/executor.ts';
import { withRunsQuery } from '../../records/runs.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ApiError } from '../../kube/errors.ts';
import type { Informer } from '../../kube/watch/informer.ts';

/** The watches keep trying after `onError`. Returns a function that stops them. */
export function watchOneInstance(
  cluster: Cluster,
  which: InstanceName,
  listener: InstanceListener,
  onError: (error: unknown) => void,
): () => void {
  const { name, ...kind } = instanceRef(which);
  const held = new Set<Informer<Instance> | Informer<PlanRun>>();
  let ended = false;

  const instances = cluster.informer<Instance>({ ...kind, fieldSelector: `metadata.name=${name}` });
  held.add(instances);
  instances.subscribe((instance, change) => listener.instance(change === 'DELETED' ? undefined : instance));
  instances.ready.then(() => ended || listener.instance(instances.get(name, kind.namespace)), onError);

  const tell = (run: PlanRun, deleted: boolean): void => {
    if (!ended && run.spec.instance === name) listener.run(run, deleted);
  };
  withRunsQuery(which, async (query) => {
    if (ended) return;
    const runs = cluster.informer<PlanRun>(query);
    held.add(runs);
    runs.subscribe((run, change) => tell(run, change === 'DELETED'));
    await runs.ready.catch((error: unknown) => {
      if (error instanceof ApiError && error.status === 400 && held.delete(runs)) runs.release();
      throw error;
    });
    for (const run of runs.list()) tell(run, false);
  }).catch(onError);

  return () => {
    ended = true;
    for (const informer of held) informer.release();
    held.clear();
  };
}
