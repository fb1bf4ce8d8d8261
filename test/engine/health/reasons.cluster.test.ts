import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { restricted, testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { requireRealPods } from '../../support/real-pods.ts';
import { configMap, sh } from '../../support/manifests.ts';
import { claimOf, expectExit, operatorOf, planOf, task, update } from '../tasks/servers.ts';

function workload(kind: string, container = {}, podSpec = {}, spec = {}) {
  const labels = { app: 'db' };
  const app = { name: 'app', image: 'busybox:1.35', command: sh('sleep 3600'), ...container };
  const template = {
    metadata: { labels },
    spec: { terminationGracePeriodSeconds: 0, containers: [app], ...podSpec },
  };
  const type = kind === 'Job' ? { apiVersion: 'batch/v1', kind } : { apiVersion: 'apps/v1', kind };
  const selector = kind === 'Job' ? undefined : { matchLabels: labels };
  return { ...type, metadata: { name: 'db' }, spec: { selector, template, ...spec } };
}

async function install(context, object: object, { labels = {} } = {}) {
  await requireRealPods(context);
  const ns = await testNamespace(context, { labels });
  const folder = await writePackage(context, {
    'operator.yaml': operatorOf([task('app', 'Apply', { resources: ['app.yaml'] })], {
      deploy: planOf(['app']),
    }),
    'templates/app.yaml': object,
  });
  return { ns, cli: ns.start(['install', folder, '--verbose']) };
}

const neverReady = {
  readinessProbe: {
    exec: { command: sh('echo no quorum at $(date +%s); exit 1') },
    periodSeconds: 3,
    timeoutSeconds: 30,
  },
};
const fromSecret = { envFrom: [{ secretRef: { name: 'auth' } }] };
const never = { restartPolicy: 'Never' };

test.concurrent.for([
  [
    'a crash loop',
    workload('StatefulSet', { command: sh('exit 3'), ...neverReady }),
    /Pod db-0: container app crash-loops \(CrashLoopBackOff\): exited with 3/,
  ],
  [
    'an image that is not there',
    workload('Deployment', { image: 'absent:1', imagePullPolicy: 'Never' }),
    /container app cannot start \(ErrImageNeverPull\): .*absent:1/,
  ],
  [
    'a probe that prints the time',
    workload('DaemonSet', neverReady),
    /container app fails its readiness probe: no quorum at/,
  ],
])('a minute of waiting for %s prints a handful of lines', async ([, object, cause], context) => {
  const { cli } = await install(context, object);
  await cli.waitFor(new RegExp(`${object.kind} db`));
  await Promise.all([cli.waitFor(cause), sleep(60_000)]);
  const lines = cli
    .output()
    .split('\n')
    .filter((line) => line.includes(`${object.kind} db`));
  expect(lines.length, cli.output()).toBeLessThanOrEqual(7);
  expect(lines.at(-1)).toMatch(cause);
});

test.concurrent.for([
  [
    'too big a request',
    workload('StatefulSet', { resources: { requests: { cpu: '999' } } }),
    /Pod db-0: unschedulable: .*Insufficient cpu/,
  ],
  [
    'a missing Secret',
    workload('Job', fromSecret, never),
    /pending: container app cannot start \(CreateContainerConfigError\): secret "auth" not found/,
  ],
  [
    'a missing volume',
    workload(
      'Deployment',
      { volumeMounts: [{ name: 'c', mountPath: '/c' }] },
      { volumes: [{ name: 'c', configMap: { name: 'conf' } }] },
    ),
    /configmap "conf" not found/,
  ],
  [
    'a missing class',
    workload('StatefulSet', {}, {}, { volumeClaimTemplates: [claimOf('data', '1Gi', 'none')] }),
    /claim data-db-0 is unbound: storageclass.* "none" not found/,
  ],
])('the reason names %s', async ([, object, cause], context) => {
  const { cli } = await install(context, object);
  await expect(cli.waitFor(cause)).resolves.toBeTruthy();
});

test.concurrent.for(['StatefulSet', 'Deployment', 'Job'])(
  "the reason gives admission's refusal of a %s's pod",
  async (kind, context) => {
    const { cli } = await install(context, workload(kind, {}, kind === 'Job' ? never : {}), {
      labels: restricted,
    });
    await expect(
      cli.waitFor(/cannot create a pod \(FailedCreate\): forbidden: violates PodSecurity/),
    ).resolves.toBeTruthy();
  },
);

test.concurrent('a Job reads pending, running, retrying and failed in turn', async (context) => {
  const command = sh('until test -e /tmp/go; do sleep 0.2; done; sleep 1; exit 3');
  const { ns, cli } = await install(
    context,
    workload('Job', { command, ...fromSecret }, never, { backoffLimit: 1 }),
  );
  await cli.waitFor(/Job db-\w+: pending/);
  await ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'auth' } });
  await cli.waitFor(/Job db-\w+: running/);
  const release = () =>
    eventually(async () => {
      const pod = (await ns.list('Pod')).find(({ status }) => status.phase === 'Running');
      await ns.kubectl(['exec', pod.metadata.name, '--', 'touch', '/tmp/go']);
    });
  await release();
  await cli.waitFor(/Job db-\w+: retrying: container app exited with 3/);
  await eventually(async () => expect(await ns.list('Pod')).toHaveLength(2));
  await release();
  expect(await expectExit(cli.done, 1)).toMatch(/Job db-\w+: failed: container app exited with 3/);
});

test.concurrent('a claim that waits for its first consumer does not block', async (context) => {
  const { cli } = await install(context, {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    ...claimOf('data', '1Gi', 'late'),
  });
  expect((await cli.done).code, cli.output()).toBe(0);
});

test.concurrent(
  'a Deployment fails at its own deadline, and the way back is not blamed for that',
  async (context) => {
    await requireRealPods(context);
    const ns = await testNamespace(context);
    const deployment = workload('Deployment', { image: '{{params.IMAGE}}', imagePullPolicy: 'Never' });
    const folder = await writePackage(context, {
      'operator.yaml': operatorOf([task('app', 'Apply', { resources: ['app.yaml'] })], {
        deploy: planOf(['app']),
      }),
      'params.yaml': { apiVersion: 'kplan.dev/v1', parameters: [{ name: 'IMAGE', default: 'busybox:1.35' }] },
      'templates/app.yaml': deployment,
    });
    await expectExit(ns.kplan(['install', folder]), 0);
    await ns.patch('Deployment', 'db', { spec: { progressDeadlineSeconds: 1 } });
    expect(await expectExit(ns.kplan(update('IMAGE=absent:1')), 1)).toContain('ProgressDeadlineExceeded');
    await expectExit(ns.kplan(update('IMAGE=busybox:1.35')), 0);
  },
);

test.concurrent("a Service that was healthy fails its step by the package's rule", async (context) => {
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'db' },
    spec: { clusterIP: 'None' },
  };
  const health = [
    { apiVersion: 'v1', kind: 'ConfigMap', healthy: 'has(object.data)' },
    { apiVersion: 'v1', kind: 'Service', healthy: 'true', failed: 'has(object.metadata.annotations)' },
  ];
  const app = await testApp(context, {
    apply: { app: [service, configMap('never')] },
    plans: { deploy: ['app'] },
    operator: { health },
  });
  const cli = app.start('install');
  await cli.waitFor(/ConfigMap never: waiting/);
  await app.ns.patch('Service', 'db', { metadata: { annotations: { broken: 'yes' } } });
  expect(await expectExit(cli.done, 1)).toMatch(/Service db: has\(object.metadata.annotations\) is true/);
});
