// Kills the controller after the drill's first write, after its second, and so on to the last.
// Many Instances share one kill: each is held at a write of its own until all have come that far.
import type { TestCluster } from '../cluster/cluster.ts';
import type { SeenRequest } from '../support/fault-proxy.ts';
import type { Story } from './checker/evidence.ts';
import { serveGadgets } from './custom-resources.ts';
import { diceFor } from './dice.ts';
import { Drill } from './users/drill.ts';
import { openExecutors } from './executors.ts';
import { openNetwork } from './network.ts';
import { gatherEvidence, prepareNamespace, sharedList } from './stage.ts';

const namespace = 'each-write';
const INSTANCES_A_KILL = 16;

/** The Instance `sN` is held after N writes. Events and Leases are not counted. */
function writerOf({ method, path, body }: SeenRequest) {
  if (method === 'GET' || /\/(events|leases)\b/.test(path)) return undefined;
  return Number((/\/s(\d+)\b/.exec(path) ?? /"name":"s(\d+)\b/.exec(body))?.[1]);
}

export async function killAtEachWrite(
  cluster: TestCluster,
  bin: string,
  { first, patience, deadline }: { first: number; patience: number; deadline: number },
) {
  const dice = diceFor(namespace);
  const network = await openNetwork(cluster, dice, () => {});
  network.calm();
  const executors = openExecutors(bin, network, dice, () => {});
  const instances = sharedList(network, '/apis/kplan.dev/v1/instances');
  const setting = { lane: { namespace }, asUser: network.asUser, instances, patience, withCommands: false };
  const stories: Story[] = [];
  const faults = { 'controller killed': 0, 'Instances held at a write': 0 };
  try {
    await serveGadgets(cluster.kubeconfig, network, dice);
    await prepareNamespace(network, namespace);
    let controller = executors.controller(namespace);

    /** `held` resolves with false if the drill ended with fewer writes. */
    function startDrill(writes: number) {
      const drill = new Drill(`s${writes}`, dice, setting);
      stories.push(drill.story);
      let [seen, release] = [0, () => {}];
      const reached = new Promise<boolean>((resolve) => {
        release = network.proxy.intercept((request) => {
          if (writerOf(request) !== writes || ++seen <= writes) return undefined;
          resolve(true);
          return 'stall';
        });
      });
      const ended = drill.live().then(() => false);
      return { held: Promise.race([reached, ended]), ended, release };
    }

    for (let next = first, more = true; more; next += INSTANCES_A_KILL) {
      const drills = Array.from({ length: INSTANCES_A_KILL }, (_, index) => startDrill(next + index));
      const held = (await Promise.all(drills.map((drill) => drill.held))).filter(Boolean).length;
      controller.kill('SIGKILL');
      await controller.done;
      for (const { release } of drills) release();
      controller = executors.controller(namespace);
      faults['controller killed'] += 1;
      faults['Instances held at a write'] += held;
      await Promise.all(drills.map(({ ended }) => ended));
      console.log(`Writes ${next} to ${next + INSTANCES_A_KILL - 1}: ${held} drills came that far`);
      more = held > 0 && Date.now() < deadline && !stories.some(({ stuck }) => stuck);
    }
    const evidence = await gatherEvidence(stories, { cluster, network, executors, boxed: [], patience });
    return { ...evidence, faults, footprint: [] };
  } finally {
    await executors.close();
    network.close();
  }
}
