import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { appFiles, type AppSpec, phaseOf, testApp } from '../support/app.ts';
import { faultProxy } from '../support/fault-proxy.ts';
import { configMap, job, secret } from '../support/manifests.ts';
import { writePackage } from '../support/package-folder.ts';
import { requireRealPods } from '../support/real-pods.ts';

const simple: AppSpec = {
  apply: { config: configMap('config', { size: '{{params.SIZE}}' }) },
  gates: ['gate'],
  tasks: {
    refuse: ['Assert', { that: 'false', message: 'it never works' }],
    ask: ['Approve', { message: 'Sure?' }],
  },
  parameters: [{ name: 'SIZE', type: 'integer', default: 1, minimum: 1 }],
  plans: {
    deploy: { message: 'size {{params.SIZE}}', phases: [phaseOf(['config'])] },
    fail: ['refuse'],
    slow: ['gate'],
    ask: ['ask'],
  },
};

test.concurrent(
  'with -o, standard output holds the PlanRun alone, and the exit code follows its state',
  async (context) => {
    const app = await testApp(context, simple);
    const installed = await app.ok('install --wait -o json');
    expect(installed.json()).toMatchObject({
      kind: 'PlanRun',
      status: { state: 'COMPLETE', message: 'size 1' },
    });
    expect(installed.stderr).toContain('main/config  COMPLETE');
    const failed = await app.exits(1, 'plan trigger --name fail -o yaml');
    expect(parse(failed.stdout).status.state).toBe('FAILED');
    const [status, history, table, tree] = await Promise.all(
      ['plan status -o json', 'plan history -o json', 'plan history', 'plan status'].map((words) =>
        app.ok(words),
      ),
    );
    expect(status.json().metadata.name).toBe(parse(failed.stdout).metadata.name);
    expect(history.json().items.map(({ spec }) => spec.plan)).toEqual(['fail', 'deploy']);
    expect(table.stdout).toMatch(
      /^NAME +PLAN +STATE.*\n\S+ +fail +FAILED .*it never works\n\S+ +deploy +COMPLETE/,
    );
    expect(tree.stdout).toMatch(
      /^app-instance {2}fail {2}FAILED.*\nstep main\/refuse: it never works\n\n└─ main\n {3}└─ ✗ refuse.*\n.*: kplan plan resume --run .*\n$/,
    );
  },
);

test.concurrent('update, --reset, rollback, get and uninstall say what they did', async (context) => {
  const app = await testApp(context, simple);
  await app.ok('install -p SIZE=2');
  expect((await app.ok('update --reset SIZE')).stdout).toMatch(/COMPLETE.*\nsize 1\n$/);
  expect((await app.ok('rollback')).stdout).toMatch(/data is not rolled back[^]*size 2\n$/);
  const same = await app.ok('update -p SIZE=2 -o json');
  expect(same.stderr).toContain('no plan had to run');
  expect(same.json().status.message).toBe('size 2');
  const [instances, versions, runs] = await Promise.all(
    ['get instances', 'get operatorversion -o json', 'get runs -A'].map((words) =>
      app.ns.kplan(words.split(' ')),
    ),
  );
  expect(instances.stdout).toMatch(/\napp-instance +app-1-0-0-\w+ +True/);
  expect(versions.json().items).toMatchObject([{ spec: { name: 'app', version: '1.0.0' } }]);
  expect(runs.stdout.split('\n').filter((line) => line.startsWith(app.ns.name))).toHaveLength(3);
  expect((await app.ok('uninstall')).stdout).toContain('Instance app-instance is uninstalled.');
  expect(await app.ns.kplan(['get', 'instances'])).toMatchObject({ code: 0, stdout: '' });
});

test.concurrent.for(['SIGINT', 'SIGTERM'] as const)(
  '%s exits 4, and the command that it prints goes on',
  async (signal, context) => {
    const app = await testApp(context, simple);
    await app.ok('install');
    const running = app.start('plan trigger --name slow');
    await running.waitFor(/open-gate/);
    running.kill(signal);
    const { code, stderr } = await running.done;
    expect(code).toBe(4);
    expect(await app.ns.list('Lease')).toEqual([]);
    await app.open('gate');
    const resumed = await app.ns.kplan(/To continue: kplan (.*)/.exec(stderr)![1]!.split(' '));
    expect(resumed.code, resumed.output).toBe(0);
    expect(await app.runs('slow')).toMatchObject([{ status: { state: 'COMPLETE' } }]);
  },
);

test.concurrent(
  '--no-wait, --timeout and plan status --wait tell an unfinished run from a cancelled one',
  async (context) => {
    const app = await testApp(context, simple);
    await app.ok('install');
    expect((await app.ok('plan trigger --name slow --no-wait')).stdout).toMatch(
      /Run \S+ was created.*plan resume/,
    );
    await app.ns.patch('Instance', 'app-instance', { spec: { suspend: true } });
    expect((await app.ok('plan status')).stdout).toContain('begins once spec.suspend');
    await app.ns.patch('Instance', 'app-instance', { spec: { suspend: false } });
    expect((await app.exits(4, 'plan resume --timeout 1s')).stderr).toContain('Stopped waiting after 1s');
    const watching = app.start('plan status --wait -o json');
    await watching.waitFor(/Nothing is executing this run/);
    await app.ok('plan cancel');
    const watched = await watching.done;
    expect([watched.code, watched.json().status.state]).toEqual([1, 'CANCELLED']);
  },
);

