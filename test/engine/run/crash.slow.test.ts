import { describe, expect, test } from 'vitest';
import {
  allSteps,
  appFiles,
  type AppSpec,
  phaseOf,
  stepsOf,
  testApp,
  type TestApp,
} from '../../support/app.ts';
import { ensureInitialized } from '../../support/cli.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy, type SeenRequest } from '../../support/fault-proxy.ts';
import { claim, configMap, job, secret, sh, workload } from '../../support/manifests.ts';
import { requireRealPods } from '../../support/real-pods.ts';

const child = appFiles({
  apply: { config: configMap('of-child') },
  plans: { deploy: ['config'] },
  operator: { name: 'child' },
});
const { apiVersion: _version, kind: _kind, ...claimTemplate } = claim('data');
const log = (word: string) => sh(`echo ${word} >> /data/log`);

const everyKind: AppSpec = {
  parameters: [{ name: 'PASSWORD', secret: true, generate: { length: 16 } }],
  apply: {
    app: [
      secret('password', { value: '{{params.PASSWORD}}' }),
      workload(
        'StatefulSet',
        'db',
        { replicas: 0, updateStrategy: { type: 'OnDelete' }, volumeClaimTemplates: [claimTemplate] },
        { volumeMounts: [{ name: 'data', mountPath: '/data' }] },
      ),
    ],
    scratch: configMap('scratch'),
    work: job('work', 'echo N=1 > /dev/termination-log', { ttlSecondsAfterFinished: 0 }),
    last: configMap('last', { n: '{{outputs.work.N}}' }),
  },
  tasks: {
    scale: ['Scale', { statefulSet: 'db', replicas: 1 }],
    first: ['Exec', { pod: 'db-0', command: log('first'), idempotent: true }],
    roll: ['Roll', { statefulSet: 'db', all: true, after: log('rolled') }],
    grow: ['ExpandVolumes', { statefulSet: 'db', claim: 'data', size: '2Gi' }],
    look: ['Wait', { apiVersion: 'v1', kind: 'ConfigMap', name: 'scratch' }],
    sure: ['Assert', { that: 'outputs.work.N == "1"' }],
    ask: ['Approve', { message: 'go on?' }],
    drop: ['Delete', { resources: ['scratch.yaml'] }],
    child: ['Operator', { package: './child' }],
  },
  plans: {
    deploy: {
      phases: [
        phaseOf([
          'app',
          'scratch',
          'work',
          'scale',
          'first',
          'roll',
          'grow',
          'look',
          'sure',
          'ask',
          'drop',
          'child',
        ]),
      ],
      finally: stepsOf(['last']),
    },
  },
  files: Object.fromEntries(Object.entries(child).map(([name, content]) => [`child/${name}`, content])),
};

/** What a write does, less all that differs when another executor repeats it. Undefined for a read. */
function identityOf({ method, path, query, body }: SeenRequest) {
  if (path.endsWith('/exec')) return `exec ${query.getAll('command').join(' ')}`;
  if (method === 'GET' || (method === 'PATCH' && path.includes('/leases/'))) return undefined;
  if (path.endsWith('/selfsubjectreviews')) return undefined;
  if (path.includes('/leases')) return `${method} lease`;
  const { metadata, status, spec } = JSON.parse(body || '{}');
  const volatile = /^(executor|lease|message|since|deadline|lastTransitionTime|warnings|.*At|queuedAs)$/;
  const gist = path.endsWith('/status')
    ? status
    : [metadata?.name, metadata?.annotations, method === 'PATCH' && spec];
  return `${method} ${path} ${JSON.stringify(gist, (key, value) => (volatile.test(key) ? undefined : value))}`;
}

function answered(request: SeenRequest) {
  return eventually(() => expect(request.status).toBeDefined());
}

async function approveWhenAsked(app: TestApp) {
  const run = await eventually(() => app.whenActive(/"approval"/), { timeout: 1_200_000 });
  const approved = allSteps(run).flatMap(({ tasks }) => tasks.flatMap(({ approval }) => approval ?? []));
  await app.ns.patch('PlanRun', run.metadata.name, { spec: { approved } });
}

