import { expect, test } from 'vitest';
import { areStillUsed } from '../../../engine/records/version-users.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { instance } from '../controller/tenant.ts';
import { proxiedClient } from '../kube/client.ts';

test('a version is in use until its last Instance moves on, and few of them list the others', async (context) => {
  await ensureInitialized();
  const { ns, proxy, cluster } = await proxiedClient(context);
  const names = Array.from({ length: 30 }, (_, index) => `app-${index}`);
  await ns.apply(names.map((name) => instance({}, { name })));
  const answers: boolean[] = [];
  for (const name of names) {
    await ns.patch('Instance', name, { spec: { operatorVersion: 'app-2' } });
    answers.push(await areStillUsed(cluster, ns.name, ['app-1']));
  }
  expect(answers).toEqual(names.map((name) => name !== names.at(-1)));
  expect(proxy.requests.filter(({ path }) => path.endsWith('/instances')).length).toBeLessThan(10);
});
