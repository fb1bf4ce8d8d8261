import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, type TestContext } from 'vitest';
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';
import { configMapRef, failureOf, proxiedClient } from '../client.ts';

async function watching(context: TestContext, seconds = 60) {
  const client = await proxiedClient(context, { watchSeconds: { awaited: seconds, background: seconds } });
  const { ns, proxy, cluster } = client;
  const query = { apiVersion: 'v1', kind: 'ConfigMap', namespace: ns.name, labelSelector: 'seen' };
  const put = (name: string, value = '1') => ns.apply(configMap(name, { value }, { labels: { seen: 'y' } }));
  await put('stays');
  await put('goes');
  const informer = cluster.informer(query);
  await informer.ready;
  const changes: string[] = [];
  informer.subscribe((object, type) => changes.push(`${type} ${object.metadata.name}`));
  await eventually(() => expect(proxy.openWatches()).toHaveLength(1));
  const lists = () => proxy.requests.filter(({ watch }) => !watch).length;
  return { ...client, query, put, informer, changes, lists };
}

test.concurrent('after a 410, only the real differences are reported', async (context) => {
  const { ns, proxy, put, informer, changes } = await watching(context);
  proxy.breakWatches('stall');
  await ns.remove('ConfigMap', 'goes');
  await put('comes');
  proxy.breakWatches('expire');
  await eventually(() => expect(changes).toEqual(['DELETED goes', 'ADDED comes']));
  expect(informer.get('comes')?.metadata).not.toHaveProperty('managedFields');
});

test.concurrent('resets, 500s and 429s lose no event and cause no new list', async (context) => {
  const { proxy, put, changes, lists } = await watching(context);
  proxy.inject({ status: 500 }, undefined, 5);
  proxy.inject({ status: 429 });
  proxy.breakWatches('reset');
  await put('stays', '2');
  await eventually(() => expect(changes).toEqual(['MODIFIED stays']));
  expect(lists()).toBe(1);
});

test.concurrent('a watch that falls silent is replaced', async (context) => {
  const { proxy, put, changes } = await watching(context, 2);
  proxy.breakWatches('stall');
  await put('comes');
  await eventually(() => expect(changes).toEqual(['ADDED comes']));
  expect(proxy.requests.at(-1)!.query.get('allowWatchBookmarks')).toBe('true');
});

test.concurrent('a server that closes each watch at once is not hammered', async (context) => {
  const { proxy, put, changes } = await watching(context);
  const mend = proxy.intercept(() => ({ status: 200, body: '' }));
  proxy.breakWatches('end');
  await sleep(2000);
  expect(proxy.requests.length).toBeLessThan(12);
  mend();
  await put('comes');
  await eventually(() => expect(changes).toEqual(['ADDED comes']));
});

test.concurrent(
  'a watch is shared within an identity, never across, and ends when released',
  async (context) => {
    const { proxy, cluster, query, informer, lists } = await watching(context);
    expect(await cluster.until((view) => view.list(query))).toHaveLength(2);
    expect(lists()).toBe(1);
    expect(await failureOf(cluster.as('nobody').until((view) => view.list(query)))).toMatchObject({
      status: 403,
    });
    informer.release();
    await eventually(() => expect(proxy.openWatches()).toEqual([]));
    expect(cluster.watchCount).toBe(0);
  },
);

test.concurrent('until runs again only for what it read, and does not poll', async (context) => {
  const { proxy, cluster, put, changes } = await watching(context);
  let passes = 0;
  const waiting = cluster.until((view) => (passes++, view.get(configMapRef('awaited'), 'seen')));
  await put('other');
  await eventually(() => expect(changes).toEqual(['ADDED other']));
  await put('awaited');
  expect((await waiting).metadata.name).toBe('awaited');
  expect([passes, proxy.requests.length]).toEqual([2, 2]);
});

test.concurrent('a change during a pass is not missed', async (context) => {
  const { cluster, put, changes } = await watching(context);
  const found = await cluster.until(async (view) => {
    const object = await view.get(configMapRef('late'), 'seen');
    if (object) return object;
    await put('late');
    await eventually(() => expect(changes).toEqual(['ADDED late']));
    return undefined;
  });
  expect(found.metadata.name).toBe('late');
});

test.concurrent('with confirm, a stale copy proves nothing', async (context) => {
  const { proxy, cluster, put } = await watching(context);
  proxy.breakWatches('stall');
  await put('stays', '2');
  const signal = AbortSignal.timeout(1000);
  const isOld = async (view) =>
    (await view.get(configMapRef('stays'), 'seen')).data.value === '1' || undefined;
  expect(await cluster.until(isOld)).toBe(true);
  expect(await failureOf(cluster.with({ signal }).until(isOld, { confirm: true }))).toBe(signal.reason);
});

test.concurrent('with confirm, what already holds needs no watch', async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  await ns.apply(configMap('a'));
  await cluster.until((view) => view.get(configMapRef('a')), { confirm: true });
  expect([proxy.requests.length, cluster.watchCount]).toEqual([1, 0]);
});

test.concurrent(
  'a wait fails when its rights are withdrawn, and the informer recovers with them',
  async (context) => {
    const { proxy, cluster, put, informer } = await watching(context);
    const waiting = failureOf(cluster.until((view) => view.get(configMapRef('never'), 'seen')));
    const mend = proxy.intercept(() => ({ status: 403, message: 'no more' }));
    proxy.breakWatches('end');
    expect((await waiting).serverMessage).toBe('no more');
    await put('meanwhile');
    mend();
    await eventually(() => expect(informer.get('meanwhile')).toBeDefined());
  },
);

test.concurrent('a check that passes over a refused read does not spin', async (context) => {
  const { ns, proxy, cluster } = await proxiedClient(context);
  proxy.intercept(({ path }) => (path.endsWith('/events') ? { status: 403 } : undefined));
  let passes = 0;
  const waiting = cluster.until(async (view) => {
    passes++;
    await view.list({ apiVersion: 'v1', kind: 'Event', namespace: ns.name }).catch(() => []);
    return view.get(configMapRef('a'));
  });
  await eventually(() =>
    expect(proxy.requests.filter(({ status }) => status === 403).length).toBeGreaterThan(3),
  );
  await ns.apply(configMap('a'));
  await waiting;
  expect(passes).toBe(2);
});
