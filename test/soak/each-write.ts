// Kills the controller after the drill's first write, after its second, and so on to the last.
// Many Instances share one kill: each is held at a write of its own until all have come that far.
// Each is then held and killed again at intervals, so that the first rounds already reach all parts of the drill.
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
const DRILLS_AT_ONCE = 12;
const WRITES_BETWEEN_KILLS = 24;

interface Running {
  number: number;
  ended: Promise<void>;
}

/** The number of the Instance that a write is for. Events and Leases are not counted. */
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

    /** Resolves with true once the drill has sent more than `writes` further writes, and false if it ends first. */
    function hold({ number, ended }: Running, writes: number, releases: (() => void)[]) {
      let seen = 0;
      const reached = new Promise<boolean>((resolve) => {
        const release = network.proxy.intercept((request) => {
          if (writerOf(request) !== number || ++seen <= writes) return undefined;
          resolve(true);
          return 'stall';
        });
        releases.push(release);
      });
      return Promise.race([reached, ended.then(() => false)]);
    }

    /** Returns how many drills were held. The Leases are deleted, which only saves waiting for them to expire. */
    async function killAfter(drills: Running[], writesOf: (drill: Running) => number) {
      const releases: (() => void)[] = [];
      const holds = drills.map((drill) => hold(drill, writesOf(drill), releases));
      const controller = executors.controller(namespace);
      const held = (await Promise.all(holds)).filter(Boolean).length;
      controller.kill('SIGKILL');
      await controller.done;
      for (const release of releases) release();
      await network.asUser((api) =>
        api.delete(`/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`),
      );
      faults['controller killed'] += 1;
      faults['Instances held at a write'] += held;
      return held;
    }

    for (let next = first, more = true; more; next += DRILLS_AT_ONCE) {
      const drills = Array.from({ length: DRILLS_AT_ONCE }, (_, index) => {
        const drill = new Drill(`s${next + index}`, dice, setting);
        stories.push(drill.story);
        return { number: next + index, ended: drill.live() };
      });
      const held = await killAfter(drills, ({ number }) => number);
      while ((await killAfter(drills, () => WRITES_BETWEEN_KILLS)) > 0);
      console.log(`Writes ${next} to ${next + DRILLS_AT_ONCE - 1}: ${held} drills came that far`);
      more = held > 0 && Date.now() < deadline && !stories.some(({ stuck }) => stuck);
    }
    const evidence = await gatherEvidence(stories, { cluster, network, executors, boxed: [], patience });
    return { ...evidence, faults, footprint: [] };
  } finally {
    await executors.close();
    network.close();
  }
}
