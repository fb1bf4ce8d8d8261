// Records what this release stores, for later ones to open: npx tsx test/compatibility/record.ts
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { startCluster } from '../cluster/cluster.ts';
import { ensureHelm } from '../cluster/programs.ts';
import { type TestApp, testApp } from '../support/app.ts';
import { large, plain, shop } from './samples.ts';

const KINDS = ['OperatorVersion', 'Instance', 'Secret', 'ConfigMap', 'Deployment', 'PlanRun'];

/** Kills the command while its run waits, and saves all that is stored then. */
async function record(app: TestApp, command: string, out: string, namespace = app.ns.name) {
  const running = app.start(command);
  await app.whenActive(/open-gate/);
  running.kill('SIGKILL');
  const objects = (await Promise.all(KINDS.map((kind) => app.ns.list(kind))))
    .flat()
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
  for (const { metadata } of objects) delete metadata.managedFields;
  const text = JSON.stringify(objects, null, 1).replaceAll(app.ns.name, namespace);
  await mkdir(out);
  await writeFile(join(out, 'objects.json'), `${text}\n`);
  await cp(app.folder, join(out, 'package'), { recursive: true });
  const packed = await app.ns.kplan(['package', 'create', app.folder, '--out', join(out, 'package.tgz')]);
  if (packed.code !== 0) throw new Error(packed.output);
}

const out = join(import.meta.dirname, 'fixtures', manifest.version);
const scratch = await mkdtemp(join(tmpdir(), 'kplan-record-'));
const own = process.env.KPLAN_TEST_KUBECONFIG ? undefined : await startCluster({ node: 'real' });
process.env.KPLAN_TEST_RUN_FOLDER = scratch;
process.env.KPLAN_TEST_KUBECONFIG ??= own?.kubeconfig;
process.env.KPLAN_HELM = await ensureHelm();
const cleanUps: (() => Promise<unknown>)[] = [];
const context = { onTestFinished: (action) => cleanUps.push(action) } as never;
try {
  const first = await testApp(context, plain);
  await first.ns.kplan(['install', await first.version(large), '--instance', 'large']);
  await first.ok('install -p TOKEN=a-made-up-token');
  await record(first, 'update -p SIZE=4', out, 'NAMESPACE');

  const second = await testApp(context, shop);
  await second.ok('install --set greeting=hello');
  await record(second, 'plan trigger --name migrate', join(out, 'shop'));
} finally {
  for (const action of cleanUps) await action();
  await own?.stop();
  await rm(scratch, { recursive: true });
}
process.exit(0);