test.concurrent('a spec that calls for no plan distracts neither resume nor rollback', async (context) => {
  const app = await testApp(context, simple);
  const touch = (drift: string) => app.ns.patch('Instance', 'app-instance', { spec: { drift } });
  await app.ok('install');
  await app.ok('update -p SIZE=2');
  await app.exits(1, 'plan trigger --name fail');
  await touch('ignore');
  await app.exits(1, 'plan resume --local');
  const [, again] = await app.runs('fail');
  // The name may differ from the run's executor, because a command that stalls takes a new Lease.
  expect(again.metadata.annotations['kplan.dev/executor']).toMatch(/^kplan-executor-/);
  await touch('report');
  expect((await app.ok('rollback')).stdout).toMatch(/size 1\n$/);
});

test.concurrent('rollback refuses to undo a change that was only in a source', async (context) => {
  const app = await testApp(context, simple);
  const SIZE = { valueFrom: { configMapKeyRef: { name: 'source', key: 'size' } } };
  await Promise.all([app.ok('install'), app.ns.apply(configMap('source', { size: '2' }))]);
  await app.ns.patch('Instance', 'app-instance', { spec: { parameters: { SIZE } } });
  await app.ok('update');
  await app.ns.apply(configMap('source', { size: '3' }));
  expect((await app.ok('update')).stdout).toMatch(/size 3\n$/);
  expect((await app.exits(2, 'rollback')).stderr).toContain('only applied a changed Secret or ConfigMap');
});

test.concurrent('resuming a run does not finish a deletion in its place', async (context) => {
  const app = await testApp(context, { ...simple, plans: { ...simple.plans, cleanup: ['config'] } });
  await app.ok('install');
  const { metadata } = (await app.exits(1, 'plan trigger --name fail -o json')).json();
  await app.ns.kubectl(['delete', 'instance', 'app-instance', '--wait=false']);
  expect((await app.exits(2, 'plan resume --run', metadata.name)).stderr).toContain('is being deleted');
  expect(await app.runs('cleanup')).toEqual([]);
  await app.ok('plan resume');
  expect(await app.instance()).toBeUndefined();
});

test.concurrent('a suggested command names the same cluster and the same run', async (context) => {
  const app = await testApp(context, simple);
  await app.ok('install');
  await app.ok('plan trigger --name slow --no-wait');
  const queued = await app.ok('plan trigger --name fail --no-wait -o json --kubeconfig', app.ns.kubeconfig);
  const where = `--instance app-instance -n ${app.ns.name}`;
  expect(queued.stderr).toContain(
    `kplan plan resume --run ${queued.json().metadata.name} ${where} --kubeconfig ${app.ns.kubeconfig}\n`,
  );
  const resuming = app.start('plan resume');
  await app.whenActive(/open-gate/);
  resuming.kill('SIGINT');
  await resuming.done;
  expect((await app.ok('update -p SIZE=2 --no-wait')).stdout).toContain(
    `To continue: kplan update ${where}\n`,
  );
  expect((await app.ok('plan cancel --no-wait')).stdout).toMatch(
    /is asked to stop.*To continue: kplan plan cancel --run app-instance-slow-/,
  );
});

test.concurrent(
  'a refused spec is not hidden behind a run that completed, or behind none',
  async (context) => {
    const app = await testApp(context, { ...simple, plans: { ...simple.plans, again: ['config'] } });
    await app.ok('install');
    await app.ns.patch('Instance', 'app-instance', { spec: { parameters: { SIZE: 0 } } });
    await app.ok('plan trigger --name again');
    expect((await app.exits(1, 'plan resume')).stderr).toContain('SIZE must be at least 1');
    const { apiVersion, kind, spec } = await app.instance();
    await app.ns.apply({ apiVersion, kind, metadata: { name: 'other' }, spec });
    await app.exits(1, 'plan resume --instance other');
    expect((await app.exits(2, 'plan status --instance other')).stderr).toMatch(
      /no runs yet: .*SIZE must be/,
    );
  },
);

test.concurrent('a run that awaits approval prints the command that gives it', async (context) => {
  const app = await testApp(context, simple);
  await app.ok('install');
  const running = app.start('plan trigger --name ask');
  const [, command] = await running.waitFor(/To continue: kplan (.*)\n/);
  await app.whenActive(/AWAITING_APPROVAL/);
  expect((await app.ns.kplan(command!.split(' '))).stdout).toMatch(/^Approved ask in run \S+\.\n$/);
  expect((await running.done).code).toBe(0);
});

