import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, type TestContext } from 'vitest';
import { isConflict, LeaseLostError } from '../../../../engine/kube/errors.ts';
import { ExecutorLease } from '../../../../engine/kube/lease.ts';
import { deleteObjects } from '../../../../engine/objects/removing/remove.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';
import { configMapRef, connect, failureOf, proxiedClient } from '../client.ts';

const isWrite = ({ method, path }) => method !== 'GET' && path.includes('/configmaps');
const timeoutOf = ({ query }) => Number.parseInt(query.get('timeout'));
const manager = { fieldManager: 'kplan/test/test' };

async function fenced(context: TestContext) {
  const { ns, proxy, cluster: plain } = await proxiedClient(context);
  const lease = await ExecutorLease.acquire(plain, { namespace: ns.name });
  const task = new AbortController();
  const records = plain.with({ signal: lease.lost, fence: lease });
  return { ns, proxy, lease, task, records, cluster: records.with({ signal: task.signal }) };
}

test.concurrent('a Lease that is lost after the hooks have run lets nothing out', async (context) => {
  const { ns, proxy, cluster: plain } = await proxiedClient(context);
  const lease = await ExecutorLease.acquire(plain, { namespace: ns.name });
  // The write needs a new connection, and the Lease goes during the handshake.
  const fresh = await connect(context, proxy);
  const beforeWrite = () => void setImmediate(() => void lease.release());
  const error = await failureOf(fresh.with({ fence: lease, beforeWrite }).create(configMap('x')));
  expect([error instanceof LeaseLostError, proxy.requests.filter(isWrite)]).toEqual([true, []]);
});

test.concurrent(
  'an abort does not cut off a write that was sent, and its end can be awaited',
  async (context) => {
    const { ns, proxy, task, records, cluster } = await fenced(context);
    proxy.intercept((seen) =>
      isWrite(seen) ? (task.abort(new Error('stopped')), { delay: 300 }) : undefined,
    );
    expect((await failureOf(cluster.create(configMap('x')))).message).toBe('stopped');
    await records.writesEnded(task.signal);
    expect(proxy.requests.filter(isWrite)).toMatchObject([{ status: 201, cutOff: false }]);
    expect(await ns.get('ConfigMap', 'x')).toBeDefined();
  },
);

test.concurrent('a delete waits for a create that got no answer', async (context) => {
  const { ns, proxy, cluster } = await fenced(context);
  // The sender sees a broken connection, while the request is still on its way.
  const stop = proxy.intercept(async (seen) => {
    if (!isWrite(seen)) return;
    stop();
    proxy.resetConnections();
    await sleep(3000);
  });
  await cluster.apply(configMap('x'), manager);
  await cluster.delete(configMapRef('x'));
  await eventually(() => expect(proxy.requests.find(isWrite)?.status).toBeDefined());
  expect(await ns.get('ConfigMap', 'x')).toBeUndefined();
});

test.concurrent('a Lease is left to lapse only while a write may still arrive', async (context) => {
  const [repeated, unknown] = await Promise.all([fenced(context), fenced(context)]);
  const stored = await repeated.cluster.create(configMap('x'));
  for (const { proxy } of [repeated, unknown]) proxy.inject('drop', isWrite);
  await repeated.cluster.replace({ ...stored, data: { a: 'b' } });
  await failureOf(unknown.cluster.create(configMap('x')));
  await Promise.all([repeated.lease.release(), unknown.lease.release()]);
  expect(await repeated.ns.list('Lease')).toEqual([]);
  const [{ spec }] = await unknown.ns.list('Lease');
  expect(timeoutOf(unknown.proxy.requests.find(isWrite)!)).toBeLessThan(spec.leaseDurationSeconds * 1000);
});

test.concurrent('a server that needs more time gets it, under a longer Lease', async (context) => {
  const { ns, proxy, cluster } = await fenced(context);
  const durations: number[] = [];
  proxy.intercept(async (seen) => {
    if (!isWrite(seen)) return undefined;
    durations.push((await ns.list('Lease'))[0].spec.leaseDurationSeconds);
    if (timeoutOf(seen) > 30_000) return undefined;
    await sleep(timeoutOf(seen));
    return { status: 504, reason: 'Timeout' };
  });
  await cluster.apply(configMap('x'), manager);
  expect(durations).toEqual([13, 40]);
});

test.concurrent.for([
  ['goes although it has changed', { labels: { other: 'x' } }, true],
  ['stays if it is now to be kept', { annotations: { 'kplan.dev/keep': 'true' } }, false],
  ["stays if it is now another's", { labels: { 'kplan.dev/instance': 'other' } }, false],
] as const)('an object that was read a while ago %s', async ([, metadata, goes], context) => {
  const { ns, cluster } = await proxiedClient(context);
  const read = await cluster.apply(configMap('x'), manager);
  await ns.patch('ConfigMap', 'x', { metadata });
  const refused = await deleteObjects(cluster, [read]).then(() => false, isConflict);
  expect([refused, !(await ns.get('ConfigMap', 'x'))]).toEqual([!goes, goes]);
});

test.concurrent(
  'an object that changes without a rest, or refuses changes, is deleted too',
  async (context) => {
    const { ns, proxy, cluster } = await proxiedClient(context);
    const objects = await Promise.all(
      ['busy', 'fixed'].map((name) => cluster.apply(configMap(name), manager)),
    );
    proxy.intercept(async (seen) => {
      if (seen.method === 'PATCH' && seen.path.endsWith('/fixed')) return { status: 403 };
      if (isWrite(seen) && seen.path.endsWith('/busy'))
        await ns.patch('ConfigMap', 'busy', { data: { count: String(proxy.requests.length) } });
      return undefined;
    });
    await deleteObjects(cluster, objects);
    expect([await ns.get('ConfigMap', 'busy'), await ns.get('ConfigMap', 'fixed')]).toEqual([
      undefined,
      undefined,
    ]);
  },
);
