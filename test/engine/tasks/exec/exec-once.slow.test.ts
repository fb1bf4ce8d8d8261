import { describe, expect, test, type TestContext } from 'vitest';
import { allSteps, type AppSpec, testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { sh, workload } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';

/** Logs its start, works until the test lets it end, and logs its end. */
const WORK = [
  '/bin/sh',
  '-c',
  'echo start >> /tmp/log; until [ -e /tmp/go ]; do /bin/sleep 0.2; done; echo end >> /tmp/log',
];
const NO_SHELL = { env: [{ name: 'PATH', value: '/nowhere' }], command: ['/bin/sleep', '3600'] };
const WAITING = /waiting for an earlier attempt of the command to end/;

const exec = (spec: object = {}): [string, object] => ['Exec', { pod: 'box-0', command: WORK, ...spec }];

async function installBox(context: TestContext, spec: Pick<AppSpec, 'tasks' | 'plans'>, container = {}) {
  await requireRealPods(context);
  const box = workload('StatefulSet', 'box', { updateStrategy: { type: 'OnDelete' } }, container);
  const app = await testApp(context, { ...spec, apply: { box }, plans: { deploy: ['box'], ...spec.plans } });
  await app.ok('install');
  const inBox = async (script: string) =>
    (await app.ns.kubectl(['exec', 'box-0', '--', '/bin/sh', '-c', script])).stdout;
  const log = async () => (await inBox('/bin/cat /tmp/log')).trim().replaceAll('\n', ' ');
  return {
    ...app,
    inBox,
    log,
    begun: () => eventually(async () => expect(await log()).toBe('start')),
    letEnd: () => inBox(': > /tmp/go'),
    /** Kills the CLI once the command has begun. */
    async crash(plan: string) {
      const cli = app.start(`plan trigger --name ${plan}`);
      await this.begun();
      cli.kill('SIGKILL');
      await cli.done;
      await app.dropLeases();
    },
  };
}

describe.concurrent('a command whose end was not seen', () => {
  test('is not retried after a timeout, and a later run waits for it', async (context) => {
    const app = await installBox(context, {
      tasks: { work: exec() },
      plans: { hasty: [{ name: 'work', tasks: ['work'], timeout: '15s', retries: 1 }], patient: ['work'] },
    });
    await app.exits(1, 'plan trigger --name hasty');
    const [run] = await app.runs('hasty');
    expect(run.status.message).toMatch(/timed out after 15s.*the outcome is unknown/);
    expect(run.status.message).not.toContain('failed too');
    expect(allSteps(run)[0].attempt).toBe(1);

    const later = app.start('plan trigger --name patient');
    await app.whenActive(WAITING);
    await app.letEnd();
    expect((await later.done).code).toBe(0);
    expect(await app.log()).toBe('start end start end');
    expect(JSON.stringify((await app.instance()).metadata.annotations ?? {})).not.toContain('unfinished');
  });

  test('fails the resumed run, and is not run again', async (context) => {
    const app = await installBox(context, {
      tasks: { work: exec() },
      plans: { work: [{ name: 'work', tasks: ['work'], retries: 1 }] },
    });
    await app.crash('work');
    await app.letEnd();
    expect((await app.exits(1, 'plan resume')).output).toMatch(/the outcome is unknown/);
    expect(await app.log()).toBe('start end');
  });

  test.for<[string, [string, object]]>([
    ['idempotent', exec({ idempotent: true })],
    ['until', exec({ until: 'exitCode == 0' })],
  ])('runs again with %s, once the first has ended', async ([, work], context) => {
    const app = await installBox(context, { tasks: { work }, plans: { work: ['work'] } });
    await app.crash('work');
    const resumed = app.start('plan resume');
    await app.whenActive(WAITING);
    await app.letEnd();
    expect((await resumed.done).code).toBe(0);
    expect(await app.log()).toBe('start end start end');
  });

  test("holds up a Roll's next run after a cancel, even if its mark is lost", async (context) => {
    const app = await installBox(context, {
      tasks: { roll: ['Roll', { statefulSet: 'box', all: true, before: WORK }] },
      plans: { restart: ['roll'] },
    });
    const first = app.start('plan trigger --name restart');
    await app.begun();
    await app.run('plan cancel --force');
    await first.done;
    const marks = Object.keys((await app.instance()).metadata.annotations).filter((key) =>
      key.startsWith('unfinished.kplan.dev/'),
    );
    expect(marks).toHaveLength(1);
    await app.ns.patch('Instance', 'app-instance', { metadata: { annotations: { [marks[0]!]: null } } });
    const second = app.start('plan trigger --name restart');
    await app.whenActive(WAITING);
    expect(await app.log()).toBe('start');
    await app.letEnd();
    expect((await second.done).code).toBe(0);
  });

  test('blocks a repeat in a container with no shell, until someone vouches for its end', async (context) => {
    const spec = { tasks: { work: exec({ idempotent: true }) }, plans: { work: ['work'] } };
    const app = await installBox(context, spec, NO_SHELL);
    await app.crash('work');
    const resumed = app.start('plan resume');
    const { status } = await app.whenActive(/has no shell with which to check/);
    expect(await app.log()).toBe('start');
    await app.letEnd();
    await eventually(async () => expect(await app.log()).toBe('start end'));
    const advice = await app.ns.kubectl(/run: kubectl (.*)/.exec(status.message)![1]!.split(' '));
    expect(advice.code, advice.output).toBe(0);
    expect((await resumed.done).code).toBe(0);
    expect(await app.log()).toBe('start end start end');
  });

  test.for([
    ['a shell', {}],
    ['no shell', NO_SHELL],
  ] as const)('is told from one that was refused, with %s', async ([, container], context) => {
    const app = await installBox(context, { tasks: { work: exec() }, plans: { work: ['work'] } }, container);
    const proxy = await faultProxy(context);
    const first = container === NO_SHELL ? WORK[0] : 'sh';
    const refusals = proxy.inject({ status: 503 }, ({ query }) => query.get('command') === first, 2);
    const env = { KUBECONFIG: proxy.kubeconfig };
    const cli = app.ns.start(app.argsOf('plan trigger --name work', []), { env });
    await app.begun();
    expect(refusals()).toBe(2);
    proxy.resetConnections();
    const { code, output } = await cli.done;
    expect([code, await app.log()], output).toEqual([1, 'start']);
    expect(output).toMatch(/the outcome is unknown/);
  });
});

describe.concurrent("a command's input", () => {
  const CLOSES = ['/bin/sh', '-c', 'exec >&- 2>&-; exec /bin/dd of=/tmp/input'];

  test('arrives whole though the command closes its output first', async (context) => {
    const app = await installBox(
      context,
      {
        tasks: {
          store: exec({ command: CLOSES, stdin: `\n${'x'.repeat(300_000)}` }),
          // The supervising shell must not change what a command sees.
          alone: exec({ command: sh('test -z "$(grep only-in-the-command /proc/$PPID/cmdline)"') }),
          env: exec({
            command: ['env'],
            until: 'true',
            failWhen: 'stdout.contains("kplan_") || !stdout.contains("a.b=c *\\nd\\n\\n")',
          }),
          empty: exec({ command: sh('cat; echo -n $#'), until: 'true', failWhen: 'stdout != "0"' }),
        },
        plans: { work: ['store', 'alone', 'env', 'empty'] },
      },
      { env: [{ name: 'a.b', value: 'c *\nd\n' }] },
    );
    await app.ok('plan trigger --name work');
    expect(await app.inBox('wc -c < /tmp/input')).toBe('300001\n');
  });

  test('arrives with no shell too', async (context) => {
    const tasks = { store: exec({ command: ['/bin/tee', '/tmp/input'], stdin: 'hello' }) };
    const app = await installBox(context, { tasks, plans: { work: ['store'] } }, NO_SHELL);
    await app.ok('plan trigger --name work');
    expect(await app.inBox('/bin/cat /tmp/input')).toBe('hello');
  });

  test('is refused at once by a server older than 1.30', async (context) => {
    const [app, proxy] = await Promise.all([
      testApp(context, { tasks: { say: exec({ stdin: 'hello' }) }, plans: { deploy: ['say'] } }),
      faultProxy(context),
    ]);
    const body = JSON.stringify({ gitVersion: 'v1.29.8-gke.100' });
    proxy.intercept(({ path }) => (path === '/version' ? { status: 200, body } : undefined));
    const { code, output } = await app.ns.kplan(app.argsOf('install', []), {
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    expect(code, output).toBe(1);
    expect(output).toContain('needs Kubernetes 1.30 or newer, but the cluster runs v1.29.8-gke.100');
  });
});
