// Takes the usual ways in which a rollout gets stuck, and looks for the cause and the cure where an operator would.
import { expect, test } from 'vitest';
import { type TestApp, testApp } from '../support/app.ts';
import { eventually } from '../support/eventually.ts';
import { configMap, job, secret, sh, workload } from '../support/manifests.ts';
import { testNamespace } from '../support/namespace.ts';
import { requireRealPods } from '../support/real-pods.ts';

const lastLine = (text: string) => text.trimEnd().split('\n').at(-1);
const readyMessage = async (app: TestApp) =>
  (await app.instance()).status.conditions.find(({ type }) => type === 'Ready').message;

async function appOf(context, objects: object, good: string) {
  await requireRealPods(context);
  const parameters = [{ name: 'V', type: 'string', default: good }];
  return testApp(context, { apply: { app: objects }, parameters, plans: { deploy: ['app'] } });
}

/** Lets a command get stuck, sees the cause reach Ready while it still waits, and then presses Ctrl-C. */
async function getStuck(app: TestApp, words: string, cause: RegExp) {
  const command = app.start(words);
  await command.waitFor(cause);
  await eventually(async () => expect(await readyMessage(app)).toMatch(cause));
  command.kill('SIGINT');
  const { code, output } = await command.done;
  expect(code, output).toBe(4);
  return output;
}

/** Returns all that was printed. `cure` is the command with which each report must end. */
async function expectEverywhere(app: TestApp, output: string, cause: RegExp, cure: string) {
  const [get, kubectl, status, doctor] = await Promise.all([
    app.ns.kplan(['get', 'instances']),
    app.ns.kubectl(['get', 'instances.kplan.dev']),
    app.ok('plan status'),
    app.ok('doctor'),
  ]);
  const texts = [output, get.stdout, kubectl.stdout, await readyMessage(app), doctor.stdout];
  for (const text of [...texts, status.stdout.split('\n')[1]]) expect(text).toMatch(cause);
  const where = `--instance app-instance -n ${app.ns.name}`;
  for (const text of [output, status.stdout, doctor.stdout])
    expect(lastLine(text)).toContain(`: kplan ${cure} ${where}`);
  expect(get.stderr).toContain(`kplan doctor ${where}`);
  return {
    reports: [output, status.stdout, doctor.stdout],
    all: texts.join() + JSON.stringify(await app.runs()),
  };
}

test.concurrent('after a bad image the cure is a rollback, and history tells the story', async (context) => {
  const app = await appOf(
    context,
    workload('Deployment', 'web', {}, { image: '{{params.V}}', imagePullPolicy: 'Never' }),
    'busybox:1.35',
  );
  await app.ok('install');
  const cause = /Pod web-\S+: container main cannot start \(ErrImageNeverPull\).*absent:1/;
  const output = await getStuck(app, 'update -p V=absent:1', cause);
  expect(output).not.toContain('plan resume');
  await expectEverywhere(app, output, cause, 'rollback');
  await app.ok('rollback');
  expect(await readyMessage(app)).toMatch(/is rolled out$/);
  const { stdout: user } = await app.ns.kubectl([
    'auth',
    'whoami',
    '-o',
    'jsonpath={.status.userInfo.username}',
  ]);
  const rows = (await app.ok('plan history')).stdout.trimEnd().split('\n').slice(1);
  expect(rows.map((row) => row.split(/ {3,}/).slice(6, 8))).toEqual([
    [`${user} (kplan command)`, 'V: absent:1 → busybox:1.35'],
    [`${user} (kplan command)`, 'V: busybox:1.35 → absent:1'],
    [`${user} (kplan command)`, expect.stringMatching(/^installed app-1-0-0/)],
  ]);
});

test.concurrent('when a first install fits no node, the cure is an update', async (context) => {
  const app = await appOf(
    context,
    workload('StatefulSet', 'db', {}, { resources: { requests: { cpu: '{{params.V}}' } } }),
    '999',
  );
  const cause = /Pod db-0: unschedulable: .*Insufficient cpu/;
  const output = await getStuck(app, 'install', cause);
  expect(output).not.toContain('rollback');
  await expectEverywhere(app, output, cause, 'update -p NAME=VALUE');
  await app.ok('update -p V=1m');
});

const password = [{ name: 'PW', valueFrom: { secretKeyRef: { name: 'auth', key: 'pw' } } }];

