import { describe, expect, test } from 'vitest';
import { allSteps, phaseOf, testApp } from '../../../support/app.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap, job, podSpec } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';

async function appWith(context, spec: Parameters<typeof testApp>[1]) {
  await requireRealPods(context);
  return testApp(context, spec);
}

describe.concurrent('Jobs', () => {
  test.for(['true', 'false'])(
    'each trigger makes its own, and an old one that ran `%s` decides nothing',
    async (old, context) => {
      const app = await appWith(context, {
        apply: { config: configMap('config'), check: job('check', 'exit {{args.CODE}}') },
        plans: {
          deploy: ['config'],
          check: { parameters: [{ name: 'CODE', type: 'integer' }], phases: [phaseOf(['check'])] },
        },
      });
      await Promise.all([app.ok('install'), app.ns.apply(job('check', old))]);
      const before = await eventually(async () => {
        const found = await app.ns.get('Job', 'check');
        expect(found.status.conditions.at(-1).type).toBe(old === 'true' ? 'Complete' : 'Failed');
        return found;
      });
      const failed = (await app.exits(1, 'plan trigger --name check -p CODE=3 -o json')).json();
      const passed = (await app.ok('plan trigger --name check -p CODE=0 -o json')).json();
      expect(failed.status.jobs).toMatchObject([{ result: 'Failed', exitCode: 3 }]);
      expect(passed.status.jobs).toMatchObject([{ result: 'Succeeded', exitCode: 0 }]);
      expect(await app.names('Job')).toEqual(
        [failed, passed].map(({ status }) => String(status.jobs[0].name)).sort(),
      );
      expect(await app.ns.get('Job', 'check')).toEqual(before);
      // A Job or a pod that came back from a backup would run again.
      for (const kind of ['Job', 'Pod'])
        expect(await app.names(kind, 'velero.io/exclude-from-backup=true')).toHaveLength(2);
    },
  );

  test("a killed sidecar's log is not taken for outputs", async (context) => {
    const check = job('check', 'echo A=1 > /dev/termination-log');
    const [sidecar] = podSpec('echo "{ up"; sleep 1000', {
      name: 'sidecar',
      restartPolicy: 'Always',
      terminationMessagePolicy: 'FallbackToLogsOnError',
    }).containers;
    Object.assign(check.spec.template.spec, { initContainers: [sidecar] });
    const app = await appWith(context, { apply: { check }, plans: { deploy: ['check'] } });
    expect((await app.ok('install -o json')).json().status.outputs.check).toEqual({ A: '1' });
  });

  test('one with a selector of its own gives its outputs and log', async (context) => {
    const labels = { app: 'check' };
    const check = job('check', 'echo done; echo A=1 > /dev/termination-log', {
      manualSelector: true,
      selector: { matchLabels: labels },
    });
    Object.assign(check.spec.template, { metadata: { labels } });
    const app = await appWith(context, { apply: { check }, plans: { deploy: ['check'] } });
    const { jobs } = (await app.ok('install -o json')).json().status;
    expect(jobs).toMatchObject([{ outputs: { A: '1' }, log: ['done'] }]);
  });

  test('the longest name leaves an Indexed Job room for its indexes', async (context) => {
    const check = job('c'.repeat(63), 'true', { completionMode: 'Indexed', completions: 1 });
    const app = await appWith(context, { apply: { check }, plans: { deploy: ['check'] } });
    const verified = await app.ns.kplan(['package', 'verify', app.folder, '--server']);
    expect(verified.code, verified.output).toBe(0);
    expect((await app.ok('install -o json')).json().status.jobs).toMatchObject([{ result: 'Succeeded' }]);
  });

  test('completions: 3 is not done after one', async (context) => {
    const app = await appWith(context, {
      apply: { work: job('work', 'true', { completions: 3 }) },
      plans: { deploy: ['work'] },
    });
    const { output } = await app.ok('install');
    const [made] = await app.ns.list('Job');
    expect(made.status.succeeded, output).toBe(3);
    expect(Date.parse((await app.runs())[0].status.finishedAt) + 1000).toBeGreaterThanOrEqual(
      Date.parse(made.status.completionTime),
    );
  });

  test('one that never ends times out, is stopped, and leaves its last lines', async (context) => {
    const app = await appWith(context, {
      apply: { hang: job('hang', 'echo still here; sleep 3600') },
      plans: { deploy: [{ name: 'hang', tasks: ['hang'], timeout: '45s' }] },
    });
    const { status } = (await app.exits(1, 'install -o json')).json();
    expect(status.message).toMatch(/timed out after 45s: Job hang-\w+: /);
    expect(status.jobs).toMatchObject([{ result: 'Stopped', log: ['still here'] }]);
    expect([await app.names('Job'), await app.names('Pod')]).toEqual([[], []]);
  });

  test.for(['a TTL of 0', 'a Delete step'])(
    'what it did is still shown after %s has removed it',
    async (how, context) => {
      const ttl = how.includes('TTL');
      const script = 'echo migrated 42 rows; echo ROWS=42 > /dev/termination-log';
      const app = await appWith(context, {
        apply: { migrate: job('migrate', script, ttl ? { ttlSecondsAfterFinished: 0 } : {}) },
        tasks: { remove: ['Delete', { resources: ['migrate.yaml'] }] },
        plans: {
          deploy: {
            message: 'rows: {{outputs.migrate.ROWS}}',
            phases: [phaseOf(ttl ? ['migrate'] : ['migrate', 'remove'])],
          },
        },
      });
      expect((await app.ok('install')).output).toContain('rows: 42');
      await eventually(async () =>
        expect([await app.names('Job'), await app.names('Pod')]).toEqual([[], []]),
      );
      expect((await app.ok('plan logs')).stdout).toContain('migrated 42 rows');
      const { items } = (await app.ok('plan history -o json')).json();
      expect(items[0].status).toMatchObject({
        state: 'COMPLETE',
        jobs: [{ result: 'Succeeded', exitCode: 0, outputs: { ROWS: '42' } }],
      });
    },
  );

  test('each attempt and each item gets its own, and typed outputs reach later tasks', async (context) => {
    const app = await appWith(context, {
      apply: {
        list: job('list', `echo '{"items": [7, 8] }' > /dev/termination-log`),
        each: job('each', 'test {{item}} = 7'),
      },
      plans: {
        deploy: ['list', { name: 'each', tasks: ['each'], forEach: 'outputs.list.items', retries: 1 }],
      },
    });
    const run = (await app.exits(1, 'install -o json')).json();
    expect(run.status.jobs.map(({ item, attempt, result }) => [item, attempt, result])).toEqual([
      [undefined, 1, 'Succeeded'],
      ['0', 1, 'Succeeded'],
      ['1', 1, 'Failed'],
      ['1', 2, 'Failed'],
    ]);
    expect(await app.names('Job')).toHaveLength(4);
  });

  test('one is stopped when its run cannot be resumed', async (context) => {
    const app = await appWith(context, {
      parameters: [{ name: 'TOKEN', secret: true, default: 'a-token' }],
      apply: { slow: job('slow', 'sleep 3600') },
      plans: { deploy: ['slow'] },
    });
    const install = app.start('install');
    await app.whenActive(/"jobs"/);
    install.kill('SIGINT');
    await install.done;
    await app.ns.remove('Secret', 'app-instance-kplan-values');
    expect((await app.exits(1, 'plan resume')).output).toContain('has lost the value of TOKEN');
    expect([await app.names('Job'), await app.names('Pod')]).toEqual([[], []]);
  });

  test('one that will not go ends its run at a deadline, and holds up the next Job', async (context) => {
    const stuck = job('work', 'sleep {{args.SECONDS}}');
    Object.assign(stuck.spec.template, { metadata: { finalizers: ['example.com/hold'] } });
    const steps = [{ name: 'work', tasks: ['work'], retries: 1 }];
    const app = await appWith(context, {
      apply: { config: configMap('config'), work: stuck },
      plans: { deploy: ['config'], work: { parameters: [{ name: 'SECONDS' }], phases: [phaseOf(steps)] } },
    });
    await app.ok('install');
    const first = app.start('plan trigger --name work -p SECONDS=3600 -o json');
    const pod = await eventually(async () => (await app.ns.list('Pod'))[0].metadata.name);
    await app.run('plan cancel --no-wait');
    const { status } = (await first.done).json();
    expect(status.warnings).toEqual([expect.stringMatching(/did not stop in time.*Job work-/)]);
    const second = app.start('plan trigger --name work -p SECONDS=0');
    await app.whenActive(/waiting for Job work-\w+ of run \S+ to be deleted/);
    expect(await app.names('Job')).toHaveLength(1);
    await app.ns.patch('Pod', pod, { metadata: { finalizers: null } });
    expect((await second.done).code).toBe(0);
    for (const { metadata } of await app.ns.list('Pod'))
      await app.ns.patch('Pod', metadata.name, { metadata: { finalizers: null } });
  });

  test('outputs that were cut off fail the task', async (context) => {
    const script = 'for i in $(seq 600); do echo KEY$i=value; done > /dev/termination-log';
    const app = await appWith(context, { apply: { big: job('big', script) }, plans: { deploy: ['big'] } });
    expect((await app.exits(1, 'install')).output).toContain('its outputs were cut off');
  });

  test('one that is deleted while it runs fails the task, and is not made again', async (context) => {
    const app = await appWith(context, {
      apply: { slow: job('slow', 'sleep 3600') },
      plans: { deploy: ['slow'] },
    });
    const install = app.start('install -o json');
    const { status } = await app.whenActive(/"jobs"/);
    await app.ns.remove('Job', status.jobs[0].name);
    const run = (await install.done).json();
    expect(run.status).toMatchObject({ state: 'FAILED', jobs: [{ result: 'Vanished' }] });
    expect(await app.names('Job')).toEqual([]);
  });

  test("a failure stops a parallel branch's Job, and its status says so", async (context) => {
    const app = await appWith(context, {
      apply: { slow: job('slow', 'sleep 3600'), bad: job('bad', 'echo no luck; exit 9') },
      plans: { deploy: { phases: [phaseOf(['slow', 'bad'], { strategy: 'parallel' })] } },
    });
    const run = (await app.exits(1, 'install -o json')).json();
    expect(allSteps(run)).toMatchObject([
      { state: 'CANCELLED', message: 'stopped because step main/bad failed' },
      { state: 'FAILED', message: expect.stringContaining('exited with 9'), tasks: [{ log: ['no luck'] }] },
    ]);
    expect(await app.names('Job')).toEqual([expect.stringMatching(/^bad-/)]);
  });

  test.for([
    ['parallel', true],
    ['serial', false],
    [undefined, false],
  ])(
    'with strategy %s, the containers of two steps overlap in time: %s',
    async ([strategy, overlap], context) => {
      const times =
        'echo FROM=$(date +%s) > /dev/termination-log; sleep 25; echo TO=$(date +%s) >> /dev/termination-log';
      const script = strategy === 'parallel' ? times : times.replace('sleep 25', 'sleep 2');
      const app = await appWith(context, {
        apply: { a: job('a', script), b: job('b', script) },
        plans: { deploy: { phases: [phaseOf(['a', 'b'], { strategy })] } },
      });
      const { a, b } = (await app.ok('install -o json')).json().status.outputs;
      expect(Math.max(a.FROM, b.FROM) < Math.min(a.TO, b.TO)).toBe(overlap);
    },
  );
});
