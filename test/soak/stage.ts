// What every kind of soak needs: its namespaces beforehand, and the evidence afterwards.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestCluster } from '../cluster/cluster.ts';
import { readAuditLog, type Story, storyNameOf } from './checker/evidence.ts';
import { commandsOf } from './commands.ts';
import { gadgetsPath } from './custom-resources.ts';
import type { Executors } from './executors.ts';
import type { Network } from './network.ts';

export async function prepareNamespace({ asUser }: Network, namespace: string) {
  const account = { kind: 'ServiceAccount', name: 'kplan', namespace };
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' };
  const metadata = { name: account.name };
  await asUser((api) => api.post('/api/v1/namespaces', { metadata: { name: namespace } }));
  await asUser((api) => api.post(`/api/v1/namespaces/${namespace}/serviceaccounts`, { metadata }));
  const bindings = `/apis/${roleRef.apiGroup}/v1/namespaces/${namespace}/rolebindings`;
  await asUser((api) => api.post(bindings, { metadata, roleRef, subjects: [account] }));
}

/** All who ask within half a second share one request, which is sent after they have asked. */
export function sharedList({ asUser }: Network, path: string) {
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

/** Ends the executors, and adds to each story what happened in it. Commands ran in the `boxed` namespaces. */
export async function gatherEvidence(
  stories: Story[],
  from: { cluster: TestCluster; network: Network; executors: Executors; boxed: string[]; patience: number },
) {
  const { cluster, network, executors, boxed, patience } = from;
  await noteRemains(network, stories, patience);
  await executors.close();
  const output = executors.output();
  const commands = await Promise.all(boxed.map((namespace) => commandsOf(network, namespace)));
  const writes = [...(await readAuditLog(cluster.auditLog)), ...commands.flat()].sort((a, b) => a.at - b.at);
  const byName = new Map(stories.map((story) => [story.name, story]));
  for (const write of writes) byName.get(storyNameOf(write.name) ?? '')?.writes.push(write);
  const putOff = [...output.matchAll(/(\S+) is no longer needed, but was not pruned/g)].map(
    ([, name]) => name!,
  );
  for (const story of stories) story.pruningPutOff = putOff;
  return { stories, output, crashes: executors.crashes };
}
