import { expect, test } from 'vitest';
import { testApp } from '../../../support/app.ts';
import { workload } from '../../../support/manifests.ts';

test('a pod loses its role when no rule covers it any more', async (context) => {
  const app = await testApp(context, {
    apply: { sets: [workload('StatefulSet', 'blue'), workload('StatefulSet', 'green')] },
    tasks: { blue: ['Remember', { active: 'blue' }], green: ['Remember', { active: 'green' }] },
    plans: { deploy: ['blue', 'sets'], switch: ['green'] },
    operator: { roles: [{ statefulSet: '{{state.active}}', role: "'primary'" }] },
  });
  const primaries = () => app.names('Pod', 'kplan.dev/role');
  await app.ok('install');
  expect(await primaries()).toEqual(['blue-0']);
  await app.ok('plan trigger --name switch');
  expect(await primaries()).toEqual(['green-0']);
  await app.ok('upgrade', await app.version({}));
  expect(await primaries()).toEqual([]);
});
