import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { type AppSpec, testApp } from '../../support/app.ts';
import { kplan } from '../../support/cli.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { configMap, job, secret, workload } from '../../support/manifests.ts';

const envFrom = [{ configMapRef: { name: 'config' } }, { secretRef: { name: 'login' } }];
const base = {
  config: configMap('config', { size: '{{params.SIZE}}' }),
  login: secret('login', { password: '{{params.PASSWORD}}' }),
  server: workload('Deployment', 'server', { replicas: 0 }, { envFrom }),
};
const spec: AppSpec = {
  apply: {
    ...base,
    extra: configMap('extra'),
    old: [configMap('old'), configMap('kept', {}, { annotations: { 'kplan.dev/keep': 'true' } })],
  },
  tasks: { extra: ['Apply', { resources: ['extra.yaml'], when: 'params.EXTRA' }] },
  parameters: [
    { name: 'SIZE', default: 'small' },
    { name: 'EXTRA', type: 'boolean', default: true },
    { name: 'PASSWORD', secret: true, generate: { length: 20 } },
  ],
  plans: { deploy: ['config', 'login', 'server', 'extra', 'old'] },
};

const summary = ({ objects }) => objects.map(({ action, name }) => `${action} ${name}`).sort();
const encoded = (text: string) => Buffer.from(text).toString('base64');

test.concurrent(
  'a preview shows what the change then does, masks secrets and writes nothing',
  async (context) => {
    const [app, proxy] = await Promise.all([testApp(context, spec), faultProxy(context)]);
    const through = ['--kubeconfig', proxy.kubeconfig];
    const first = await app.ok('install --dry-run -p PASSWORD=first-planted', ...through);
    expect(first.stdout).toMatch(
      /^Plans that would run on app-instance: deploy\n[^]*\nObjects: 6 to create\.\n$/,
    );
    await app.ok('install -p PASSWORD=first-planted');

    const change = '-p SIZE=large -p EXTRA=false -p PASSWORD=second-planted';
    const shown = await app.exits(1, `diff ${change}`, ...through);
    expect(shown.stdout).toContain('-  size: small\n+  size: large\n');
    expect(shown.stdout).toContain('+  password: "[redacted, changed]"');
    const data = await app.ok(`update ${change} --dry-run=server -o json`, ...through);
    expect(summary(data.json())).toEqual(['change config', 'change login', 'change server', 'delete extra']);
    for (const value of ['first-planted', 'second-planted'].flatMap((text) => [text, encoded(text)])) {
      expect(first.output + shown.output + data.output).not.toContain(value);
    }
    const writes = proxy.requests.filter(({ method }) => method !== 'GET');
    expect(new Set(writes.map(({ query }) => query.get('dryRun')))).toEqual(new Set(['All']));

    await app.ok(`update ${change}`);
    const foretold = data.json().objects.find(({ name }) => name === 'server').after.spec;
    expect((await app.ns.get('Deployment', 'server')).spec).toEqual(foretold);
    expect((await app.ok('diff')).stdout).toContain('No changes');
  },
);

test.concurrent(
  "an upgrade's preview names its Jobs and what would be pruned, but no kept object",
  async (context) => {
    const app = await testApp(context, spec);
    await app.ok('install');
    const next = await app.version({
      apply: {
        ...base,
        extra: configMap('renamed'),
        migrate: job('migrate', 'true'),
        repair: job('repair', 'true'),
      },
      plans: {
        deploy: ['config', 'login', 'server', 'extra'],
        upgrade: [
          'extra',
          'migrate',
          { name: 'repair', when: 'has(outputs.migrate.BROKEN)', tasks: ['repair'] },
        ],
      },
    });
    const preview = (await app.exits(1, 'diff -o json', next)).json();
    expect(preview).toMatchObject({
      plans: ['upgrade'],
      actions: [
        { description: 'run Job migrate', certain: true },
        { description: 'run Job repair', certain: false },
      ],
    });
    expect(summary(preview)).toEqual(['create renamed', 'prune extra', 'prune old']);
  },
);

test.concurrent(
  'diff alone shows drift, but not in preserved fields or in values that only a run knows',
  async (context) => {
    const app = await testApp(context, {
      ...spec,
      apply: { ...spec.apply, stamp: configMap('stamp', { by: 'run {{run.id}}' }) },
      tasks: {
        ...spec.tasks,
        server: ['Apply', { resources: ['server.yaml'], preserve: ['spec.minReadySeconds'] }],
      },
      plans: { deploy: ['config', 'login', 'server', 'extra', 'old', 'stamp'] },
    });
    await app.ok('install');
    await app.ns.patch('Deployment', 'server', { spec: { minReadySeconds: 5 } });
    await app.ok('diff');
    await app.ns.patch('ConfigMap', 'config', { data: { size: 'edited' } });
    await app.ns.patch('Secret', 'login', { stringData: { password: 'set-by-hand' } });
    await app.ns.remove('ConfigMap', 'old');
    const drift = await app.exits(1, 'diff -o json');
    expect(summary(drift.json())).toEqual(['change config', 'change login', 'create old']);
    expect(drift.output).not.toContain(encoded('set-by-hand'));
  },
);

test.concurrent('a dry run says what would be refused, and exits 1', async (context) => {
  const app = await testApp(context, {
    apply: {
      all: [
        configMap('taken'),
        workload('Deployment', 'server', { replica: 1 }),
        { apiVersion: 'later.example.com/v1', kind: 'Thing', metadata: { name: 'thing' } },
      ],
    },
    plans: { deploy: ['all'] },
  });
  await app.ns.apply(configMap('taken'));
  const { stdout } = await app.exits(1, 'install --dry-run');
  expect(stdout).toMatch(/would be refused: ConfigMap taken .*--adopt/);
  expect(stdout).toMatch(/would be refused: .*spec.replica: field not declared/);
  expect(stdout).toMatch(/create Thing thing\nnot checked by the server/);
});

test.concurrent(
  'a client dry run needs no cluster, holds no secret, and installs once it is applied',
  async (context) => {
    const app = await testApp(context, spec);
    const printed = await kplan(
      app.argsOf('install --dry-run=client -o yaml -p SIZE=large -p PASSWORD=planted-value', []),
    );
    expect(printed.code, printed.output).toBe(0);
    expect(printed.output).not.toMatch(new RegExp(`planted-value|${encoded('planted-value')}`));
    expect(printed.stderr).toContain(
      'create secret generic app-instance-parameters --from-literal=PASSWORD=...',
    );
    const objects = parseAllDocuments(printed.stdout).map((document) => document.toJS());
    expect(objects.map(({ kind }) => kind)).toEqual(['OperatorVersion', 'Instance']);
    await app.ns.apply([...objects, secret('app-instance-parameters', { PASSWORD: 'planted-value' })]);
    await app.ok('plan resume');
    expect((await app.ns.get('Secret', 'login')).data.password).toBe(encoded('planted-value'));
    expect((await app.ns.get('ConfigMap', 'config')).data.size).toBe('large');
  },
);
