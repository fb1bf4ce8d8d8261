// A package around one small StatefulSet, `db`, whose pods write what happens to them into one shared log.
import { expect } from 'vitest';
import { sh } from '../../support/manifests.ts';
import { testNamespace } from '../../support/namespace.ts';
import { writePackage } from '../../support/package-folder.ts';
import { requireRealPods } from '../../support/real-pods.ts';

export const INSTANCE = ['--instance', 'db-instance'];

export const task = (name: string, kind: string, spec: object) => ({ name, kind, spec });
/** A command that adds a line such as `before db-1` to the log. */
export const note = (word: string, then = 'true') => sh(`echo ${word} $HOSTNAME >> /shared/log; ${then}`);

export function planOf(tasks: string[], step = {}) {
  return { phases: [{ name: 'main', steps: [{ name: 'work', timeout: '4m', tasks, ...step }] }] };
}

export function operatorOf(tasks: object[], plans: object, more = {}) {
  return { apiVersion: 'kplan.dev/v1', name: 'db', operatorVersion: '1.0.0', tasks, plans, ...more };
}

export function claimOf(name: string, storage = '1Gi', storageClassName = 'local') {
  return {
    metadata: { name },
    spec: { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage } } },
  };
}

export function budgetOf(spec: object, app = 'db') {
  const selector = { matchLabels: { app } };
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'db' },
    spec: { selector, ...spec },
  };
}

/** Ready unless /shared/unready-POD exists. With VERSION `bad` it exits at once. */
export const probed = {
  readinessProbe: {
    exec: { command: sh('test ! -e /shared/unready-$HOSTNAME') },
    periodSeconds: 2,
    timeoutSeconds: 30,
    failureThreshold: 1,
  },
};

function setOf(spec: object, container: object) {
  const script =
    'test $VERSION = bad && exit 3; echo start $HOSTNAME >> /shared/log; trap exit TERM; sleep 3600 & wait';
  return {
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: { name: 'db' },
    spec: {
      replicas: 'REPLICAS',
      podManagementPolicy: 'Parallel',
      updateStrategy: { type: 'OnDelete' },
      selector: { matchLabels: { app: 'db' } },
      template: {
        metadata: { labels: { app: 'db' } },
        spec: {
          terminationGracePeriodSeconds: 1,
          automountServiceAccountToken: false,
          volumes: [{ name: 'shared', persistentVolumeClaim: { claimName: 'shared' } }],
          containers: [
            {
              name: 'app',
              image: 'busybox:1.35',
              command: sh(script),
              env: [{ name: 'VERSION', value: '{{params.VERSION}}' }],
              volumeMounts: [{ name: 'shared', mountPath: '/shared' }],
              ...container,
            },
          ],
        },
      },
      ...spec,
    },
  };
}

interface Options {
  replicas?: number;
  /** Besides `app`, which applies the StatefulSet and leaves its size alone, and `scale`. */
  tasks?: object[];
  plans?: object;
  roles?: object[];
  set?: object;
  container?: object;
  files?: Record<string, string | object>;
  parameters?: object[];
}

export async function serversPackage(context, options: Options = {}) {
  const { replicas = 1, tasks = [], plans, set = {}, container = {}, files, parameters = [] } = options;
  const manifest = JSON.stringify(setOf(set, container), null, 1).replace(
    '"REPLICAS"',
    '{{params.REPLICAS}}',
  );
  const own = [
    task('app', 'Apply', { resources: ['set.yaml'], preserve: ['spec.replicas'] }),
    task('scale', 'Scale', { statefulSet: 'db', replicas: '{{params.REPLICAS}}' }),
  ];
  return writePackage(context, {
    'operator.yaml': operatorOf(
      [...own, ...tasks],
      { deploy: planOf(['app', 'scale']), ...plans },
      { roles: options.roles },
    ),
    'params.yaml': {
      apiVersion: 'kplan.dev/v1',
      parameters: [
        { name: 'REPLICAS', type: 'integer', default: replicas },
        { name: 'VERSION', default: 'one' },
        ...parameters,
      ],
    },
    'templates/set.yaml': manifest,
    ...files,
  });
}

/** A namespace with the claim that holds the log. */
export async function serversNamespace(context) {
  await requireRealPods(context);
  const ns = await testNamespace(context);
  await ns.apply({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', ...claimOf('shared') });
  const inPod = async (script: string, pod = 'db-0') => {
    const { code, stdout, stderr } = await ns.kubectl(['exec', pod, '--', ...sh(script)]);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  return {
    ...ns,
    inPod,
    log: async () => (await inPod('cat /shared/log')).trim().split('\n'),
    /** By pod name. */
    uids: async () =>
      Object.fromEntries(
        (await ns.list('Pod', 'app=db')).map(({ metadata }) => [metadata.name, metadata.uid]),
      ),
    hold: (kind: string, name: string, held = true) =>
      ns.patch(kind, name, { metadata: { finalizers: held ? ['example.com/hold'] : null } }),
  };
}

export async function installServers(context, options: Options = {}) {
  const [ns, folder] = await Promise.all([serversNamespace(context), serversPackage(context, options)]);
  await expectExit(ns.kplan(['install', folder]), 0);
  return ns;
}

export const update = (...values: string[]) => [
  'update',
  ...INSTANCE,
  ...values.flatMap((value) => ['-p', value]),
];
export const trigger = (plan: string) => ['plan', 'trigger', '--name', plan, ...INSTANCE];
export const RESUME = ['plan', 'resume', ...INSTANCE];

/** Returns what the command printed. */
export async function expectExit(
  command: Promise<{ code: number | null; output: string }>,
  expected: number,
) {
  const { code, output } = await command;
  expect(code, output).toBe(expected);
  return output;
}

/** Kills the CLI, and ends its lease at once, as fifteen seconds would. */
export async function crash(ns, cli) {
  cli.kill('SIGKILL');
  await cli.done;
  for (const { metadata } of await ns.list('Lease')) await ns.remove('Lease', metadata.name);
}
