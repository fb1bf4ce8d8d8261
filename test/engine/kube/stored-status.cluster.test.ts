import { expect, test } from 'vitest';
import { StoredStatus } from '../../../engine/kube/stored-status.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { instance } from '../controller/tenant.ts';
import { failureOf, proxiedClient } from './client.ts';

test('a refused patch of the metadata does not block later writes of the status', async (context) => {
  const [{ ns, proxy, cluster }] = await Promise.all([proxiedClient(context), ensureInitialized()]);
  const status = { revision: 1 };
  const options = { stillOurs: () => true, onChange: () => {} };
  const store = new StoredStatus(cluster, await ns.apply(instance()), status, options);
  proxy.inject({ status: 403 }, ({ method }) => method === 'PATCH');
  const refusal = failureOf(store.patchMetadata(() => ({ finalizers: ['example.com/hold'] })));
  await store.save();
  expect(await refusal).toMatchObject({ status: 403 });
  expect((await ns.get('Instance', 'app')).status).toEqual(status);
});

test('what the server kept of a write is known although the reply was lost', async (context) => {
  const [{ ns, proxy, cluster }] = await Promise.all([proxiedClient(context), ensureInitialized()]);
  const options = { stillOurs: () => true, onChange: () => {} };
  const store = new StoredStatus(cluster, await ns.apply(instance()), { revision: 1 }, options);
  let writes = 0;
  proxy.intercept(({ method }) => (method === 'PUT' && ++writes === 1 ? 'lose-reply' : undefined));
  await store.save();
  expect(writes).toBe(2);
  expect(store.answered).toEqual({ revision: 1 });
});
