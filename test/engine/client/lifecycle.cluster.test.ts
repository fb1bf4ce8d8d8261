import { expect, test } from 'vitest';
import { connect, InputError } from '../../../engine/index.ts';
import { phaseOf, testApp } from '../../support/app.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { configMap } from '../../support/manifests.ts';

test('a program can take an Instance through its whole life', async (context) => {
  const app = await testApp(context, {
    parameters: [{ name: 'SIZE', type: 'integer', default: 1 }],
    apply: { config: configMap('config', { size: '{{params.SIZE}}' }) },
    gates: ['gate'],
    plans: {
      deploy: ['config'],
      greet: { message: 'hello {{args.WHO}}', parameters: [{ name: 'WHO' }], phases: [phaseOf(['gate'])] },
    },
  });
  await ensureInitialized();
  const kplan = await connect({ kubeconfig: app.ns.kubeconfig, namespace: app.ns.name });
  context.onTestFinished(() => kplan.close());
  const instance = 'mine';

  await expect(kplan.install({ package: app.folder, parameters: { SIZE: 'big' } })).rejects.toThrow(
    InputError,
  );
  expect((await kplan.install({ package: app.folder, instance })).state).toBe('complete');
  expect((await kplan.update({ instance, parameters: { SIZE: 2 } })).state).toBe('complete');
  expect((await kplan.update({ instance, parameters: { SIZE: undefined as never } })).runs).toEqual([]);
  expect((await app.ns.get('ConfigMap', 'config')).data).toEqual({ size: '2' });

  const waiting = new AbortController();
  const onRun = ({ status }) => (status?.message?.includes('open-gate') ? waiting.abort() : undefined);
  const left = await kplan.trigger(
    { instance, plan: 'greet', args: { WHO: 'you' } },
    { signal: waiting.signal, onRun },
  );
  expect(left.state).toBe('unfinished');
  expect((await kplan.cancel({ instance })).runs).toMatchObject([{ status: { state: 'CANCELLED' } }]);
  await app.open('gate');
  expect((await kplan.resume({ instance })).runs).toMatchObject([{ status: { message: 'hello you' } }]);

  expect((await kplan.history({ instance })).map(({ spec }) => spec.plan)).toEqual([
    'greet',
    'greet',
    'deploy',
    'deploy',
  ]);
  expect((await kplan.uninstall({ instance })).state).toBe('complete');
  expect(await app.names('ConfigMap')).toEqual([]);
});

test('a purge of what was kept earlier need not be waited for', async (context) => {
  const metadata = { annotations: { 'kplan.dev/keep': 'true' }, finalizers: ['test.kplan.dev/hold'] };
  const app = await testApp(context, {
    apply: { data: configMap('data', {}, metadata) },
    plans: { deploy: ['data'] },
  });
  await ensureInitialized();
  const kplan = await connect({ kubeconfig: app.ns.kubeconfig, namespace: app.ns.name });
  context.onTestFinished(() => kplan.close());
  await kplan.install({ package: app.folder, instance: 'mine' });
  await kplan.uninstall({ instance: 'mine' });
  const purge = async (options: object) =>
    (await kplan.uninstall({ instance: 'mine', purge: true }, options)).state;
  expect(await purge({ wait: false })).toBe('started');
  const waiting = new AbortController();
  expect(await purge({ signal: waiting.signal, onNote: () => waiting.abort() })).toBe('unfinished');
  await app.ns.patch('ConfigMap', 'data', { metadata: { finalizers: null } });
});
