import { expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, workload } from '../../support/manifests.ts';

test('drift is seen after a kill between the end of a run and the write of its Instance', async (context) => {
  const app = await testApp(context, {
    apply: { all: [configMap('settings', { a: '1' }), workload('Deployment', 'web', { replicas: 0 })] },
    plans: { deploy: ['all'] },
  });
  const proxy = await faultProxy(context);
  proxy.intercept(({ method, path }) =>
    method !== 'GET' && path.includes('/instances/') && isComplete() ? 'stall' : undefined,
  );
  const isComplete = () => proxy.requests.some(({ body }) => body.includes('"type":"Complete"'));
  const install = app.ns.start(app.argsOf('install', []), { env: { KUBECONFIG: proxy.kubeconfig } });
  await eventually(async () => expect((await app.runs())[0]?.status?.state).toBe('COMPLETE'));
  install.kill('SIGKILL');
  await install.done;
  // A slow run has stored them with the cause of its wait.
  await app.ns.patch(
    'Instance',
    'app-instance',
    { status: { fingerprints: null } },
    { subresource: 'status' },
  );
  await app.dropLeases();
  await app.ok('plan resume');

  await app.ns.patch('ConfigMap', 'settings', { data: { a: '2' } });
  await app.ns.patch('Deployment', 'web', { spec: { replicas: 1 } });
  const { output } = await app.run('doctor');
  expect(output).toMatch(/has drifted: (?=.*ConfigMap settings)(?=.*Deployment web)/);
});
