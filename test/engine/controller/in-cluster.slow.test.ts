// The controller as `kplan init --image` installs it: two pods that serve all namespaces, in a cluster of their own.
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, beforeEach, describe, expect, test, type TestContext } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startCluster, type TestCluster } from '../../cluster/cluster.ts';
import { run } from '../../cluster/command.ts';
import { ensureImage } from '../../cluster/image.ts';
import { controllerImage } from '../../cluster/images/controller.ts';
import { ensureContainerRuntime } from '../../cluster/programs.ts';
import { appFiles } from '../../support/app.ts';
import { cliPath, kplan } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import {
  clusterRole,
  configMap,
  grant,
  job,
  unavailableApi,
  workload,
  yaml,
} from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { objectsIn } from '../../support/objects.ts';
import { writePackage } from '../../support/package-folder.ts';
import { hasRealPods, requireRealPods } from '../../support/real-pods.ts';
import { scratchFolder } from '../../support/run-folder.ts';
import { testApi } from '../../support/test-api.ts';
import { account, adminBinding, COMPLETE, instance, operatorVersion, planRun, tenantIn } from './tenant.ts';

const controllerUser = 'system:serviceaccount:kplan-system:kplan-controller';
const downGroup = 'down.test.dev';
let cluster: TestCluster;
let system: ReturnType<typeof objectsIn>;
let image: string;

const init = (...flags: string[]) =>
  kplan(['init', '--image', image, ...flags], { env: { KUBECONFIG: cluster.kubeconfig } });

beforeEach(requireRealPods);
afterAll(() => cluster?.stop());
beforeAll(async () => {
  if (!(await hasRealPods())) return;
  const built = controllerImage(await cliPath());
  image = built.name;
  cluster = await startCluster({ node: 'real', audit: true });
  system = objectsIn(testApi(cluster.kubeconfig), 'kplan-system');
  await ensureImage(built, cluster.kubeconfig);
  // All that follows happens beside this.
  await system.apply(unavailableApi(downGroup));
  const { code, output } = await init();
  if (code !== 0) throw new Error(output);
}, 600_000);

async function tenant(context: TestContext, objects: object[] = [account, adminBinding]) {
  const ns = await testNamespace(context, { kubeconfig: cluster.kubeconfig });
  await ns.apply(objects);
  return tenantIn(ns);
}

async function auditEvents() {
  const lines = (await readFile(cluster.auditLog, 'utf8')).split('\n').slice(0, -1);
  return lines
    .filter((line) => line.includes(controllerUser))
    .map((line) => JSON.parse(line))
    .filter(({ user }) => user.username === controllerUser);
}

