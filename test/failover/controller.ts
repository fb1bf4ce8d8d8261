// What the failover test does to kplan's controller.
import { isReady, type Stage } from './stage.ts';

const pods = '/api/v1/namespaces/kplan-system/pods';

/** The pod that holds the leader's Lease, unless it is on a lost node. */
export async function leaderOf({ api, controllers, lostAt }: Stage) {
  const { spec } = await api.get(
    '/apis/coordination.k8s.io/v1/namespaces/kplan-system/leases/kplan-controller',
  );
  const holder = spec.holderIdentity?.split('/')[0];
  return controllers().find((pod) => pod.metadata.name === holder && !lostAt.has(pod.spec.nodeName));
}

export function killController({ cluster }: Stage, { spec, status }) {
  return cluster.nodeNamed(spec.nodeName).killContainer(status.containerStatuses[0].containerID);
}

/** Each round begins as a fresh install does: a leader and a standby on two nodes, with no restart back-off. */
export function controllersAtRest(stage: Stage) {
  return stage.until('two ready controllers on two nodes', async () => {
    const all = stage.controllers().filter(({ metadata }) => !metadata.deletionTimestamp);
    const [first, second] = all.map(({ spec }) => spec.nodeName);
    const restarted = all.find(({ status }) => status.containerStatuses?.[0].restartCount > 1);
    const surplus = restarted ?? (first && first === second && all[1]);
    if (surplus) await stage.api.delete(`${pods}/${surplus.metadata.name}`);
    return !surplus && all.length === 2 && all.every(isReady) && leaderOf(stage);
  });
}
