import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { unpackTar } from 'modern-tar';
import { expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { grant, secret, sh, workload } from '../../support/manifests.ts';
import { writePackage } from '../../support/package-folder.ts';
import { requireRealPods } from '../../support/real-pods.ts';

async function filesIn(path: string) {
  const entries = await unpackTar(gunzipSync(await readFile(path)));
  return Object.fromEntries(
    entries.map(({ header, data }) => [
      header.name.replace('kplan-diagnostics/', ''),
      Buffer.from(data!).toString(),
    ]),
  );
}

test.concurrent('the bundle has the records, objects, Events and logs, and no secret', async (context) => {
  await requireRealPods(context);
  const command = sh('echo "told $OURS and $THEIRS"; printf %s "$OURS" | base64; sleep 3600');
  const envFrom = ['login', 'outside'].map((name) => ({ secretRef: { name } }));
  const app = await testApp(context, {
    apply: {
      all: [
        secret('login', { OURS: '{{params.PASSWORD}}' }),
        workload('Deployment', 'server', {}, { command, envFrom }),
      ],
    },
    parameters: [{ name: 'PASSWORD', secret: true }],
    plans: { deploy: ['all'] },
  });
  await app.ns.apply(secret('outside', { THEIRS: 'planted-outside' }));
  await app.ok('install -p PASSWORD=planted-inside');
  const [pod] = await app.names('Pod');
  await eventually(async () => expect(await app.ns.logs(pod)).toMatch(/planted-inside.*\n.+\n/));
  // Someone has put a secret into the spec in the clear, which no executor will accept.
  await app.ns.patch('Instance', 'app-instance', { spec: { parameters: { PASSWORD: 'planted-in-spec' } } });

  const folder = await writePackage(context, {});
  const out = join(folder, 'bundle.tgz');
  await app.ok('diagnostics --out', out);
  const files = await filesIn(out);
  expect(files[`app-instance/logs/${pod}/main.log`]).toBe('told [redacted] and [redacted]\n[redacted]\n');
  expect(files['app-instance/runs.yaml']).toContain('state: COMPLETE');
  expect(files['app-instance/objects.yaml']).toContain('OURS: "[redacted]"');
  expect(files['app-instance/events.yaml']).toContain(pod);
  expect(JSON.stringify(files)).not.toMatch(/planted|cGxhbnRlZC/);
  expect((await app.exits(2, 'diagnostics --out', out)).stderr).toContain('exists already');

  const viewer = await app.ns.kubeconfigFor('viewer');
  const resources = ['instances', 'planruns', 'operatorversions', 'pods', 'pods/log'];
  await app.ns.apply(grant('viewer', [{ apiGroups: ['', 'kplan.dev'], resources, verbs: ['get', 'list'] }]));
  const partial = join(folder, 'partial.tgz');
  const { stderr } = await eventually(() => app.ok('diagnostics --out', partial, '--kubeconfig', viewer));
  expect(stderr).toContain('cannot be redacted without its Secrets');
  expect(JSON.stringify(await filesIn(partial))).not.toMatch(/planted|main\.log/);
});

test.concurrent('the bundle masks Secrets that are not hashed, and refused arguments', async (context) => {
  const server = workload(
    'Deployment',
    'server',
    { replicas: 0 },
    { envFrom: [{ secretRef: { name: 'tls' } }] },
  );
  const metadata = { name: 'server', annotations: { 'kplan.dev/hash-ignore': 'tls', echo: 'planted-key' } };
  const app = await testApp(context, {
    apply: { all: { ...server, metadata } },
    plans: { deploy: ['all'] },
  });
  await app.ns.apply(secret('tls', { KEY: 'planted-key' }));
  await app.ok('install');
  const run = { plan: 'backup', args: { TOKEN: 'planted-argument' } };
  await app.ns.apply({
    apiVersion: 'kplan.dev/v1',
    kind: 'PlanRun',
    metadata: { name: 'by-hand' },
    spec: { instance: 'app-instance', ...run },
  });
  await app.ns.patch('Instance', 'app-instance', { spec: { schedules: [{ cron: '0 3 * * *', ...run }] } });
  const out = join(await writePackage(context, {}), 'bundle.tgz');
  await app.ok('diagnostics --out', out);
  const files = await filesIn(out);
  expect(files['app-instance/objects.yaml']).toContain('echo: "[redacted]"');
  expect(JSON.stringify(files)).not.toContain('planted');
});
