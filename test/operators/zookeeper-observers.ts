// Two witnesses of a change: a client that keeps writing, and a watch on the servers' pods.
import { createInterface } from 'node:readline';
import { expect, type TestContext } from 'vitest';
import { zookeeper } from '../cluster/images/zookeeper.ts';
import { eventually } from '../support/eventually.ts';
import { testApi } from '../support/test-api.ts';
import { clientCommand, type Ensemble, instance, servers, tlsOptions } from './zookeeper-ensemble.ts';

/**
 * One session creates /written/0, /written/1 and so on, five a second, and logs each acknowledgement.
 * With `tls`, the pod is `tls-writer`, the znode is /tls-written, and the client mounts the Secret for clients.
 */
export async function startWriter({ ns, client, credentials }: Ensemble, { tls = false } = {}) {
  const [pod, parent, session] = ['writer', 'written', 'session'].map((name) => (tls ? `tls-${name}` : name));
  const commands = `echo create -e /${session}; echo create /${parent}
    for ((n = 0; ; n++)); do echo create /${parent}/$n; sleep 0.2; done`;
  const options = tls ? tlsOptions('/tls/ca.crt', '/tls/keystore.pem') : '';
  await ns.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: pod },
    spec: {
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 0,
      securityContext: { runAsNonRoot: true, runAsUser: 2000, seccompProfile: { type: 'RuntimeDefault' } },
      volumes: [
        { name: 'config', configMap: { name: `${instance}-config` } },
        { name: 'tls', secret: { secretName: `${instance}-client-tls`, optional: true } },
      ],
      containers: [
        {
          name: 'writer',
          image: zookeeper.name,
          command: ['bash', '-c', `{ ${commands}; } | ${clientCommand} -server ${instance}-client`],
          env: [{ name: 'JDK_JAVA_OPTIONS', value: options }],
          volumeMounts: [
            { name: 'config', mountPath: '/etc/kplan' },
            { name: 'tls', mountPath: '/tls' },
          ],
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
        },
      ],
    },
  });

  async function acknowledged() {
    const log: string = await testApi().get(`/api/v1/namespaces/${ns.name}/pods/${pod}/log?timestamps=true`);
    const lines = [...log.matchAll(/^(\S+) Created \/[\w-]+\/(\d+)$/gm)];
    return lines.map(([, time, name]) => ({ name, at: Date.parse(time) }));
  }
  async function afterAnotherWrite() {
    const since = Date.now();
    return eventually(async () => {
      const writes = await acknowledged();
      expect(writes.at(-1)?.at).toBeGreaterThan(since);
      return writes;
    });
  }
  await afterAnotherWrite();

  /** Checks that the writer's first session lives, and that these servers have all that was acknowledged. */
  return async function expectNothingLost(ordinals: number[]) {
    const writes = await afterAnotherWrite();
    for (const ordinal of ordinals) {
      const answer = await client(
        ordinal,
        [`sync /${parent}`, `ls /${parent}`, `stat /${session}`],
        tls ? await credentials() : undefined,
      );
      const stored = new Set(/^\[(.*)\]$/m.exec(answer)?.[1].split(', '));
      expect(writes.filter(({ name }) => !stored.has(name))).toEqual([]);
      expect(answer).toMatch(/^ephemeralOwner = 0x[1-9a-f]/m);
    }
    const pauses = writes.slice(1).map(({ at }, index) => at - writes[index].at);
    return { writes: writes.length, longestPause: Math.max(...pauses) };
  };
}

/** Notes the order in which server pods are deleted, and the most that were going or not yet ready at once. */
export async function watchServers(context: TestContext, { ns }: Ensemble) {
  // Without a version, a busy server that cannot bring its cache up to date in time ends the watch at once.
  const path = `/api/v1/namespaces/${ns.name}/pods?watch=true&resourceVersion=0&labelSelector=${encodeURIComponent(servers)}`;
  const input = await testApi().open('GET', path);
  context.onTestFinished(() => void input.destroy());
  const seen = { deleted: [] as number[], mostDown: 0 };
  const served = new Set();
  const down = new Set();
  createInterface({ input })
    .on('error', () => {})
    .on('line', (line) => {
      const { type, object } = JSON.parse(line);
      if (type === 'ERROR') throw new Error(`the watch of the servers failed: ${object.message}`);
      const { name, uid, deletionTimestamp } = object.metadata;
      if (object.status.containerStatuses?.[0].ready) served.add(uid);
      if (type === 'DELETED') seen.deleted.push(Number(name.split('-').at(-1)));
      if (type === 'DELETED' || (served.has(uid) && !deletionTimestamp)) down.delete(name);
      else down.add(name);
      seen.mostDown = Math.max(seen.mostDown, down.size);
    });
  return seen;
}
