import { expect, test, type TestContext } from 'vitest';
import { ensureImage } from '../../cluster/image.ts';
import { controllerImage } from '../../cluster/images/controller.ts';
import { zookeeper } from '../../cluster/images/zookeeper.ts';
import { cliPath } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { requireKubernetes } from '../../support/kubernetes-version.ts';
import { job } from '../../support/manifests.ts';
import { restricted, testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { requireRealPods } from '../../support/real-pods.ts';
import { instance, operatorVersion, tenantIn } from './tenant.ts';

const uid = 1_000_650_000;

/** As OpenShift's restricted policy: pods get the namespace's UID, and may ask for no other. */
async function namespaceWithUidRange(context: TestContext) {
  const ns = await testNamespace(context, {
    labels: restricted,
    annotations: { 'openshift.io/sa.scc.uid-range': `${uid}/10000` },
  });
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': ns.name } },
    resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
  };
  const orAssigned = (field: string) => `${field}: object.spec.?securityContext.?${field}.orValue(${uid})`;
  const assign = `Object{spec: Object.spec{securityContext: Object.spec.securityContext{${orAssigned('runAsUser')}, ${orAssigned('fsGroup')}}}}`;
  const inRange = `[object.spec.securityContext.runAsUser, object.spec.securityContext.fsGroup] + object.spec.containers.map(c, c.?securityContext.?runAsUser.orValue(${uid}))`;
  const policy = (kind: string, version: string, spec: object) => ({
    apiVersion: `admissionregistration.k8s.io/${version}`,
    kind,
    metadata: { name: ns.name },
    spec,
  });
  const policies = [
    policy('MutatingAdmissionPolicy', 'v1beta1', {
      matchConstraints,
      reinvocationPolicy: 'Never',
      mutations: [{ patchType: 'ApplyConfiguration', applyConfiguration: { expression: assign } }],
    }),
    policy('MutatingAdmissionPolicyBinding', 'v1beta1', { policyName: ns.name }),
    policy('ValidatingAdmissionPolicy', 'v1', {
      matchConstraints,
      validations: [
        {
          expression: `(${inRange}).all(id, id >= ${uid} && id < ${uid + 10_000})`,
          message: 'the UID is outside the range',
        },
      ],
    }),
    policy('ValidatingAdmissionPolicyBinding', 'v1', { policyName: ns.name, validationActions: ['Deny'] }),
  ];
  context.onTestFinished(async () => {
    for (const { kind } of policies) await ns.remove(kind, ns.name);
  });
  await ns.apply(policies);
  return ns;
}

const asUser = (runAsUser?: number) =>
  job(
    'own-uid',
    'true',
    {},
    {
      securityContext: {
        runAsUser,
        runAsNonRoot: true,
        allowPrivilegeEscalation: false,
        capabilities: { drop: ['ALL'] },
        seccompProfile: { type: 'RuntimeDefault' },
      },
    },
  );

test('under restricted and a UID range, the controller and ZooKeeper run, and a refused pod is explained', async (context) => {
  await requireRealPods(context);
  await requireKubernetes(context, '1.34', 'MutatingAdmissionPolicy');
  const image = controllerImage(await cliPath());
  const [ns] = await Promise.all([
    namespaceWithUidRange(context),
    ensureImage(image),
    ensureImage(zookeeper),
  ]);
  const tryPod = (runAsUser?: number) =>
    ns.kubectl(['create', '--dry-run=server', '-o=json', '-f', '-'], {
      input: JSON.stringify({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: 'try' },
        spec: asUser(runAsUser).spec.template.spec,
      }),
    });
  await eventually(async () => expect((await tryPod(1000)).output).toContain('outside the range'));
  await eventually(async () => expect((await tryPod()).stdout).toContain(`"runAsUser": ${uid}`));

  const init = await ns.kplan([
    'init',
    '--controller-only',
    '--image',
    image.name,
    '--watch-namespace',
    ns.name,
  ]);
  expect(init.code, init.output).toBe(0);
  expect(init.stderr).toBe('');

  const resources = { requests: { cpu: '10m' }, limits: { memory: '512Mi' } };
  const small = {
    REPLICAS: 1,
    RESOURCES: resources,
    JOB_RESOURCES: resources,
    HEAP_OPTIONS: '-Xmx96m',
    JVM_OPTIONS: '-XX:+UseSerialGC -XX:TieredStopAtLevel=1',
  };
  const folder = await writePackage(context, { 'values.yaml': small });
  const install = await ns.kplan(['install', 'zookeeper', '-P', `${folder}/values.yaml`, '-o', 'json']);
  expect(install.code, install.output).toBe(0);
  expect((await ns.get('Lease', install.json().status.executor)).spec.holderIdentity).toMatch(
    /^kplan-controller-/,
  );
  const users = (await ns.list('Pod')).map(({ spec }) => spec.securityContext.runAsUser);
  expect(new Set(users)).toEqual(new Set([uid]));

  await ns.apply([
    operatorVersion({ apply: { work: asUser(1000) }, plans: { deploy: ['work'] } }),
    instance(),
  ]);
  const { status } = await tenantIn(ns).whenRun('deploy', /outside the range/);
  expect(status.message).toMatch(/^Job own-uid.*the UID is outside the range/);
}, 600_000);
