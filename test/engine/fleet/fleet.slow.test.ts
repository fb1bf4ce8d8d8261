import { describe, expect, test, type TestContext } from 'vitest';
import { connect } from '../../../engine/index.ts';
import { type AppSpec, testApp } from '../../support/app.ts';
import { eventually } from '../../support/eventually.ts';
import { configMap } from '../../support/manifests.ts';
import { type TestNamespace, testNamespace } from '../../support/namespace.ts';
import {
  account,
  adminBinding,
  instance as bare,
  operatorVersion,
  startController,
} from '../controller/tenant.ts';

const when = (mode: string, task: string) => ({
  name: task,
  when: `params.MODE == "${mode}"`,
  tasks: [task],
});
const conf = (version: string) => ({
  conf: configMap('{{instance.name}}-conf', { version, level: '{{params.LEVEL}}' }),
});
const others = {
  validation: {
    check: true,
    phases: [{ name: 'main', steps: [when('slow-check', 'gate'), when('sick', 'fail')] }],
  },
  backup: [when('slow-backup', 'gate'), when('sick', 'fail')],
};
const first: AppSpec = {
  parameters: [
    { name: 'MODE', default: 'ok' },
    { name: 'LEVEL', default: 'info' },
  ],
  rules: [
    { that: 'params.MODE != "strict" || params.LEVEL == "info"', message: 'this one must stay at info' },
  ],
  apply: conf('one'),
  gates: ['gate'],
  tasks: { fail: ['Assert', { that: 'params.MODE == "ok"', message: 'the disk is too small' }] },
  plans: { deploy: ['conf'], ...others },
};
const second = {
  apply: conf('two'),
  plans: { deploy: ['conf', when('bad', 'fail'), when('slow', 'gate')], ...others },
};

/** Instances by name and MODE. Each map goes into a namespace of its own, in the order of the waves. */
async function fleetOf(context: TestContext, ...modes: Record<string, string>[]) {
  const app = await testApp(context, first);
  const more = await Promise.all(modes.slice(1).map(() => testNamespace(context)));
  const spaces = [app.ns, ...more].sort((a, b) => (a.name < b.name ? -1 : 1));
  const [manifests, v2] = await Promise.all([
    app.ok('install --dry-run=client -o json'),
    app.version(second),
  ]);
  const [version, { metadata: _metadata, ...instance }] = manifests.json().items;
  const homes = new Map<string, TestNamespace>();
  for (const [index, ns] of spaces.entries()) {
    const instances = Object.entries(modes[index]).map(([name, MODE]) => {
      homes.set(name, ns);
      const metadata = { name, labels: { fleet: app.ns.name } };
      return { ...instance, metadata, spec: { ...instance.spec, parameters: { MODE } } };
    });
    await ns.apply([
      { ...version, metadata: { name: version.metadata.name } },
      account,
      adminBinding,
      ...instances,
    ]);
  }
  const argsOf = (words: string) => [...words.split(' '), '-A', '-l', `fleet=${app.ns.name}`];
  const exits = async (code: number, words: string) => {
    const result = await app.ns.kplan(argsOf(words));
    expect(result.code, result.output).toBe(code);
    return result;
  };
  await exits(0, 'update --waves 100%');
  const each = async <T>(read: (ns: TestNamespace, name: string) => Promise<T>) =>
    Object.fromEntries(await Promise.all([...homes].map(async ([name, ns]) => [name, await read(ns, name)])));
  const runsOf = async (ns: TestNamespace, name: string, plan: string) =>
    (await ns.list('PlanRun')).filter(({ spec }) => spec.instance === name && spec.plan === plan);
  return {
    v2,
    selector: `fleet=${app.ns.name}`,
    spaces,
    exits,
    home: (name: string) => homes.get(name)!,
    start: (words: string) => app.ns.start(argsOf(words)),
    items: async (code: number, words: string) => {
      const { items } = (await exits(code, `${words} -o json`)).json();
      return Object.fromEntries(items.map((item) => [item.instance, item]));
    },
    data: (key: string) => each(async (ns, name) => (await ns.get('ConfigMap', `${name}-conf`)).data[key]),
    runCounts: (plan: string) => each(async (ns, name) => (await runsOf(ns, name, plan)).length),
    whenAtGate: (name: string, plan: string) =>
      eventually(async () =>
        expect(JSON.stringify(await runsOf(homes.get(name)!, name, plan))).toMatch(/open-gate/),
      ),
    /** Spares the test the wait for a killed command's Leases to lapse. */
    async dropLeases(name: string) {
      for (const { metadata } of await homes.get(name)!.list('Lease'))
        await homes.get(name)!.remove('Lease', metadata.name);
    },
  };
}