describe.concurrent('an executor that dies', () => {
  test('before and after each write of a plan with every task kind is resumed to the same end', async (context) => {
    await requireRealPods(context);
    // It reads the Instance before its first command, so the CRDs must exist already.
    await ensureInitialized();
    const [app, proxy] = await Promise.all([testApp(context, everyKind), faultProxy(context)]);
    const kills = new Map<string, number>();
    let command: ReturnType<TestApp['start']>;
    let alive = true;
    let landing: SeenRequest | undefined;
    proxy.intercept(async (request) => {
      const identity = identityOf(request);
      if (!alive) return 'drop';
      const count = identity === undefined ? 2 : (kills.get(identity) ?? 0);
      if (count === 2) return undefined;
      kills.set(identity!, count + 1);
      // An exec is a conversation: it has been made only once the pod has answered.
      if (count === 1 && identity!.startsWith('exec')) {
        return void answered(request).then(() => command.kill('SIGKILL'));
      }
      alive = false;
      if (count === 1) landing = request;
      command.kill('SIGKILL');
      await command.done;
      return count === 0 ? 'drop' : undefined;
    });
    const approved = approveWhenAsked(app);
    for (let result; result?.code !== 0;) {
      const words = (await app.instance()) ? 'plan resume' : 'install';
      alive = true;
      command = app.ns.start(app.argsOf(words, []), { env: { KUBECONFIG: proxy.kubeconfig } });
      result = await command.done;
      expect(result.signal === 'SIGKILL' || result.code === 0, result.output).toBe(true);
      // The write that was let through has to land first.
      if (landing) await answered(landing);
      if (result.code !== 0) await app.dropLeases();
    }
    await approved;

    const runs = await app.runs();
    expect(runs.map(({ spec, status }) => `${spec.instance} ${status.state}`)).toEqual([
      'app-instance COMPLETE',
      'app-instance-child COMPLETE',
    ]);
    expect(allSteps(runs[0]).filter(({ state, attempt }) => state !== 'COMPLETE' || attempt !== 1)).toEqual(
      [],
    );
    const made = (kind: string) =>
      proxy.requests.filter(({ path, status }) => path.includes(kind) && status === 201);
    expect([made('/jobs/').length, made('/eviction').length]).toEqual([1, 1]);
    expect(await app.names('ConfigMap')).toEqual(['last', 'of-child']);
    expect((await app.ns.get('PersistentVolumeClaim', 'data-db-0')).status.capacity.storage).toBe('2Gi');
    // An idempotent Exec that was cut off may be repeated, but never once a later task has acted.
    expect((await app.ns.kubectl(['exec', 'db-0', '--', 'cat', '/data/log'])).stdout).toMatch(
      /^(first\n)+(rolled\n)+$/,
    );
    const stored = await app.ns.get('Secret', 'app-instance-kplan-generated');
    expect((await app.ns.get('Secret', 'password')).data.value).toBe(stored.data.PASSWORD);
    for (const { status } of await app.ns.list('Instance'))
      expect([status.claim, status.activeRun, status.owed]).toEqual([undefined, undefined, []]);
    expect(await app.names('Lease', '')).toEqual([]);
    expect([...kills.values()].reduce((sum, count) => sum + count)).toBeGreaterThan(80);
  });

  const gated = {
    apply: { after: configMap('after') },
    gates: ['gate'],
    plans: { deploy: ['gate', 'after'] },
  };

  test('holds its Instance for no more than 15 seconds', async (context) => {
    const app = await testApp(context, gated);
    const install = app.start('install');
    await app.whenActive(/open-gate/);
    install.kill('SIGKILL');
    await install.done;
    const [{ spec }] = await app.ns.list('Lease');
    expect(spec.leaseDurationSeconds).toBeLessThan(15);
    await app.open('gate');
    await app.ok('plan resume');
    const taken = Date.parse((await app.ns.get('ConfigMap', 'after')).metadata.creationTimestamp);
    expect(taken + 2000).toBeGreaterThan(Date.parse(spec.renewTime) + spec.leaseDurationSeconds * 1000);
    expect([await app.names('Lease', ''), (await app.instance()).status.claim]).toEqual([[], undefined]);
  });

  test('or was paused past its lease changes nothing when it wakes', async (context) => {
    const [app, proxy] = await Promise.all([testApp(context, gated), faultProxy(context)]);
    const sleeper = app.ns.start(app.argsOf('install', []), { env: { KUBECONFIG: proxy.kubeconfig } });
    await app.whenActive(/open-gate/);
    sleeper.kill('SIGSTOP');
    await app.open('gate');
    await app.ok('plan resume');
    await app.ns.remove('ConfigMap', 'after');
    const before = [await app.instance(), await app.runs(), proxy.requests.length];
    sleeper.kill('SIGCONT');
    await sleeper.done;
    const writes = proxy.requests
      .slice(before[2])
      .filter(({ method, path }) => method !== 'GET' && !path.includes('/leases/'));
    expect(writes).toEqual([]);
    expect([await app.instance(), await app.runs(), await app.names('ConfigMap')]).toEqual([
      before[0],
      before[1],
      [],
    ]);
  });

  test('is not needed when the API server is away for longer than a Lease lasts', async (context) => {
    const [app, proxy] = await Promise.all([testApp(context, gated), faultProxy(context)]);
    const install = app.ns.start(app.argsOf('install', []), { env: { KUBECONFIG: proxy.kubeconfig } });
    await app.whenActive(/open-gate/);
    const mend = proxy.intercept(() => 'drop');
    proxy.resetConnections();
    await install.waitFor(/lost Lease/);
    mend();
    await app.open('gate');
    expect(await install.done).toMatchObject({ code: 0 });
    expect(await app.runs()).toHaveLength(1);
  });

  test('is succeeded by only one of two CLIs that start together', async (context) => {
    const app = await testApp(context, gated);
    const proxies = await Promise.all([faultProxy(context), faultProxy(context)]);
    await app.ok('install --no-wait');
    const both = proxies.map(({ kubeconfig }) =>
      app.ns.start(app.argsOf('plan resume', []), { env: { KUBECONFIG: kubeconfig } }),
    );
    await Promise.all(both.map(({ waitFor }) => waitFor(/open-gate/)));
    await app.open('gate');
    for (const { done } of both) expect(await done).toMatchObject({ code: 0 });
    const executed = proxies.map(({ requests }) =>
      requests.some(
        ({ method, path, status }) => method !== 'GET' && /planruns|configmaps/.test(path) && status! < 300,
      ),
    );
    expect(executed.filter(Boolean)).toHaveLength(1);
  });
});
