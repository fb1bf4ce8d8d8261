// What `init` and `uninit` do to a whole cluster, in one of their own.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, type TestContext } from 'vitest';
import { startCluster, type TestCluster } from '../../cluster/cluster.ts';
import { run } from '../../cluster/command.ts';
import { appFiles } from '../../support/app.ts';
import { cliPath, kplan, startCli } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { clusterRole, configMap, secret } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { account, adminBinding, planRun } from '../controller/tenant.ts';
import { idle } from '../removal/objects.ts';

let cluster: TestCluster;
beforeAll(async () => void (cluster = await startCluster({ node: 'none' })), 600_000);
afterAll(() => cluster?.stop());

async function succeeds(command: Promise<{ code: number | null; output: string }>) {
  const { code, output } = await command;
  expect(code, output).toBe(0);
  return output;
}

const onCluster = (...args: string[]) => kplan(args, { env: { KUBECONFIG: cluster.kubeconfig } });
const namespace = (context: TestContext) => testNamespace(context, { kubeconfig: cluster.kubeconfig });
const bindingTo = (role: string, name: string, subject: object, labels = {}) => ({
  ...adminBinding,
  metadata: { name, labels },
  roleRef: { ...adminBinding.roleRef, name: role },
  subjects: [subject],
});

/** A person's kubeconfig. A ServiceAccount's would not do, since all of those may read the controller's Leases. */
async function kubeconfigOf(user: string) {
  const [key, certificate, path] = ['key', 'crt', 'kubeconfig'].map((type) =>
    join(cluster.folder, `${user}.${type}`),
  );
  const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${user} -CA tls.crt -CAkey tls.key -addext basicConstraints=CA:FALSE`;
  await run(['openssl', ...request.split(' '), '-keyout', key!, '-out', certificate!], {
    cwd: cluster.folder,
  });
  const config = JSON.parse(await readFile(cluster.kubeconfig, 'utf8'));
  config.users[0].user = { 'client-key': key, 'client-certificate': certificate };
  await writeFile(path!, JSON.stringify(config));
  return path!;
}

test('init takes back the rights that 0.1.0 gave, and a user with only edit still finds the controller', async (context) => {
  const ns = await namespace(context);
  expect(await succeeds(ns.kplan(['doctor']))).not.toContain('!');
  const open = {
    subjects: [{ apiGroup: adminBinding.roleRef.apiGroup, kind: 'Group', name: 'system:authenticated' }],
  };
  await ns.kubectl([
    '-n',
    'kplan-system',
    'patch',
    'rolebinding',
    'kplan-lease-reader',
    '--type=merge',
    '-p',
    JSON.stringify(open),
  ]);
  await ns.apply([
    account,
    bindingTo(
      'admin',
      'kplan-admin',
      { kind: 'ServiceAccount', name: 'kplan' },
      { 'app.kubernetes.io/managed-by': 'kplan' },
    ),
    bindingTo('admin', 'ci-admin', { kind: 'ServiceAccount', name: 'ci' }),
    bindingTo('edit', 'dev', { kind: 'User', name: 'dev' }),
  ]);
  const warnings = await succeeds(ns.kplan(['doctor']));
  expect(warnings).toContain('open to system:authenticated');
  expect(warnings).toContain('RoleBinding kplan-admin makes ServiceAccount kplan admin');
  await succeeds(onCluster('init'));
  expect((await ns.list('RoleBinding')).map(({ metadata }) => metadata.name)).toEqual([
    'ci-admin',
    'dev',
    'kplan-edit',
  ]);
  expect((await ns.kubectl(['-n', 'kplan-system', 'get', 'leases', '--as=stranger'])).code).toBe(1);

  const env = { KUBECONFIG: cluster.kubeconfig };
  const controller = startCli(await cliPath(), ['controller', '--address=127.0.0.1', '--port=0'], { env });
  context.onTestFinished(async () => {
    controller.kill('SIGTERM');
    await controller.done;
  });
  await controller.waitFor(/"leading"/);
  const folder = await writePackage(
    context,
    appFiles({ apply: { app: configMap('config') }, plans: { deploy: ['app'] } }),
  );
  const asDev = { env: { KUBECONFIG: await kubeconfigOf('dev') } };
  await succeeds(ns.kplan(['install', folder], asDev));
  await controller.waitFor(/plan deploy is COMPLETE/);
  // 0.1.0 kept no copy of a package like this.
  await succeeds(ns.kubectl(['delete', 'secrets', '-l', 'kplan.dev/copy-of']));
  await succeeds(onCluster('init'));
  expect(await ns.list('Secret', 'kplan.dev/copy-of')).toHaveLength(1);
  await succeeds(ns.kplan(['uninstall', '--instance', 'app-instance'], asDev));
});

test('init saves the state of an idle Instance that has none, as after 0.1.0', async (context) => {
  const ns = await namespace(context);
  const folder = await writePackage(
    context,
    appFiles({ apply: { app: configMap('config') }, plans: { deploy: ['app'] } }),
  );
  const savedState = async () =>
    (await ns.get('Instance', 'app-instance')).metadata.annotations?.['kplan.dev/saved-state'];
  await succeeds(ns.kplan(['install', folder]));
  const saved = await savedState();
  await succeeds(ns.kubectl(['annotate', 'instance', 'app-instance', 'kplan.dev/saved-state-']));
  await succeeds(onCluster('init'));
  expect([saved, await savedState()]).toEqual([expect.any(String), saved]);
  await succeeds(ns.kplan(['uninstall', '--instance', 'app-instance']));
});

function operatorDefinition(kind: string, plural: string) {
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.monitoring.coreos.com` },
    spec: {
      group: 'monitoring.coreos.com',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
}