describe.concurrent('a fleet', () => {
  test.for(['with', 'without'])(
    'stops at a failing canary, rolls it back, and finishes after a kill, %s a controller',
    async (controller, context) => {
      const fleet = await fleetOf(context, { a: 'bad', b: 'slow' }, { c: 'slow-check', d: 'ok' });
      if (controller === 'with') await Promise.all(fleet.spaces.map((ns) => startController(ns)));
      const upgrade = `upgrade ${fleet.v2} --waves 1,50%,3,100% --check validation --rollback-on-failure`;
      expect(await fleet.items(1, upgrade)).toMatchObject({
        a: {
          state: 'failed',
          wave: 1,
          step: 'rollout',
          message: expect.stringContaining('the disk is too small'),
          rollback: { state: 'complete' },
        },
        b: { state: 'notBegun', wave: 2 },
        c: { state: 'notBegun', wave: 3 },
        d: { state: 'notBegun', wave: 4 },
      });
      expect(await fleet.data('version')).toEqual({ a: 'one', b: 'one', c: 'one', d: 'one' });
      expect(await fleet.runCounts('deploy')).toEqual({ a: 3, b: 1, c: 1, d: 1 });
      await fleet.home('a').kplan(['update', '--instance', 'a', '-p', 'MODE=ok']);

      for (const [name, plan] of [
        ['b', 'deploy'],
        ['c', 'validation'],
      ]) {
        const command = fleet.start(upgrade);
        await fleet.whenAtGate(name, plan);
        command.kill('SIGKILL');
        await command.done;
        expect(await fleet.data('version')).toMatchObject({ a: 'two', d: 'one' });
        if (controller === 'without') await fleet.dropLeases(name);
        if (name === 'b') await fleet.home(name).apply(configMap('open-gate'));
      }
      const last = fleet.start(upgrade);
      await last.waitFor(/Wave 3 of 4/);
      await fleet.home('c').apply(configMap('open-gate'));
      const { code, output } = await last.done;
      expect(code, output).toBe(0);
      expect(output).toContain('4 passed, 0 failed, 0 not begun.');
      expect(await fleet.data('version')).toEqual({ a: 'two', b: 'two', c: 'two', d: 'two' });

      expect((await fleet.items(0, upgrade)).d).toMatchObject({
        state: 'passed',
        passedEarlier: true,
        wave: 4,
      });
      expect(await fleet.runCounts('deploy')).toEqual({ a: 5, b: 2, c: 2, d: 2 });
      expect(await fleet.runCounts('validation')).toEqual({ a: 1, b: 1, c: 1, d: 1 });
      const [run] = await fleet.home('d').list('PlanRun', 'kplan.dev/plan=validation');
      // A command releases its Lease when it ends, and a controller keeps its own.
      const leases = (await fleet.home('d').list('Lease')).map(({ metadata }) => metadata.name);
      expect(leases.includes(run.status.executor)).toBe(controller === 'with');
    },
  );

  test('rolls back after a failed check, but never an earlier change', async (context) => {
    const fleet = await fleetOf(context, { a: 'sick', b: 'ok' });
    const flags = '--check validation --rollback-on-failure --max-failures 1';
    expect(await fleet.items(0, `update -p LEVEL=debug ${flags}`)).toMatchObject({
      a: { state: 'failed', step: 'check', rollback: { state: 'complete' } },
      b: { state: 'passed' },
    });
    expect(await fleet.data('level')).toEqual({ a: 'info', b: 'debug' });

    await fleet.exits(0, `upgrade ${fleet.v2}`);
    expect((await fleet.items(0, `update -p LEVEL=info ${flags}`)).a).toMatchObject({
      state: 'failed',
      rollback: { state: 'notBegun', message: expect.stringContaining('an earlier change') },
    });
    expect(await fleet.data('version')).toEqual({ a: 'two', b: 'two' });

    const one = await fleet
      .home('b')
      .kplan('update --instance b -p MODE=bad --rollback-on-failure'.split(' '));
    expect(one.code, one.output).toBe(1);
    expect(one.output).toMatch(/The rollout failed: .*too small.*It was rolled back/);
    expect((await fleet.home('b').get('Instance', 'b')).spec.parameters.MODE).toBe('ok');
  });

  test('checks the whole request, and shows its diffs, before it writes', async (context) => {
    const fleet = await fleetOf(context, { a: 'ok', b: 'ok' }, { c: 'ok', d: 'strict' });
    await fleet.home('c').kplan('update --instance c -p LEVEL=warn'.split(' '));
    const before = await fleet.runCounts('deploy');
    const { groups, items } = (await fleet.exits(1, 'update -p LEVEL=debug --dry-run -o json')).json();
    expect(groups.map(({ instances }) => instances.map(({ instance }) => instance))).toEqual([
      ['a', 'b'],
      ['c'],
    ]);
    expect(items[3]).toMatchObject({
      state: 'failed',
      message: expect.stringContaining('must stay at info'),
    });
    expect((await fleet.exits(1, `diff ${fleet.v2}`)).stdout).toContain('4 Instances with the same diff');
    expect((await fleet.exits(1, 'update -p LEVEL=debug')).output).toContain(
      '0 passed, 1 failed, 3 not begun.',
    );
    expect((await fleet.exits(2, `upgrade ${fleet.v2} --check validaton`)).stderr).toContain('validation');
    expect((await fleet.exits(2, 'update --instance x')).stderr).toContain(
      'no Instance named x matches fleet=',
    );
    expect((await fleet.exits(0, 'get instances -o json')).json().items).toHaveLength(4);
    expect(await fleet.runCounts('deploy')).toEqual(before);

    await fleet.home('a').patch('Instance', 'a', { spec: { suspend: true } });
    expect(await fleet.items(4, `upgrade ${fleet.v2} --waves 1,2`)).toMatchObject({
      a: { state: 'skipped', message: expect.stringContaining('suspended') },
      b: { state: 'passed', wave: 1 },
      d: { state: 'notBegun' },
    });
    expect(await fleet.data('version')).toEqual({ a: 'one', b: 'two', c: 'two', d: 'one' });
  });

  test('leaves alone what was taken out, or is not its own, and what it had not begun when interrupted', async (context) => {
    const fleet = await fleetOf(context, { a: 'ok', b: 'ok', c: 'ok' });
    const [ns] = fleet.spaces;
    const client = await connect({ kubeconfig: ns.kubeconfig, namespace: ns.name });
    context.onTestFinished(() => client.close());
    const request = { action: 'update', package: fleet.v2, selector: fleet.selector } as const;
    const foreign = operatorVersion({ ...first, operator: { name: 'other' } }, 'other-1');
    const labels = { fleet: ns.name };
    await ns.apply([foreign, bare({ operatorVersion: 'other-1' }, { name: 'x', labels })]);

    const stop = new AbortController();
    const stopped = await (
      await client.prepareFleet(request)
    ).run({ signal: stop.signal, onItem: () => stop.abort() });
    expect(stopped.state).toBe('unfinished');
    expect((await ns.get('Instance', 'a')).metadata.generation).toBe(1);

    const prepared = await client.prepareFleet(request);
    await ns.patch('Instance', 'b', { metadata: { labels: { fleet: null } } });
    await ns.patch('Instance', 'c', { spec: { suspend: true } });
    expect(await prepared.run()).toMatchObject({
      state: 'unfinished',
      items: [
        { state: 'passed' },
        { state: 'skipped', message: expect.stringContaining('no longer matches') },
        { state: 'skipped', message: expect.stringContaining('suspended') },
        { state: 'skipped', message: 'it runs the operator other' },
      ],
    });

    await ns.remove('ConfigMap', 'a-conf');
    await (await client.prepareFleet({ action: 'update', selector: fleet.selector, instance: 'a' })).run();
    expect(await fleet.data('version')).toEqual({ a: 'two', b: 'one', c: 'one' });
  });

  test('begins nothing after Ctrl-C, and continues a plan without running it twice', async (context) => {
    const fleet = await fleetOf(context, { a: 'ok', b: 'slow-backup', c: 'ok' });
    const trigger = 'plan trigger --name backup --parallel 1';
    const command = fleet.start(trigger);
    await fleet.whenAtGate('b', 'backup');
    command.kill('SIGINT');
    const { code, output } = await command.done;
    expect(code, output).toBe(4);
    expect(output).toContain('1 passed, 0 failed, 1 unfinished, 1 not begun.');
    expect(await fleet.runCounts('backup')).toEqual({ a: 1, b: 1, c: 0 });
    await fleet.home('b').apply(configMap('open-gate'));
    await fleet.exits(0, `${trigger} ${/--since \S+Z/.exec(output)![0]}`);
    expect(await fleet.runCounts('backup')).toEqual({ a: 1, b: 1, c: 1 });
    await fleet.exits(0, trigger);
    expect(await fleet.runCounts('backup')).toEqual({ a: 2, b: 2, c: 2 });
  });
});