test.concurrent('bad input gets one clear message, and nothing is written', async (context) => {
  const [app, proxy] = await Promise.all([testApp(context, simple), faultProxy(context)]);
  const broken = await writePackage(context, {
    ...appFiles(simple),
    'templates/config.yaml': 'a: {{params.SIZ}}',
    'bad.yaml': 'a: [',
  });
  const cases: [string, RegExp][] = [
    [`install ${broken}`, /templates\/config.yaml:1:\d+: unknown parameter SIZ \(did you mean SIZE\?\)/],
    ['install ./no-such-folder', /no-such-folder/],
    [`install ${app.folder} -p SIZE=0`, /SIZE.* 1/],
    [`install ${app.folder} -p SIZES=2`, /did you mean SIZE/],
    [`install ${app.folder} -P ${join(broken, 'bad.yaml')}`, /bad.yaml:1:\d+/],
    [`install ${app.folder} --value-from SIZE=hunter2`, /^(?!.*hunter2).*KEY=SECRET:KEY/],
    [`install ${app.folder} --instance Bad_Name`, /cannot name an Instance/],
    [`install ${app.folder} --kubeconfig ${join(broken, 'bad.yaml')}`, /bad.yaml/],
    [`install ${app.folder} --context nowhere`, /nowhere/],
    ['plan trigger --name deploy --instance nobody', /there is no Instance nobody/],
    ['uninstall --purge --instance instance/db', /cannot name an Instance/],
    ['plan status --instance with.dots', /there is no Instance with.dots/],
  ];
  for (const [line, message] of cases) {
    const env = { KUBECONFIG: proxy.kubeconfig };
    const { code, stdout, stderr } = await app.ns.kplan(line.split(' '), { env });
    expect({ code, stdout, stderr }, line).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(stderr.match(/^error: /gm), line).toHaveLength(1);
    expect(stderr, line).not.toMatch(/^\s+at |KPLAN_DEBUG/m);
  }
  expect(proxy.requests.length).toBeGreaterThan(0);
  expect(proxy.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test.concurrent('a cluster that refuses us, lacks the CRDs or does not answer exits 3', async (context) => {
  const [app, proxy] = await Promise.all([testApp(context, simple), faultProxy(context)]);
  const stranger = await app.ns.kubeconfigFor('stranger');
  expect((await app.exits(3, 'install --kubeconfig', stranger)).stderr).toMatch(
    /^error: cannot get Instance .* is forbidden/,
  );
  expect((await app.exits(3, 'install -n no-such-namespace')).stderr).toContain(
    'kubectl create namespace no-such-namespace',
  );
  const stop = proxy.intercept(({ path }) =>
    path.includes('kplan.dev') ? { status: 404, body: '404 page not found' } : undefined,
  );
  expect((await app.exits(3, 'install --kubeconfig', proxy.kubeconfig)).stderr).toMatch(
    /kplan init --kubeconfig \S+\n$/,
  );
  stop();
  proxy.inject('drop', () => true, Infinity);
  expect((await app.exits(3, 'plan history --kubeconfig', proxy.kubeconfig)).stderr).toMatch(
    /^error: .*127\.0\.0\.1.*\n$/,
  );
});

test.concurrent(
  'plan logs follows a Job live, redacted, and shows the recorded tail once its pods are gone',
  async (context) => {
    await requireRealPods(context);
    const script =
      'echo "first $PASSWORD"; until [ -e /tmp/go ]; do sleep 0.2; done; seq 60; echo N=7 > /dev/termination-log';
    const app = await testApp(context, {
      apply: {
        login: secret('login', { PASSWORD: '{{params.PASSWORD}}' }),
        talk: job('talk', script, {}, { envFrom: [{ secretRef: { name: 'login' } }] }),
      },
      parameters: [{ name: 'PASSWORD', secret: true }],
      plans: { deploy: ['login', 'talk'] },
    });
    await app.ns.apply(secret('mine', { word: 'planted-secret' }));
    const installing = app.start('install --value-from PASSWORD=mine:word');
    await app.whenActive(/"jobs"/);
    const following = app.start('plan logs --follow');
    await following.waitFor(/first \[redacted\]/);
    const [pod] = await app.names('Pod');
    await app.ns.kubectl(['exec', pod, '--', 'touch', '/tmp/go']);
    const followed = await following.done;
    expect(followed.code).toBe(0);
    expect(followed.stdout).toMatch(
      /^── main\/talk: Job .*\nfirst \[redacted\]\n1\n[^]*\n60\n── Job \S+ succeeded \(exit code 0.*\n── output N=7\n$/,
    );
    await installing.done;

    // Without the value to redact, only the lines that were redacted in time may be shown.
    await app.ns.remove('Secret', 'app-instance-kplan-values');
    const recorded = /recorded last lines of container main\n11\n[^]*\n60\n/;
    expect((await app.ok('plan logs')).stdout).toMatch(recorded);
    await app.ns.kubectl(['delete', 'jobs', '--all', '--cascade=foreground']);
    expect((await app.ok('plan logs --follow')).stdout).toMatch(recorded);
  },
);
