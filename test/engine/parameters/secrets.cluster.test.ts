import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { type AppSpec, phaseOf, testApp, type TestApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap, job, secret, sh, workload } from '../../support/manifests.ts';
import { requireRealPods } from '../../support/real-pods.ts';

const base64 = (text: string) => Buffer.from(text).toString('base64');
const login = secret('login', {
  PASSWORD: '{{params.PASSWORD}}',
  OLD: '{{#if previous}}{{previous.PASSWORD}}{{/if}}',
});

async function loginOf(app: TestApp) {
  const { data } = await app.ns.get('Secret', 'login');
  return [data.PASSWORD, data.OLD].map((value) => Buffer.from(value, 'base64').toString());
}

/** All that anyone can see without reading Secrets. */
async function visible(app: TestApp) {
  const kinds = [
    'Instance',
    'PlanRun',
    'OperatorVersion',
    'Event',
    'ConfigMap',
    'StatefulSet',
    'Job',
    'Lease',
  ];
  const commands = ['plan status', 'plan history -o yaml', 'plan logs', 'diff'];
  const outputs = await Promise.all(commands.map(async (words) => (await app.run(words)).output));
  return JSON.stringify(await Promise.all(kinds.map((kind) => app.ns.list(kind)))) + outputs.join('\n');
}