test.concurrent('a crash loop shows its last lines, masked and safe for a terminal', async (context) => {
  const command = sh(
    String.raw`printf 'reading \033]0;title\007 settings\nFATAL: wrong password %s\nbye\n' $PW; exit 3`,
  );
  // The probe keeps the pod unready, however late a busy kubelet reports the crash.
  const container = { command, env: password, readinessProbe: { exec: { command: ['false'] } } };
  const app = await appOf(context, workload('StatefulSet', 'db', {}, container), '');
  await app.ns.apply(secret('auth', { pw: 'hunter2-hunter2' }));
  const cause = /crash-loops \(CrashLoopBackOff\): exited with 3: FATAL: wrong password \[redacted\]/;
  const install = app.start('install');
  await install.waitFor(/│ bye/);
  await eventually(async () => expect(await readyMessage(app)).toMatch(cause));
  install.kill('SIGINT');
  const { reports, all } = await expectEverywhere(
    app,
    (await install.done).output,
    cause,
    'update -p NAME=VALUE',
  );
  for (const text of reports) {
    expect(text).toMatch(
      /│ reading \\u001b\]0;title\\u0007 settings\n.*│ FATAL: wrong password \[redacted\]\n.*│ bye\n/,
    );
    expect(text).toContain(`kubectl logs db-0 -c main --previous -n ${app.ns.name}`);
  }
  expect(all).not.toContain('hunter2');
});

test.concurrent("a failing Job shows its error, and not psql's caret", async (context) => {
  const script = String.raw`printf 'ERROR:  no table t\nLINE 1: select * from t\n                      ^\n'; exit 1`;
  const app = await appOf(context, job('migrate', script), '');
  const { output } = await app.exits(1, 'install');
  const cause = /Job migrate-\w+: failed: container main exited with 1: ERROR: {2}no table t/;
  const { reports } = await expectEverywhere(app, output, cause, 'plan resume');
  for (const text of reports) expect(text).toMatch(/kplan plan logs --run app-instance-deploy-/);
});

test.concurrent(
  'the commands that are suggested for a missing Secret work as they are printed',
  async (context) => {
    const app = await appOf(context, workload('Deployment', 'web', {}, { env: password }), '');
    const cause = /secret "auth" not found/;
    const output = await getStuck(app, `install --kubeconfig ${app.ns.kubeconfig}`, cause);
    const create = `create secret generic auth --from-literal=pw=VALUE -n ${app.ns.name}`;
    const { reports } = await expectEverywhere(app, output, cause, 'plan resume');
    for (const text of reports) expect(text).toContain(`kubectl ${create}`);
    const pasted = (program: string) =>
      new RegExp(`: ${program} (.* --kubeconfig .*)`).exec(output)![1]!.split(' ');
    expect(await app.ns.kubectl(pasted('kubectl'))).toMatchObject({ code: 0 });
    // The kubelet would try again only after several seconds.
    for (const { metadata } of await app.ns.list('Pod')) await app.ns.remove('Pod', metadata.name);
    expect(await app.ns.kplan(pasted('kplan'))).toMatchObject({ code: 0 });
  },
);

test.concurrent('update puts back a deleted object, or says why it does not', async (context) => {
  const app = await testApp(context, {
    apply: { app: configMap('conf', { a: 'b' }) },
    plans: { deploy: ['app'] },
  });
  await app.ok('install');
  await app.ns.remove('ConfigMap', 'conf');
  await app.ns.patch('Instance', 'app-instance', { spec: { drift: 'ignore' } });
  const held = (await app.ok('update')).output;
  expect(held).toBe('ConfigMap conf was deleted. Nothing was put back, because spec.drift is ignore.\n');
  await app.ns.patch('Instance', 'app-instance', {
    spec: { drift: 'report', schedules: [{ plan: 'deploy', cron: '99 * * * *' }] },
  });
  const { stdout } = await app.ok('doctor');
  expect(stdout).toMatch(/has a bad schedule: .*99/);
  expect(stdout).toMatch(/has drifted: ConfigMap conf was deleted\n +fix: .*: kplan update --instance/);
  expect((await app.ok('update')).output).toContain('ConfigMap conf was deleted. Running plan deploy');
  expect((await app.ns.get('ConfigMap', 'conf')).data).toEqual({ a: 'b' });
  expect((await app.ok('update')).output).toContain('is up to date');
});

test.concurrent('doctor says why the pods of a controller cannot start', async (context) => {
  await requireRealPods(context);
  const ns = await testNamespace(context);
  const labels = { 'app.kubernetes.io/name': 'kplan', 'app.kubernetes.io/managed-by': 'kplan' };
  const container = { image: 'absent:1', imagePullPolicy: 'Never', args: [`--watch-namespace=${ns.name}`] };
  await ns.apply({
    ...workload('Deployment', 'kplan-controller', {}, container),
    metadata: { name: 'kplan-controller', labels },
  });
  await eventually(async () => expect(JSON.stringify(await ns.list('Pod'))).toContain('ErrImageNeverPull'));
  const { stdout } = await ns.kplan(['doctor']);
  expect(stdout).not.toContain('✓ controller');
  expect(stdout).toMatch(
    /! controller +the controller is installed but not running.*absent:1.*\n +fix: .*kubectl set image/,
  );
});
