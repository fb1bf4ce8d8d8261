import { expect, test } from 'vitest';
import { testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { podSpec, workload } from '../../../support/manifests.ts';

test('an install waits until a container that crashed has kept running', async (context) => {
  // No node runs the pod, so the test reports on it as a kubelet would.
  const spec = podSpec('exit 3', {}, { schedulerName: 'none' });
  const web = workload('Deployment', 'web', { template: { metadata: { labels: { app: 'web' } }, spec } });
  const app = await testApp(context, { apply: { app: web }, plans: { deploy: ['app'] } });
  const install = app.start('install');
  await eventually(async () => expect(await app.ns.list('Pod')).toHaveLength(1));
  const [{ metadata }] = await app.ns.list('Pod');
  const ago = (seconds: number) => new Date(Date.now() - seconds * 1000).toISOString();
  const terminated = { exitCode: 3, startedAt: ago(400), finishedAt: ago(345) };
  const reportRunningFor = (seconds: number) => {
    const state = { running: { startedAt: ago(seconds) } };
    const container = { name: 'main', image: 'busybox:1.35', ready: true, state, lastState: { terminated } };
    const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: ago(seconds) }];
    const patch = JSON.stringify({
      status: { phase: 'Running', conditions, containerStatuses: [container] },
    });
    return app.ns.kubectl([
      'patch',
      'pod',
      metadata.name,
      '--subresource=status',
      '--type=merge',
      '-p',
      patch,
    ]);
  };

  await reportRunningFor(0);
  await install.waitFor(/Deployment web: Pod web-\S+: container main crash-loops .*exited with 3/);
  expect((await app.ns.get('Deployment', 'web')).status.availableReplicas).toBe(1);
  await reportRunningFor(60);
  const { code, output } = await install.done;
  expect(code, output).toBe(0);
});
