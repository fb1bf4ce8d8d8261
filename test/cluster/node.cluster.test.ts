import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';

const claim = (name, storageClassName?) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: { name },
  spec: { storageClassName, accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const bigger = { spec: { resources: { requests: { storage: '2Gi' } } } };

test.concurrent('a pod reaches Services, other pods and the API server by name', async (context) => {
  await requireRealPods(context);
  const ns = await testNamespace(context);
  await ns.apply(`
    {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 8080}]}}
---
    {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {selector: {app: web}, clusterIP: None}}
---
    apiVersion: v1
    kind: Pod
    metadata: {name: web, labels: {app: web}}
    spec:
      hostname: first
      subdomain: peers
      terminationGracePeriodSeconds: 0
      containers:
        - {name: web, image: 'busybox:1.35', command: [sh, -c, 'echo hello > /tmp/index.html; httpd -f -p 8080 -h /tmp']}`);
  const script =
    'wget -qO- web:8080 && wget -qO- first.peers:8080 && nc -w 5 kubernetes.default 443 </dev/null && echo API';
  await eventually(async () => {
    expect((await ns.kubectl(['exec', 'web', '--', 'sh', '-c', script])).output).toBe('hello\nhello\nAPI\n');
  });
});

test.concurrent(
  'a volume of the class `sized` fills up, and has room again once it has grown',
  async (context) => {
    await requireRealPods(context);
    const ns = await testNamespace(context);
    await ns.apply(`
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec: {storageClassName: sized, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}
---
    apiVersion: v1
    kind: Pod
    metadata: {name: writer}
    spec:
      terminationGracePeriodSeconds: 0
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers:
        - {name: writer, image: 'busybox:1.35', command: [sleep, '9999'], volumeMounts: [{name: data, mountPath: /data}]}`);
    const write = () => ns.kubectl('exec writer -- dd if=/dev/zero of=/data/file bs=1M count=2'.split(' '));
    await eventually(async () => expect((await write()).output).toContain('No space left on device'));
    await ns.patch('pvc', 'data', { spec: { resources: { requests: { storage: '3M' } } } });
    await eventually(async () => expect((await ns.get('pvc', 'data')).status.capacity.storage).toBe('3M'));
    expect(await write()).toMatchObject({ code: 0 });
  },
);

test.concurrent('a claim grows if its class allows it, and its volume goes with it', async (context) => {
  const ns = await testNamespace(context);
  await ns.apply([claim('growing'), claim('stuck', 'fixed')]);
  await eventually(async () => {
    expect((await ns.list('pvc')).map(({ status }) => status.phase)).toEqual(['Bound', 'Bound']);
  });
  await expect(ns.patch('pvc', 'stuck', bigger)).rejects.toThrow('must support resize');
  const { spec } = await ns.patch('pvc', 'growing', bigger);
  await eventually(async () => expect((await ns.get('pvc', 'growing')).status.capacity.storage).toBe('2Gi'));
  await ns.remove('pvc', 'growing');
  await eventually(async () => expect(await ns.get('pv', spec.volumeName)).toBeUndefined());
});
