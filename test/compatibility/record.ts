// Records what this release stores, for later ones to open: npx tsx test/compatibility/record.ts
import { cp, mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { startCluster } from '../cluster/cluster.ts';
import { type AppSpec, appFiles, phaseOf, stepsOf, testApp } from '../support/app.ts';
import { configMap, job, secret, workload } from '../support/manifests.ts';

const child = appFiles({
  operator: { name: 'store' },
  apply: { config: configMap('store') },
  plans: { deploy: ['config'] },
});
const spec: AppSpec = {
  parameters: [
    { name: 'SIZE', type: 'integer', default: 1, minimum: 1, trigger: 'resize' },
    { name: 'CLASS', required: false, immutable: true },
    { name: 'PASSWORD', secret: true, generate: { length: 20 } },
    { name: 'TOKEN', secret: true, default: 'none-given' },
  ],
  apply: {
    app: [
      secret('login', { password: '{{params.PASSWORD}}', token: '{{params.TOKEN}}' }),
      workload('Deployment', 'web', { replicas: 0 }, { envFrom: [{ secretRef: { name: 'login' } }] }),
    ],
    count: job('count', 'echo counted; echo ROWS=7 > /dev/termination-log'),
    part: configMap('part-{{item}}', { was: '{{previous.SIZE}}', rows: '{{outputs.count.ROWS}}' }),
    last: configMap('last', { failed: '{{run.failed}}' }),
  },
  tasks: {
    store: ['Operator', { package: './store' }],
    gate: ['Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: 'open-gate' }],
  },
  plans: {
    deploy: ['store', 'app'],
    resize: {
      message: 'now {{params.SIZE}}',
      phases: [
        phaseOf(['count'], { name: 'look' }),
        phaseOf(['part', { name: 'gate', when: 'item == 2', tasks: ['gate'] }], {
          forEach: 'range(previous.SIZE, params.SIZE)',
        }),
      ],
      finally: stepsOf(['last']),
    },
  },
  files: Object.fromEntries(Object.entries(child).map(([name, content]) => [`store/${name}`, content])),
};

/** Too large to be stored as plain files. */
const large: Partial<AppSpec> = {
  apply: {},
  parameters: [],
  tasks: { fine: ['Assert', { that: 'true' }] },
  plans: { deploy: { phases: [phaseOf(['fine'])], message: '{{length (file "padding")}} characters' } },
  files: { 'files/padding': 'x'.repeat(300_000) },
};

const out = join(import.meta.dirname, 'fixtures', manifest.version);
await mkdir(out);
const scratch = await mkdtemp(join(tmpdir(), 'kplan-record-'));
const own = process.env.KPLAN_TEST_KUBECONFIG ? undefined : await startCluster({ node: 'real' });
process.env.KPLAN_TEST_RUN_FOLDER = scratch;
process.env.KPLAN_TEST_KUBECONFIG ??= own?.kubeconfig;
const cleanUps: (() => Promise<unknown>)[] = [];
try {
  const app = await testApp({ onTestFinished: (action) => cleanUps.push(action) } as never, spec);
  await app.ns.kplan(['install', await app.version(large), '--instance', 'large']);
  await app.ok('install -p TOKEN=a-made-up-token');
  const update = app.start('update -p SIZE=4');
  await app.whenActive(/open-gate/);
  update.kill('SIGKILL');
  const kinds = ['OperatorVersion', 'Instance', 'Secret', 'ConfigMap', 'Deployment', 'PlanRun'];
  const objects = (await Promise.all(kinds.map((kind) => app.ns.list(kind))))
    .flat()
    .filter(({ metadata }) => metadata.name !== 'kube-root-ca.crt');
  for (const { metadata } of objects) delete metadata.managedFields;
  const text = JSON.stringify(objects, null, 1).replaceAll(app.ns.name, 'NAMESPACE');
  await writeFile(join(out, 'objects.json'), `${text}\n`);
  await cp(app.folder, join(out, 'package'), { recursive: true });
  const packed = await app.ns.start(['package', 'create', app.folder, '--out', join(out, 'package.tgz')])
    .done;
  if (packed.code !== 0) throw new Error(packed.output);
} finally {
  for (const action of cleanUps) await action();
  await own?.stop();
  await rm(scratch, { recursive: true });
}
process.exit(0);
