import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { createNamespace } from '../support/namespace.ts';
import { startProcess } from '../support/process.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { clusterIn } from './cluster.ts';

// Each server counts its starts on its volume, and serves that file.
const servers = `
  {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, clusterIP: None}}
---
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: web}
  spec:
    serviceName: web
    replicas: 3
    podManagementPolicy: Parallel
    selector: {matchLabels: {app: web}}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {storageClassName: sized, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
    template:
      metadata: {labels: {app: web}}
      spec:
        terminationGracePeriodSeconds: 0
        tolerations: [{operator: Exists, effect: NoExecute}]
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
        containers:
          - name: web
            image: busybox:1.35
            command: [sh, -c, 'echo $HOSTNAME >> /data/index.html; httpd -f -p 8080 -h /data']
            volumeMounts: [{name: data, mountPath: /data}]
---
  apiVersion: v1
  kind: Service
  metadata: {name: first}
  spec: {selector: {statefulset.kubernetes.io/pod-name: web-0}, ports: [{port: 8080}]}`;

function processesOf(cluster) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cgroup`, 'utf8').includes(basename(cluster.folder));
    } catch {
      return false;
    }
  });
}

function cgroupsOf(cluster) {
  const hierarchies = readdirSync('/sys/fs/cgroup', { withFileTypes: true }).filter((it) => it.isDirectory());
  return ['', ...hierarchies.map(({ name }) => name)]
    .flatMap((name) => readdirSync(`/sys/fs/cgroup/${name}`))
    .filter((name) => name.startsWith(basename(cluster.folder)));
}

test('three nodes can be cut off, frozen, killed, drained and restored, and leave nothing behind', async (context) => {
  await requireRealPods(context);
  const script = `import { startCluster } from './test/cluster/cluster.ts';
    console.log('up in', (await startCluster({ nodes: 3 })).folder);
    setInterval(() => {}, 1000);`;
  const owner = startProcess(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
  context.onTestFinished(() => owner.kill('SIGKILL'));
  const cluster = clusterIn((await owner.waitFor(/up in (.*)\n/, { timeout: 400_000 }))[1]!);
  const ns = await createNamespace({ kubeconfig: cluster.kubeconfig });
  await ns.apply(servers);

  const pod = (ordinal) => ns.get('Pod', `web-${ordinal}`);
  const addressOf = async (ordinal) => (await pod(ordinal)).status.podIP;
  const page = async (from, address) => {
    const signal = AbortSignal.timeout(2000);
    const socket = await from.connect(address, 8080, signal);
    signal.addEventListener('abort', () => socket.destroy(new Error('no answer')));
    socket.write('GET / HTTP/1.0\r\n\r\n');
    return (await text(socket)).split('\r\n\r\n')[1];
  };
  const serves = (from, ordinal, starts = 1) =>
    eventually(async () =>
      expect(await page(from, await addressOf(ordinal))).toBe(`web-${ordinal}\n`.repeat(starts)),
    );
  const isMarked = (node, status) =>
    eventually(async () => {
      const { conditions } = (await ns.get('Node', node.name)).status;
      expect(conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status }));
    });

  // Pods and Services are reached from every node, and by name from another node's pod.
  for (const ordinal of [0, 1, 2]) await serves(cluster.nodes[0], ordinal);
  const [a, b, c] = await Promise.all(
    [0, 1, 2].map(async (it) => cluster.nodeNamed((await pod(it)).spec.nodeName)),
  );
  const { clusterIP } = (await ns.get('Service', 'first')).spec;
  for (const node of [a, b, c])
    await eventually(async () => expect(await page(node, clusterIP)).toBe('web-0\n'));
  await eventually(async () => {
    const { output } = await ns.kubectl([
      'exec',
      'web-1',
      '--',
      'sh',
      '-c',
      'wget -qO- first:8080 web-2.web:8080',
    ]);
    expect(output).toBe('web-0\nweb-2\n');
  });

  await a.cutOff('peers');
  await expect(page(b, await addressOf(0))).rejects.toThrow('cannot connect');
  await expect(page(a, await addressOf(1))).rejects.toThrow('cannot connect');
  await serves(a, 0);
  await eventually(async () => expect((await ns.kubectl(['exec', 'web-0', '--', 'true'])).code).toBe(0));

  await a.cutOff('all');
  await expect(page(b, await addressOf(0))).rejects.toThrow('cannot connect');
  await expect(a.connect('10.96.0.1', 443, AbortSignal.timeout(2000))).rejects.toThrow('cannot connect');
  await serves(a, 0);

  // All three are lost at once, each in its own way, so that the grace period passes only once.
  await a.cutOff('api');
  await serves(b, 0);
  await Promise.all([b.freeze(), c.kill()]);
  await expect(page(a, await addressOf(1))).rejects.toThrow(/no answer|cannot connect/);
  await expect(page(a, await addressOf(2))).rejects.toThrow('cannot connect');
  for (const node of [a, b, c]) await isMarked(node, 'Unknown');
  await Promise.all([a, b, c].map((node) => node.restore()));
  await serves(a, 1);
  await serves(a, 2, 2);

  await b.killContainer((await pod(1)).status.containerStatuses[0].containerID);
  await serves(a, 1, 2);

  // A drained node's pod waits for it, because its volume is there.
  await a.drain();
  const volume = await ns.get('pv', (await ns.get('pvc', 'data-web-0')).spec.volumeName);
  expect(volume.spec.nodeAffinity.required.nodeSelectorTerms[0].matchExpressions[0].values).toEqual([a.name]);
  await eventually(async () => expect((await pod(0)).status.conditions[0].reason).toBe('Unschedulable'));
  await a.restore();
  await serves(b, 0, 2);
  const filled = await eventually(async () => {
    const { output } = await ns.kubectl(
      'exec web-0 -- dd if=/dev/zero of=/data/file bs=1M count=2'.split(' '),
    );
    expect(output).toContain('records in');
    return output;
  });
  expect(filled).toContain('No space left on device');

  await b.freeze();
  expect(processesOf(cluster).length).toBeGreaterThan(15);
  owner.kill('SIGKILL');
  await eventually(() => {
    expect([existsSync(cluster.folder), processesOf(cluster), cgroupsOf(cluster)]).toEqual([false, [], []]);
  });
});
