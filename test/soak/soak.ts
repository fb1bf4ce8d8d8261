// One soak: users at work in several namespaces, under faults, until enough runs have ended.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestCluster } from '../cluster/cluster.ts';
import { readAuditLog, type Story, storyNameOf } from './checker/evidence.ts';
import { commandsOf, startBox } from './commands.ts';
import { gadgetsPath, serveGadgets } from './custom-resources.ts';
import { diceFor } from './dice.ts';
import { type Lane, openExecutors } from './executors.ts';
import { watchFootprint, withHeapProbe } from './footprint.ts';
import { type Network, openNetwork } from './network.ts';
import { User } from './user.ts';

export interface SoakOptions {
  seed: string;
  runs: number;
  /** Users at once for each controller. */
  width: number;
  patience: number;
  /** When to wind down, even with too few runs. */
  deadline: number;
}

async function prepareNamespace({ asUser }: Network, namespace: string) {
  const account = { kind: 'ServiceAccount', name: 'kplan', namespace };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' };
  const metadata = { name: account.name };
  await asUser((api) => api.post('/api/v1/namespaces', { metadata: { name: namespace } }));
  await asUser((api) => api.post(`/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata }));
  const bindings = `/apis/${roleRef.apiGroup}/v1/namespaces/${namespace}/rolebindings`;
  await asUser((api) => api.post(bindings, { metadata, roleRef, subjects: [account] }));
}

/** All who ask within half a second share one request, which is sent after they have asked. */
function sharedList({ asUser }: Network, path: string) {
  let next: ReturnType<typeof list> | undefined;
  async function list() {
    await sleep(500);
    next = undefined;
    return (await asUser((api) => api.get(path))).items;
  }
  return () => (next ??= list());
}

/** Notes what the uninstalls have left. Runs get `patience` to end. */
async function noteRemains({ asUser }: Network, stories: Story[], patience: number) {
  const list = async (path: string) =>
    (await asUser((api) => api.get(`${path}?labelSelector=kplan.dev/instance`))).items;
  const namesIn = (objects, { name }: Story) =>
    objects.map(({ metadata }) => metadata.name).filter((each) => storyNameOf(each) === name);
  const deadline = Date.now() + patience;
  do {
    await sleep(1000);
    const open = (await list('/apis/kplan.dev/v1/planruns')).filter(
      ({ status }) => status?.state === 'IN_PROGRESS',
    );
    for (const story of stories) story.leftRuns = story.stuck ? [] : namesIn(open, story);
  } while (stories.some(({ leftRuns }) => leftRuns.length > 0) && Date.now() < deadline);
  const lists = await Promise.all(
    ['/api/v1/configmaps', '/apis/batch/v1/jobs', '/apis/apps/v1/deployments', gadgetsPath].map(list),
  );
  const orphans = lists
    .flat()
    .filter(({ metadata }) => !metadata.ownerReferences && !metadata.deletionTimestamp);
  for (const story of stories) story.leftObjects = namesIn(orphans, story);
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

  async function serve(lane: Lane) {
    while (goesOn()) {
      const name = `s${users.length}`;
      const user = new User(name, diceFor(seed, name), {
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
    await noteRemains(network, stories, patience);
    await executors.close();
    const output = executors.output();
    const commands = await Promise.all(boxed.map((namespace) => commandsOf(network, namespace)));
    const writes = [...(await readAuditLog(cluster.auditLog)), ...commands.flat()].sort(
      (a, b) => a.at - b.at,
    );
    const byName = new Map(stories.map((story) => [story.name, story]));
    for (const write of writes) byName.get(storyNameOf(write.name) ?? '')?.writes.push(write);
    const putOff = [...output.matchAll(/(\S+) is no longer needed, but was not pruned/g)].map(
      ([, name]) => name!,
    );
    for (const story of stories) story.pruningPutOff = putOff;
    return { stories, faults, footprint, output, crashes: executors.crashes };
  } finally {
    over = true;
    await executors.close();
    network.close();
  }
}
