import { expect, test } from 'vitest';
import { leaderLease } from '../../../engine/executor/controller-presence.ts';
import { type AppSpec, testApp } from '../../support/app.ts';
import { kplan } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { clusterRole, configMap, grant, secret, workload } from '../../support/manifests.ts';
import { startProcess } from '../../support/process.ts';

const spec: AppSpec = {
  apply: {
    login: secret('login', { password: '{{params.PASSWORD}}' }),
    server: workload(
      'Deployment',
      'server',
      { replicas: 0 },
      { envFrom: [{ secretRef: { name: 'login' } }] },
    ),
  },
  tasks: { look: ['Exec', { pod: 'server-0', command: ['true'] }] },
  parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 20 } }],
  plans: { deploy: ['login', 'server'], look: ['look'] },
};

const problems = (result) => result.json().findings.filter(({ severity }) => severity === 'error');

async function mend({ ns }, findings) {
  const script = findings.flatMap((finding) => finding.mend).join('\n');
  const { code, output } = await startProcess('sh', ['-ec', script], { env: { KUBECONFIG: ns.kubeconfig } })
    .done;
  expect(code, output).toBe(0);
}

function pretendController(ns) {
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  return ns.apply({
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: leaderLease(ns.name, undefined),
    spec: { renewTime, leaseDurationSeconds: 600 },
  });
}

test.concurrent(
  'the account that install makes has edit, and doctor prints what else granting roles takes',
  async (context) => {
    const [role, binding] = grant('reader', [
      { apiGroups: [''], resources: ['pods'], verbs: ['get'] },
      { apiGroups: [''], resources: ['resourcequotas'], resourceNames: ['one'], verbs: ['update'] },
    ]);
    const roleRef = {
      apiGroup: 'rbac.authorization.k8s.io',
      kind: 'ClusterRole',
      name: 'system:auth-delegator',
    };
    const app = await testApp(context, {
      apply: { roles: [role!, binding!, { ...binding, metadata: { name: 'delegate' }, roleRef }] },
      plans: { deploy: ['roles'] },
    });
    await pretendController(app.ns);
    const install = app.start('install');
    await install.waitFor(/created ServiceAccount kplan/);
    await eventually(async () => expect(await app.instance()).toBeDefined());
    install.kill('SIGKILL');
    expect((await app.ns.list('RoleBinding')).map((each) => each.roleRef.name)).toEqual(['edit']);

    const found = problems(await app.exits(1, 'doctor -o json'));
    expect(found.map(({ message }) => /may not .*?(\S+( \S+)?) in namespace/.exec(message)?.[1])).toEqual([
      'delete roles.rbac.authorization.k8s.io',
      'delete rolebindings.rbac.authorization.k8s.io',
      'resourcequotas one',
      'clusterroles.rbac.authorization.k8s.io system:auth-delegator',
    ]);
    await mend(app, found);
    await eventually(() => app.ok('doctor'));
    const rights = await app.ns.kubectl(
      ['apply', `--as=system:serviceaccount:${app.ns.name}:kplan`, '-f', '-'],
      {
        input: (await kplan(['package', 'render', app.folder, '-n', app.ns.name])).stdout,
      },
    );
    expect(rights.code, rights.output).toBe(0);
  },
);

test.concurrent(
  'the commands that doctor prints give an account with no rights all that an install takes',
  async (context) => {
    const app = await testApp(context, spec);
    const as = ['--kubeconfig', await app.ns.kubeconfigFor('newcomer')];
    const doctor = () => app.ns.kplan(['doctor', app.folder, '-o', 'json', ...as]);
    const first = await doctor();
    expect(first.code, first.output).toBe(1);
    expect(problems(first).map(({ message }) => message)).toContain(
      `you may not get, create pods/exec in namespace ${app.ns.name} (for task look)`,
    );
    const commands = first.json().findings.flatMap((finding) => finding.mend ?? []);
    expect(commands.filter((command) => !command.endsWith(as.join(' ')))).toEqual([]);
    // An administrator runs them, with other credentials for the same cluster.
    const fixes = problems(first).flatMap((finding) => finding.mend);
    await mend(app, [{ mend: fixes.map((command) => command.replace(as[1], app.ns.kubeconfig)) }]);
    await eventually(async () => expect(problems(await doctor())).toEqual([]));
    await app.ok('install', ...as);
    await app.ok('uninstall', ...as);
  },
);

test.concurrent(
  "beside a controller it asks as the Instance's account, and names the one verb that is missing",
  async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config') },
      plans: { deploy: ['config'] },
    });
    await app.ok('install');
    await pretendController(app.ns);
    // Only an install makes the account. Without it, the command executes the run.
    expect((await app.ok('plan trigger --name deploy')).output).toContain(
      'ServiceAccount kplan does not exist',
    );
    expect((await app.exits(1, 'doctor')).stdout).toMatch(
      /✗ account +ServiceAccount kplan.* does not exist\n +fix: kubectl/,
    );
    const verbs = ['get', 'list', 'watch', 'create', 'delete'];
    await app.ns.kubeconfigFor('kplan');
    await app.ns.apply(
      grant('kplan', [
        { apiGroups: [''], resources: ['configmaps', 'secrets', 'persistentvolumeclaims'], verbs },
        { apiGroups: [''], resources: ['secrets'], verbs: ['patch'] },
        { apiGroups: ['kplan.dev'], resources: ['operatorversions', 'instances'], verbs },
      ]),
    );
    await eventually(async () =>
      expect(problems(await app.exits(1, 'doctor -o json'))).toMatchObject([
        {
          message: `ServiceAccount kplan may not patch configmaps in namespace ${app.ns.name} (for task config)`,
        },
      ]),
    );
    await app.ok('doctor --local');
  },
);

test.concurrent(
  'it names each API that is not served, unless the package brings the CRD',
  async (context) => {
    const thing = (group: string) => ({
      apiVersion: `${group}/v1`,
      kind: 'Thing',
      metadata: { name: 'thing' },
    });
    const definition = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'things.own.example.com' },
      spec: { group: 'own.example.com', names: { kind: 'Thing', plural: 'things' } },
    };
    const app = await testApp(context, {
      apply: {
        all: [definition, thing('own.example.com'), thing('other.example.com'), clusterRole('reader')],
      },
      plans: { deploy: ['all'] },
      operator: { kubernetesVersion: '<1.20.0' },
    });
    expect(
      problems(await app.ns.kplan(['doctor', app.folder, '-o', 'json'])).map(({ message }) => message),
    ).toEqual([
      'the cluster does not serve Thing in other.example.com/v1, which task all needs',
      expect.stringContaining('needs Kubernetes <1.20.0'),
    ]);
  },
);

test.concurrent('missing CRDs and refused credentials exit 3, with their cure', async (context) => {
  const [{ ns }, proxy] = await Promise.all([testApp(context, spec), faultProxy(context)]);
  const doctor = () => ns.kplan(['doctor', '--kubeconfig', proxy.kubeconfig]);
  const body = JSON.stringify({
    kind: 'Status',
    code: 404,
    message: 'not found',
    details: { name: 'planruns.kplan.dev' },
  });
  const stop = proxy.intercept(({ path }) =>
    path.endsWith('/planruns.kplan.dev') ? { status: 404, body } : undefined,
  );
  expect(await doctor()).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/missing: planruns.kplan.dev\n +fix: kplan init/),
  });
  stop();
  proxy.inject({ status: 401 }, () => true, Infinity);
  expect(await doctor()).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/^✗ connection.*\n +fix: Log in again/),
  });
});
