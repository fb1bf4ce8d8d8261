import { expect, test } from 'vitest';
import { appFiles, testApp } from '../support/app.ts';
import { configMap } from '../support/manifests.ts';

test('--instance may be left out while the namespace has one Instance and its children', async (context) => {
  const child = appFiles({
    apply: { part: configMap('part') },
    plans: { deploy: ['part'] },
    operator: { name: 'part' },
  });
  const app = await testApp(context, {
    parameters: [{ name: 'SIZE', default: '1' }],
    apply: { config: configMap('config', { size: '{{params.SIZE}}' }) },
    tasks: { part: ['Operator', { package: './part' }] },
    plans: { deploy: ['part', 'config'] },
    files: Object.fromEntries(Object.entries(child).map(([path, text]) => [`part/${path}`, text])),
  });
  await app.ok('install');
  const [updated, wrongOperator, uninstalled] = await Promise.all([
    app.ns.kplan(['update', '-p', 'SIZE=2']),
    app.ns.kplan(['upgrade', `${app.folder}/part`]),
    app.ns.kplan(['uninstall']),
  ]);
  expect(updated).toMatchObject({ code: 0, stderr: expect.stringContaining('Using Instance app-instance') });
  expect((await app.ns.get('ConfigMap', 'config')).data).toEqual({ size: '2' });
  expect(wrongOperator).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('does not run operator part'),
  });
  expect(uninstalled.code).toBe(2);
  expect(await app.ns.list('Instance')).toHaveLength(2);

  await app.ns.apply({
    apiVersion: 'kplan.dev/v1',
    kind: 'Instance',
    metadata: { name: 'second' },
    spec: { operatorVersion: 'none' },
  });
  expect(await app.ns.kplan(['plan', 'status'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--instance: app-instance, .*second/),
  });
});
