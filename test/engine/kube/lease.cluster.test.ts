import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { isConflict, LeaseLostError } from '../../../engine/kube/errors.ts';
import { ExecutorLease, isLive, whenLapsed } from '../../../engine/kube/lease.ts';
import { eventually } from '../../support/eventually.ts';
import { connect, failureOf, proxiedClient } from './client.ts';

test.concurrent('a holder that is cut off gives up before another may take over', async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  const other = await connect(context, ns);
  const lease = await ExecutorLease.acquire(cluster, { namespace: ns.name });
  proxy.intercept(() => 'stall');
  await whenLapsed(other, lease);
  expect(() => lease.assertHeld()).toThrow(LeaseLostError);
  expect(await ns.get('Lease', lease.name)).toBeUndefined();
});

test.concurrent(
  'a holder outlasts its first term, through a lost reply, and release frees it',
  async (context) => {
    const { ns, proxy, cluster } = await proxiedClient(context);
    const other = await connect(context, ns);
    const options = { namespace: ns.name, name: 'leader' };
    const lease = await ExecutorLease.acquire(cluster, options);
    const lost = proxy.inject('lose-reply');
    const lapsed = whenLapsed(other, options).then(() => 'lapsed');
    expect(await Promise.race([lapsed, sleep(14_000, 'held')])).toBe('held');
    expect([lost(), lease.lost.aborted, isLive(other, await ns.get('Lease', 'leader'))]).toEqual([
      1,
      false,
      true,
    ]);
    expect(isConflict(await failureOf(ExecutorLease.acquire(other, options)))).toBe(true);
    await lease.release();
    expect(await lapsed).toBe('lapsed');
  },
);

test.concurrent('a deleted Lease is lost, and not made again', async (context) => {
  const { ns, cluster } = await proxiedClient(context);
  const lease = await ExecutorLease.acquire(cluster, { namespace: ns.name });
  await ns.remove('Lease', lease.name);
  await eventually(() => expect(lease.lost.reason?.message).toContain('it was deleted'));
  expect(await ns.list('Lease')).toEqual([]);
});

test.concurrent("a successor's Lease of the same name is neither renewed nor deleted", async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  const lease = await ExecutorLease.acquire(cluster, { namespace: ns.name, name: 'leader' });
  const mend = proxy.intercept(() => 'drop');
  await ns.remove('Lease', 'leader');
  const next = await ns.apply({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: 'leader' },
  });
  mend();
  await eventually(() => expect(lease.lost.reason?.message).toContain('it was taken over'));
  await lease.release();
  expect(await ns.get('Lease', 'leader')).toEqual(next);
});