// The next test checks that uninit removes these objects.
test('init adds monitoring if the operator is there, and keeps it and its labels', async (context) => {
  const ns = await namespace(context);
  expect(await onCluster('init', '--monitoring')).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringContaining('has no PodMonitor CRD'),
  });
  await ns.apply([
    operatorDefinition('PodMonitor', 'podmonitors'),
    operatorDefinition('PrometheusRule', 'prometheusrules'),
    operatorDefinition('Prometheus', 'prometheuses'),
  ]);
  await succeeds(ns.kubectl(['wait', '--for=condition=Established', 'crd', '--all']));
  const selector = { matchLabels: { release: 'stack' } };
  const spec = {
    podMonitorSelector: selector,
    ruleSelector: selector,
    podMonitorNamespaceSelector: {},
    ruleNamespaceSelector: {},
  };
  await ns.apply({
    apiVersion: 'monitoring.coreos.com/v1',
    kind: 'Prometheus',
    metadata: { name: 'main' },
    spec,
  });

  const first = await succeeds(onCluster('init', '--monitoring'));
  expect(first).toMatch(/no Prometheus selects PrometheusRule .* add --monitoring-label release=stack/);
  expect(first).toContain('there is no controller kplan-controller');
  await succeeds(onCluster('init', '--monitoring', '--monitoring-label', 'release=stack'));
  expect(await succeeds(onCluster('init'))).toContain('PrometheusRule kplan-controller kept');
  expect(await succeeds(onCluster('init', '--monitoring'))).not.toContain('no Prometheus selects');

  const ofShard = ['init', '--controller-only', '--shard', 'b'];
  await succeeds(onCluster(...ofShard, '--monitoring'));
  expect(await succeeds(onCluster(...ofShard, '--no-monitoring'))).toContain(
    'PodMonitor kplan-controller-b deleted',
  );
  const { stdout } = await ns.kubectl(['get', 'podmonitors,prometheusrules', '-A', '-o', 'name']);
  expect(stdout.match(/kplan-.*/g)).toEqual(['kplan-controller', 'kplan-controller']);
});

test('a dry run prints the monitoring objects with no cluster', async () => {
  const { items } = (await kplan(['init', '--monitoring', '--dry-run', '-o', 'json'])).json();
  expect(items.slice(-2).map(({ kind }) => kind)).toEqual(['PodMonitor', 'PrometheusRule']);
});

test('uninit leaves the applications running, and init manages them again', async (context) => {
  const ns = await namespace(context);
  const folder = await writePackage(
    context,
    appFiles({
      parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 20 } }],
      apply: {
        app: [
          secret('login', { A: '{{params.PASSWORD}}' }),
          idle('web', {}, { envFrom: [{ secretRef: { name: 'login' } }] }),
          clusterRole('reader'),
        ],
        seed: configMap('seed'),
      },
      gates: ['gate'],
      plans: {
        deploy: ['app', { name: 'seed', tasks: ['seed'], when: 'previous == null' }],
        wipe: ['seed'],
        slow: ['gate'],
      },
    }),
  );
  const app = (...args: string[]) => succeeds(ns.kplan([...args, '--instance', 'app']));
  await app('install', folder);
  await ns.apply(planRun('once', 'wipe'));
  await app('plan', 'resume');
  await ns.remove('ConfigMap', 'seed');
  const live = async () =>
    (
      await Promise.all([
        ns.get('Deployment', 'web'),
        ns.get('Secret', 'login'),
        ns.get('ClusterRole', 'reader'),
      ])
    ).map(({ metadata, spec, data }) => [metadata.uid, spec, data]);
  const before = await live();

  const manifests = await succeeds(onCluster('init', '--dry-run'));
  const deletion = await ns.kubectl(['-n', 'kplan-system', 'delete', '-f', '-'], { input: manifests });
  expect(deletion.stderr).toContain('run kplan uninit');
  expect((await ns.kubectl(['delete', 'crd', 'instances.kplan.dev'])).stderr).toContain('run kplan uninit');

  const slow = ns.start(['plan', 'trigger', '--name', 'slow', '--instance', 'app']);
  await slow.waitFor(/open-gate/);
  expect(await onCluster('uninit')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has the active run'),
  });
  await ns.apply(configMap('open-gate'));
  await succeeds(slow.done);

  await succeeds(onCluster('uninit'));
  const { stdout: left } = await ns.kubectl([
    'get',
    'crd,validatingadmissionpolicies,clusterroles,namespaces',
    '-o',
    'name',
  ]);
  // kplan-system would stay if it still held the monitoring objects.
  expect(left).not.toContain('kplan');
  expect((await ns.get('Deployment', 'web')).metadata.ownerReferences).toBeUndefined();

  expect(await succeeds(onCluster('init'))).toContain(`Instance app in namespace ${ns.name} restored`);
  await app('plan', 'trigger', '--name', 'deploy');
  await ns.kplan(['plan', 'resume', '--instance', 'app']);
  expect([
    await live(),
    await ns.get('ConfigMap', 'seed'),
    await ns.list('Secret', 'kplan.dev/saved-objects'),
  ]).toEqual([before, undefined, []]);

  // With no run of its own, a restored Instance must still notice that it was orphaned.
  await ns.kubectl(['delete', 'planruns', '--all']);
  await ns.kubectl(['delete', 'instance', 'app', '--cascade=orphan', '--wait=false']);
  await eventually(async () =>
    expect((await ns.get('Instance', 'app')).metadata.finalizers).toEqual(['kplan.dev/uninstall']),
  );
  await app('uninstall');
  expect(await live()).toEqual(before);
});