describe.concurrent('side by side', () => {
  test.for(['a killed leader', 'in the middle of an update'])(
    'examples/leader passes its own test: %s',
    { timeout: 900_000 },
    async (filter) => {
      const folder = await scratchFolder();
      await cp(join(import.meta.dirname, '../../../examples/leader'), folder, { recursive: true });
      // A busy machine may miss the example's own deadlines.
      const file = join(folder, 'tests/failover.yaml');
      await writeFile(file, (await readFile(file, 'utf8')).replaceAll(/within: \w+/g, 'within: 5m'));
      const args = ['package', 'test', folder, '--filter', filter, '--kubeconfig', cluster.kubeconfig];
      const { code, output } = await kplan(args);
      expect(output).toContain('1 passed, 0 failed, 0 skipped');
      expect(code).toBe(0);
    },
  );

  test('kubectl alone installs, triggers, edits and deletes, in any order', async (context) => {
    const app = await tenant(context, []);
    const kubectl = async (words: string, ...objects: object[]) => {
      const { code, output } = await app.ns.kubectl(words.split(' '), { input: yaml(...objects) });
      expect(code, output).toBe(0);
    };
    const version = operatorVersion({
      apply: {
        web: [configMap('settings', { a: '{{params.A}}' }), workload('Deployment', 'web')],
        check: job('check', 'true'),
        farewell: configMap('farewell', {}, { annotations: { 'kplan.dev/keep': 'true' } }),
      },
      parameters: [{ name: 'A', default: 'one' }],
      plans: { deploy: ['web'], update: ['web'], check: ['check'], cleanup: ['farewell'] },
    });
    await kubectl('apply -f -', planRun('first', 'check'));
    await app.whenRun('first', /Instance app does not exist/);
    await kubectl('apply -f -', instance());
    await app.whenCondition('Ready', { status: 'False', reason: 'Waiting' });
    await kubectl('apply -f -', version, account, adminBinding);
    await kubectl('wait --for=condition=Ready instance/app --timeout=3m');
    await kubectl('wait --for=condition=Complete planrun/first --timeout=3m');

    await kubectl('apply -f -', planRun('first', 'check'), instance(), version, account, adminBinding);
    await kubectl('apply -f -', instance({ parameters: { A: 'two' } }));
    await app.whenRun('update', COMPLETE);
    expect((await app.ns.get('ConfigMap', 'settings')).data.a).toBe('two');
    expect((await app.ns.list('PlanRun')).map(({ spec }) => spec.plan).sort()).toEqual([
      'check',
      'deploy',
      'update',
    ]);
    expect(await app.ns.list('Job')).toHaveLength(1);

    await kubectl('delete instance app --timeout=3m');
    expect(
      (await app.ns.list('ConfigMap', 'kplan.dev/instance')).map(({ metadata }) => metadata.name),
    ).toEqual(['farewell']);
    expect(await app.ns.list('Deployment')).toEqual([]);
  });

  test('a run that the CLI began is finished', async (context) => {
    const app = await tenant(context);
    const folder = await writePackage(context, appFiles({ gates: ['gate'], plans: { deploy: ['gate'] } }));
    const cli = app.ns.start(['install', folder, '--instance', 'app', '--local']);
    const begun = await app.whenRun('deploy', /open-gate/);
    expect(await app.ns.get('Lease', begun.status.executor)).toBeDefined();
    cli.kill('SIGKILL');
    await app.ns.apply(configMap('open-gate'));
    const { metadata, status } = await app.whenRun('deploy', COMPLETE);
    expect(metadata.uid).toBe(begun.metadata.uid);
    expect(status.executor).not.toBe(begun.status.executor);
  });

  test("what lies beyond the namespace is refused in the server's words", async (context) => {
    const app = await tenant(context);
    const beyond = { role: clusterRole('mine'), map: configMap('mine', {}, { namespace: 'default' }) };
    for (const [name, object] of Object.entries(beyond)) {
      const version = operatorVersion({ apply: { object }, plans: { deploy: ['object'] } }, name);
      await app.ns.apply([version, instance({ operatorVersion: name }, { name })]);
    }
    const user = `User "system:serviceaccount:${app.ns.name}:kplan" cannot \\w+ resource`;
    await eventually(async () =>
      expect((await app.runs('deploy')).map(({ status }) => status.message)).toEqual([
        expect.stringMatching(`${user} "configmaps" .* in the namespace "default"`),
        expect.stringMatching(`${user} "clusterroles"`),
      ]),
    );
    expect(await app.ns.get('ClusterRole', 'mine')).toBeUndefined();
  });

  test('its own account can read no Secret, write no workload and be no one else', async (context) => {
    const { ns } = await tenant(context, []);
    const may = async (verb: string, resource: string, more = {}) => {
      const spec = {
        user: controllerUser,
        resourceAttributes: { namespace: ns.name, verb, resource, ...more },
      };
      return (
        await testApi(cluster.kubeconfig).post('/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec })
      ).status.allowed;
    };
    expect(await may('impersonate', 'serviceaccounts', { name: 'kplan' })).toBe(true);
    expect(await may('impersonate', 'serviceaccounts', { name: 'default' })).toBe(false);
    for (const verb of ['get', 'list', 'watch']) expect(await may(verb, 'secrets')).toBe(false);
    expect(await may('create', 'pods')).toBe(false);
    expect(await may('patch', 'deployments', { group: 'apps' })).toBe(false);
  });

  test('a missing verb is named by the status and by doctor, and the run goes on once it is granted', async (context) => {
    const rules = (...more: string[]) => [
      {
        apiGroups: [''],
        resources: ['configmaps'],
        verbs: ['get', 'list', 'watch', 'patch', 'delete', ...more],
      },
    ];
    const version = operatorVersion({ apply: { map: configMap('map') }, plans: { deploy: ['map'] } });
    const app = await tenant(context, [account, ...grant('kplan', rules()), version, instance()]);
    await app.whenRun('deploy', /cannot create resource \\"configmaps/);
    const doctor = await app.ns.kplan(['doctor', '--instance', 'app']);
    expect(doctor.code, doctor.output).toBe(1);
    expect(doctor.output).toMatch(/create.*configmaps/);
    await app.ns.apply(grant('kplan', rules('create')));
    await app.whenReady();
    expect(await app.runs('deploy')).toHaveLength(1);
  });

  test('an object whose API is unavailable is not taken for gone', async (context) => {
    const version = operatorVersion({
      apply: { map: configMap('map', { a: '{{params.A}}' }) },
      parameters: [{ name: 'A', default: 'one' }],
      plans: { deploy: ['map'] },
    });
    const app = await tenant(context, [account, adminBinding, version, instance({ drift: 'repair' })]);
    await app.whenReady();
    const { inventory } = (await app.ns.get('Instance', 'app')).status;
    const thing = {
      ...inventory[0],
      apiVersion: `${downGroup}/v1`,
      kind: 'Thing',
      template: 'dropped.yaml',
      names: ['thing'],
    };
    await app.ns.patch(
      'Instance',
      'app',
      { status: { inventory: [...inventory, thing] } },
      { subresource: 'status' },
    );
    await app.ns.apply(instance({ drift: 'repair', parameters: { A: 'two' } }));
    await app.whenReady();
    const { prunable: _noLongerWatched, ...onRecord } = thing;
    expect((await app.ns.get('Instance', 'app')).status.inventory).toContainEqual(onRecord);
    expect((await app.ns.get('ConfigMap', 'map')).data.a).toBe('two');
    expect(await app.runs('deploy')).toHaveLength(2);
  });

  test('a deleted namespace is let go, even in the middle of a cleanup', async (context) => {
    const version = operatorVersion({
      apply: { own: configMap('{{instance.name}}') },
      gates: ['gate'],
      plans: { deploy: ['own'], cleanup: ['gate'] },
    });
    const app = await tenant(context, [
      account,
      adminBinding,
      version,
      instance(),
      instance({}, { name: 'leaving' }),
    ]);
    await Promise.all([app.whenReady(), app.whenReady('leaving')]);
    await app.ns.remove('Instance', 'leaving');
    await app.whenRun('cleanup', /open-gate/);
    await app.ns.remove('Namespace', app.ns.name);
    await eventually(async () => expect(await app.ns.list('Instance')).toEqual([]));
  });

  test('init again changes nothing, and its dry run prints the same objects', async () => {
    const [again, dry] = await Promise.all([init(), init('--dry-run', '-o', 'yaml')]);
    const printed = parseAllDocuments(dry.stdout).map((document) => document.toJS());
    expect(again.stdout).toContain(
      printed.map(({ kind, metadata }) => `${kind} ${metadata.name} unchanged\n`).join(''),
    );
    expect((await system.get('Deployment', 'kplan-controller')).spec.replicas).toBe(2);
  });
});

async function midJob(context: TestContext, seconds: number) {
  const version = operatorVersion({
    apply: { work: job('work', `sleep ${seconds}`), after: configMap('after') },
    // The run cannot end before the test has caused its fault.
    gates: ['gate'],
    plans: { deploy: ['work', 'gate', 'after'] },
  });
  const app = await tenant(context, [account, adminBinding, version, instance()]);
  await app.whenRun('deploy', /"jobs"/);
  return app;
}

test('when the leader is killed mid-Job, the run is finished with no second Job', async (context) => {
  const app = await midJob(context, 6);
  const { executor } = (await app.runs('deploy'))[0].status;
  const [leader] = (await system.get('Lease', 'kplan-controller')).spec.holderIdentity.split('/');
  const [{ containerID }] = (await system.get('Pod', leader)).status.containerStatuses;
  const ctr = [
    join((await ensureContainerRuntime()).bin, 'ctr'),
    '--address',
    join(cluster.folder, 'containerd.sock'),
  ];
  await run([
    ...ctr,
    '-n',
    'k8s.io',
    'tasks',
    'kill',
    '--signal',
    'KILL',
    containerID.replace('containerd://', ''),
  ]);
  await app.ns.apply(configMap('open-gate'));
  const { status } = await app.whenRun('deploy', COMPLETE);
  expect(await app.ns.list('Job')).toHaveLength(1);
  expect(status.executor).not.toBe(executor);
});

test('with nothing changing it writes only its Leases, and logs nothing', async (context) => {
  const version = operatorVersion({
    apply: { web: workload('Deployment', 'web', { replicas: 0 }) },
    plans: { deploy: ['web'] },
  });
  const waiting = instance({ operatorVersion: 'absent' }, { name: 'waiting' });
  const app = await tenant(context, [account, adminBinding, version, waiting, instance()]);
  await app.whenReady();
  await eventually(async () =>
    expect((await app.ns.list('Event')).map(({ reason }) => reason)).toContain('RunComplete'),
  );
  // Earlier tests' namespaces are still on their way out.
  await eventually(async () => {
    const { items } = await testApi(cluster.kubeconfig).get('/apis/kplan.dev/v1/instances');
    expect(items.filter(({ metadata }) => metadata.namespace !== app.ns.name)).toEqual([]);
  });
  await sleep(1000);
  const logs = async () =>
    Promise.all((await system.list('Pod')).map(({ metadata }) => system.logs(metadata.name)));
  const [logged, { length }] = [await logs(), await auditEvents()];
  await sleep(8000);
  const writes = (await auditEvents())
    .slice(length)
    .filter(({ verb }) => !['get', 'list', 'watch'].includes(verb));
  expect(new Set(writes.map(({ objectRef }) => objectRef.resource))).toEqual(new Set(['leases']));
  expect(await logs()).toEqual(logged);
  expect(logged.join()).not.toContain('"stack"');
});

// After the test above: an outage makes Kubernetes put off deleting earlier namespaces.
test('it rides out an API server restart that outlasts its Lease', async (context) => {
  const restarts = async () =>
    (await system.list('Pod')).map(({ status }) => status.containerStatuses[0].restartCount);
  const app = await midJob(context, 3);
  const before = await restarts();
  await cluster.restartApiServer({ downFor: 9000 });
  await app.ns.apply(configMap('open-gate'));
  await app.whenReady();
  expect(await app.ns.list('Job')).toHaveLength(1);
  expect(await restarts()).toEqual(before);
});

test('every status that it wrote was stored unchanged', async () => {
  const written = (await auditEvents()).filter(
    ({ objectRef, responseStatus }) => objectRef?.subresource === 'status' && responseStatus?.code === 200,
  );
  expect(written.length).toBeGreaterThan(30);
  for (const { requestObject, responseObject } of written)
    expect(responseObject.status).toEqual(requestObject.status);
});
