// One soak: users at work in several namespaces, under faults, until enough runs have ended.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestCluster } from '../cluster/cluster.ts';
import { startBox } from './commands.ts';
import { serveGadgets } from './custom-resources.ts';
import { diceFor } from './dice.ts';
import { Drill } from './users/drill.ts';
import { type Lane, openExecutors } from './executors.ts';
import { watchFootprint, withHeapProbe } from './footprint.ts';
import { openNetwork } from './network.ts';
import { gatherEvidence, prepareNamespace, sharedList } from './stage.ts';
import { User } from './users/user.ts';

export interface SoakOptions {
  seed: string;
  runs: number;
  /** Users at once for each controller. */
  width: number;
  patience: number;
  /** When to wind down, even with too few runs. */
  deadline: number;
}

export async function soak(cluster: TestCluster, bin: string, options: SoakOptions) {
  const { seed, runs, width, patience, deadline } = options;
  const faults: Record<string, number> = {};
  const count = (fault: string) => void (faults[fault] = (faults[fault] ?? 0) + 1);
  const dice = diceFor(seed, 'faults');
  const network = await openNetwork(cluster, diceFor(seed, 'network'), count);
  const executors = openExecutors(bin, network, diceFor(seed, 'executors'), count);
  const users: User[] = [];
  const ended = () => users.reduce((sum, user) => sum + user.runs.size, 0);
  const instances = sharedList(network, '/apis/kplan.dev/v1/instances');
  const withCommands = cluster.node === 'real';
  let over = false;
  const goesOn = () => {
    const struck = faults['API restart'] && faults['controller killed'] && faults['controller paused'];
    over ||=
      (ended() >= runs && Boolean(struck)) ||
      Date.now() > deadline ||
      executors.crashes.length > 0 ||
      users.some(({ story }) => story.stuck);
    return !over;
  };

  /** In each namespace that has a controller, the first user follows the drill. */
  async function serve(lane: Lane, position: number) {
    for (let drills = !lane.attend && position % width === 0; drills || goesOn(); drills = false) {
      const name = `s${users.length}`;
      const user = new (drills ? Drill : User)(name, diceFor(seed, name), {
        lane,
        asUser: network.asUser,
        instances,
        patience,
        withCommands,
      });
      users.push(user);
      await user.live();
    }
  }

  async function disturb() {
    for (let second = 1; goesOn(); second += 1) {
      if (second % 30 === 0) console.log(`${ended()} runs have ended`);
      if (ended() >= 20 + 300 * (faults['API restart'] ?? 0))
        await network.restartApiServer().then(() => count('API restart'));
      const how = dice.weighted({ reset: 3, expire: 3, end: 3, stall: 0.5 });
      network.proxy.breakWatches(how, () => {
        const struck = dice.chance(0.02);
        if (struck) count(`watch ${how}`);
        return struck;
      });
      await sleep(1000);
    }
    network.calm();
  }

  try {
    const controlled = ['steady', 'struck-a', 'struck-b'];
    const namespaces = [...controlled, 'cli'];
    const boxed = withCommands ? namespaces : [];
    await serveGadgets(cluster.kubeconfig, network, diceFor(seed, 'gadgets'));
    for (const namespace of namespaces) await prepareNamespace(network, namespace);
    await Promise.all(boxed.map((namespace) => startBox(network, namespace)));
    const footprintOf = watchFootprint(executors.controller('steady', withHeapProbe));
    void executors.harass('struck-a', 0, width, goesOn);
    void executors.harass('struck-b', 1, width, goesOn);
    const lanes = [
      ...controlled.flatMap((namespace) => Array<Lane>(width).fill({ namespace })),
      ...Array<Lane>(Math.ceil(width / 5)).fill(executors.cliLane('cli', goesOn)),
    ];
    const [footprint] = await Promise.all([disturb().then(footprintOf), ...lanes.map(serve)]);
    const stories = users.map(({ story }) => story);
    const evidence = await gatherEvidence(stories, { cluster, network, executors, boxed, patience });
    return { ...evidence, faults, footprint };
  } finally {
    over = true;
    await executors.close();
    network.close();
  }
}