describe.concurrent('secret values', () => {
  const generated: AppSpec = {
    parameters: [
      { name: 'PASSWORD', secret: true, generate: { length: 24 }, trigger: 'rotate' },
      { name: 'V', default: 'one' },
    ],
    apply: { login, config: configMap('config', { v: '{{params.V}}' }) },
    plans: { deploy: ['login', 'config'], rotate: ['login'] },
  };

  test('are generated once, and again only on request; a rollback brings the old one back', async (context) => {
    const app = await testApp(context, generated);
    await app.ok('install');
    const [first] = await loginOf(app);
    expect(first).toMatch(/^[A-Za-z0-9]{24}$/);
    await app.ok('update -p V=two');
    expect(await loginOf(app)).toEqual([first, first]);
    await app.ok('update --regenerate PASSWORD');
    const [second, old] = await loginOf(app);
    expect([second === first, old, (await app.runs('rotate')).length]).toEqual([false, first, 1]);
    expect((await app.ok('rollback')).output).toContain(
      'PASSWORD goes back to an earlier value that was retired',
    );
    expect(await loginOf(app)).toEqual([first, second]);
    await app.ok('update --regenerate PASSWORD');
    expect([first, second]).not.toContain((await loginOf(app))[0]);
  });

  test('that were retired return with no spec from Git, and none is replaced by nothing', async (context) => {
    const app = await testApp(context, generated);
    const after = async (spec: object) => {
      await app.ns.patch('Instance', 'app-instance', { spec });
      await app.ok('update');
      return (await loginOf(app))[0];
    };
    await app.ok('install');
    const [first] = await loginOf(app);
    const second = await after({ regenerate: { PASSWORD: 20 } });
    await app.ok('update --regenerate PASSWORD');
    const [third] = await loginOf(app);
    expect([await after({ regenerate: { PASSWORD: 20 } }), await after({ regenerate: null })]).toEqual([
      third,
      third,
    ]);
    const fourth = await after({ regenerate: { PASSWORD: 20 } });
    expect(new Set([first, second, third, fourth]).size).toBe(4);
    await app.ok('update -p PASSWORD=chosen-by-hand');
    expect(await after({ parameters: null })).toBe('chosen-by-hand');
    expect((await app.exits(2, 'update -p PASSWORD=')).stderr).toContain('PASSWORD is empty');
  });

  test('that were last rolled out are the ones that a reinstall gets', async (context) => {
    const app = await testApp(context, {
      ...generated,
      tasks: { works: ['Assert', { that: 'params.V != "stuck"' }] },
      plans: { deploy: ['login'], rotate: ['works', 'login'] },
    });
    await app.ok('install');
    await app.ok('update -p PASSWORD=chosen-by-hand');
    await app.exits(1, 'update --regenerate PASSWORD -p V=stuck');
    await app.ok('uninstall');
    await app.ok('install');
    expect((await loginOf(app))[0]).toBe('chosen-by-hand');
  });

  test('survive the loss of either of the Secrets that hold them', async (context) => {
    const app = await testApp(context, generated);
    await app.ok('install');
    const [first] = await loginOf(app);
    for (const role of ['generated', 'values']) {
      await app.ns.remove('Secret', `app-instance-kplan-${role}`);
      await app.ok(`update -p V=${role}`);
      expect((await loginOf(app))[0]).toBe(first);
    }
  });

  test('come by flag, file or valueFrom, and never stand in a spec', async (context) => {
    const app = await testApp(context, generated);
    await app.ok('install -p PASSWORD=by-flag-1234');
    await app.ok('update -p PASSWORD=by-flag-1234');
    expect([await loginOf(app), (await app.runs()).length]).toEqual([['by-flag-1234', ''], 1]);
    const file = join(app.folder, 'values.txt');
    await writeFile(file, 'PASSWORD: by-file-1234\n');
    await app.ok('update -P', file);
    expect(await loginOf(app)).toEqual(['by-file-1234', 'by-flag-1234']);
    expect((await app.exits(2, 'update --value-from PASSWORD=mine:key')).stderr).toContain(
      `Secret mine does not exist\nCreate the missing Secret: kubectl create secret generic mine --from-literal=key=VALUE -n ${app.ns.name}\n`,
    );
    await app.ns.apply(secret('mine', { key: 'by-reference-1234' }));
    await app.ok('update --value-from PASSWORD=mine:key');
    await app.ns.apply(secret('mine', { key: 'by-rotation-1234' }));
    await app.ok('update');
    expect(await loginOf(app)).toEqual(['by-rotation-1234', 'by-reference-1234']);
    expect(await visible(app)).not.toMatch(/by-\w+-1234/);
    await app.ns.patch('Instance', 'app-instance', { spec: { parameters: { PASSWORD: 'in-the-clear' } } });
    expect((await app.exits(1, 'plan resume')).output).toContain(
      'PASSWORD is secret, so it must be {valueFrom',
    );
  });

  test('that change during another run are not reported as up to date', async (context) => {
    const app = await testApp(context, {
      ...generated,
      gates: ['gate'],
      plans: { ...generated.plans, slow: ['gate'] },
    });
    await app.ns.apply(secret('mine', { key: 'before-1234' }));
    await app.ok('install --value-from PASSWORD=mine:key');
    const slow = app.start('plan trigger --name slow');
    await app.whenActive(/open-gate/);
    await app.ns.apply(secret('mine', { key: 'after-1234' }));
    expect((await app.exits(4, 'update --no-wait')).stderr).toMatch(/To continue: kplan update/);
    const update = app.start('update');
    await update.waitFor(/queued behind run/);
    await app.open('gate');
    expect([(await slow.done).code, (await update.done).code]).toEqual([0, 0]);
    expect(await loginOf(app)).toEqual(['after-1234', 'before-1234']);
  });

  test('that are not text are refused, not garbled', async (context) => {
    const app = await testApp(context, generated);
    await app.ns.apply({
      ...secret('mine', {}),
      data: { key: Buffer.from([0xff, 0xfe, 1]).toString('base64') },
    });
    expect((await app.exits(2, 'install --value-from PASSWORD=mine:key')).stderr).toContain(
      'parameter PASSWORD: key key of Secret mine is not UTF-8 text',
    );
  });

  const planted = 'pl4nted"s3cret\\v<alue>';
  const leaks = (text: string) =>
    ['pl4nted', 's3cret', base64(planted).slice(0, 12)].filter((piece) => text.includes(piece));

  test('are in no output, status or Event when a Job or a command prints them', async (context) => {
    await requireRealPods(context);
    const env = { envFrom: [{ secretRef: { name: 'login' } }] };
    const spill =
      'printf "raw %s\\n" "$PASSWORD"; printf %s "$PASSWORD" | base64; printf "user:%s" "$PASSWORD" | base64';
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true }],
      apply: {
        app: [login, workload('StatefulSet', 'db', {}, env)],
        tell: job('tell', `${spill}; printf "P=%s" "$PASSWORD" > /dev/termination-log`, {}, env),
        die: job('die', `${spill}; printf %s "$PASSWORD" > /dev/termination-log; exit 1`, {}, env),
      },
      tasks: { say: ['Exec', { pod: 'db-0', stdin: '{{args.WORD}}', command: sh('cat; exit 2') }] },
      plans: {
        deploy: { message: 'got {{outputs.tell.P}}', phases: [phaseOf(['app', 'tell'])] },
        die: ['die'],
        say: { parameters: [{ name: 'WORD', secret: true }], phases: [phaseOf(['say'])] },
      },
    });
    const results = [
      await app.ok('install -p', `PASSWORD=${planted}`),
      await app.exits(1, 'plan trigger --name say -p', `WORD=another-${planted}`),
      await app.exits(1, 'plan trigger --name die'),
      await app.ok('update --dry-run -p', `PASSWORD=new-${planted}`),
    ];
    expect(results[0]!.output).toContain('got [redacted]');
    expect(results[2]!.output).toContain('raw [redacted]');
    expect(leaks(results.map(({ output }) => output).join('') + (await visible(app)))).toEqual([]);
  });

  test('are masked in what an admission policy echoes, and the refusal is still shown', async (context) => {
    const app = await testApp(context, {
      parameters: [{ name: 'PASSWORD', secret: true }],
      apply: { login },
      plans: { deploy: [{ name: 'login', tasks: ['login'], timeout: '20s' }] },
    });
    const { name } = app.ns;
    const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name } };
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': name } };
    const resourceRules = [
      { apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['secrets'] },
    ];
    const validations = [
      {
        expression: "object.metadata.name != 'login'",
        messageExpression: "'too weak: ' + string(object.data.PASSWORD)",
      },
    ];
    for (const kind of ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'])
      context.onTestFinished(() => app.ns.remove(kind, name));
    await app.ns.apply([
      {
        ...common,
        kind: 'ValidatingAdmissionPolicy',
        spec: { matchConstraints: { namespaceSelector, resourceRules }, validations },
      },
      {
        ...common,
        kind: 'ValidatingAdmissionPolicyBinding',
        spec: { policyName: name, validationActions: ['Deny'] },
      },
    ]);
    await eventually(async () => {
      await app.ns.remove('Secret', 'login');
      await expect(app.ns.apply(secret('login', { PASSWORD: 'probe' }))).rejects.toThrow(
        /too weak: (probe|cHJvYmU=)/,
      );
    });
    const { output } = await app.exits(1, 'install -p', `PASSWORD=${planted}`);
    expect(output).toContain('too weak: [redacted]');
    expect(leaks(output + (await visible(app)))).toEqual([]);
  });
});
