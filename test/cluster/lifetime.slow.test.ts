import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../support/eventually.ts';
import { testNamespace } from '../support/namespace.ts';
import { privateCluster } from '../support/private-cluster.ts';
import { startProcess } from '../support/process.ts';

function processesIn(folder) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}

test.concurrent('a cluster whose owner is killed leaves no process and no file', async (context) => {
  const script = `import { startCluster } from './test/cluster/cluster.ts';
    console.log('up in', (await startCluster()).folder);
    setInterval(() => {}, 1000);`;
  const owner = startProcess(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
  context.onTestFinished(() => owner.kill('SIGKILL'));
  const [, folder] = await owner.waitFor(/up in (.*)\n/, { timeout: 240_000 });
  expect(processesIn(folder).length).toBeGreaterThan(4);
  owner.kill('SIGKILL');
  await eventually(() => expect([existsSync(folder), processesIn(folder)]).toEqual([false, []]));
});

test.concurrent('a simulated node ends Jobs and pods after a restart of the API server', async (context) => {
  const cluster = await privateCluster(context, { node: 'simulated', audit: true });
  const ns = await testNamespace(context, { kubeconfig: cluster.kubeconfig });
  await cluster.restartApiServer();
  const job = (name, annotations) => ({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name },
    spec: {
      backoffLimit: 0,
      template: {
        metadata: { annotations },
        spec: { restartPolicy: 'Never', containers: [{ name, image: 'any' }] },
      },
    },
  });
  await ns.apply([job('bad', { 'test.kplan.dev/exit-code': '3' }), job('good', {})]);
  await eventually(async () => {
    expect(await ns.list('Job')).toMatchObject([{ status: { failed: 1 } }, { status: { succeeded: 1 } }]);
  });
  expect(readFileSync(cluster.auditLog, 'utf8')).toContain(
    `/namespaces/${ns.name}/jobs/good?fieldManager=test`,
  );

  await ns.apply({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'web' },
    spec: { containers: [{ name: 'web', image: 'any' }] },
  });
  await eventually(async () => expect((await ns.get('Pod', 'web')).status.phase).toBe('Running'));
  await ns.remove('Pod', 'web');
  await eventually(async () => expect(await ns.get('Pod', 'web')).toBeUndefined());
});
