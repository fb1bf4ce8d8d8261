// A long plan must not write its whole status for each step, and must still be safe to resume.
import { describe, expect, test, type TestContext } from 'vitest';
import { type AppSpec, phaseOf, stepStates, testApp } from '../../support/app.ts';
import { faultProxy, type SeenRequest } from '../../support/fault-proxy.ts';
import { configMap } from '../../support/manifests.ts';

const names = (count: number) => Array.from({ length: count }, (_, index) => `s${index}`);
const marks = (list: string[]) => Object.fromEntries(list.map((name) => [name, configMap(name)]));
const isApplyOf = (name: string) => (request: SeenRequest) =>
  request.method === 'PATCH' && request.path.endsWith(`/configmaps/${name}`);

/** Installs, and kills the command just as it is about to apply the ConfigMap `last`. */
async function killedBeforeLast(context: TestContext, spec: AppSpec) {
  const [app, proxy] = await Promise.all([testApp(context, spec), faultProxy(context)]);
  const start = (words: string) =>
    app.ns.start(app.argsOf(words, []), { env: { KUBECONFIG: proxy.kubeconfig } });
  const install = start('install');
  const stopIntercepting = proxy.intercept(async (request) => {
    if (!isApplyOf('last')(request)) return undefined;
    install.kill('SIGKILL');
    await install.done;
    return 'drop';
  });
  await install.done;
  await app.dropLeases();
  stopIntercepting();
  const seen = proxy.requests.length;
  return { app, start, since: () => proxy.requests.slice(seen) };
}

describe.concurrent('a long plan', () => {
  test.for<[string, AppSpec]>([
    ['steps', { apply: marks(names(60)), plans: { deploy: names(60) } }],
    [
      'parallel steps',
      {
        apply: marks(names(60)),
        plans: { deploy: { phases: [phaseOf(names(60), { strategy: 'parallel' })] } },
      },
    ],
    [
      'forEach items',
      {
        apply: { each: [configMap('s{{item}}')], shared: configMap('s0') },
        plans: { deploy: [{ name: 'each', tasks: ['each', 'shared'], forEach: 'range(1, 60)' }] },
      },
    ],
  ])('of 60 %s shares its status writes, and applies each object once', async ([, spec], context) => {
    const [app, proxy] = await Promise.all([testApp(context, spec), faultProxy(context)]);
    const { code, output } = await app.ns.kplan(app.argsOf('install', []), {
      env: { KUBECONFIG: proxy.kubeconfig },
    });
    expect(code, output).toBe(0);
    const writes = proxy.requests.filter(({ path }) => path.endsWith('/status'));
    // A write for each step would make 120 of them. A slow machine adds a few, since progress is also stored by time.
    expect(writes.length).toBeLessThan(50);
    const inventory = writes.find(({ body }) => body.includes('"inventory"'))!;
    expect(
      JSON.parse(inventory.body)
        .status.inventory.flatMap((group) => group.names)
        .sort(),
    ).toEqual(names(60).sort());
    expect(inventory.at).toBeLessThan(proxy.requests.find(({ path }) => /configmaps\/s/.test(path))!.at);
    expect(proxy.requests.filter(({ path }) => path.endsWith('/configmaps/s30'))).toHaveLength(1);
    expect(Object.keys((await app.instance()).status.fingerprints)).toHaveLength(60);
  });

  test("is resumed without putting an older step's object over a later step's, or back after a Delete", async (context) => {
    const { app, start, since } = await killedBeforeLast(context, {
      apply: {
        ...marks(['scratch', 'other', 'last']),
        older: configMap('twice', { by: 'older' }),
        newer: configMap('twice', { by: 'newer' }),
      },
      tasks: { drop: ['Delete', { resources: ['scratch.yaml'] }] },
      plans: { deploy: ['scratch', 'drop', 'older', 'newer', 'other', 'last'] },
    });
    expect(await start('plan resume').done).toMatchObject({ code: 0 });
    expect(since().filter(isApplyOf('scratch'))).toEqual([]);
    expect(since().filter(({ method, body }) => method === 'PATCH' && body.includes('"older"'))).toEqual([]);
    expect(await app.names('ConfigMap')).toEqual(['last', 'other', 'twice']);
    expect((await app.ns.get('ConfigMap', 'twice')).data).toEqual({ by: 'newer' });
    expect(Object.keys((await app.instance()).status.fingerprints).join()).toMatch(/twice/);
  });

  test('finishes an atomic phase that had begun before a crash and a cancel', async (context) => {
    const whole = phaseOf(['half', 'last'], { name: 'whole', atomic: true });
    const { app, start } = await killedBeforeLast(context, {
      apply: marks(['first', 'half', 'last', 'never']),
      plans: { deploy: { phases: [phaseOf(['first']), whole, phaseOf(['never'], { name: 'after' })] } },
    });
    const [run] = await app.runs();
    await app.ns.patch('PlanRun', run.metadata.name, { spec: { cancel: 'graceful' } });
    await start('plan resume').done;
    expect(stepStates((await app.runs())[0])).toMatchObject({ last: 'COMPLETE', never: 'PENDING' });
    expect(await app.names('ConfigMap')).toEqual(['first', 'half', 'last']);
  });

  test('that fails keeps no inventory entry for an object that it never got to', async (context) => {
    const app = await testApp(context, {
      apply: marks(['first', 'theirs']),
      tasks: { refuse: ['Assert', { that: 'run.id == "another"' }] },
      plans: { deploy: ['first', 'refuse', 'theirs'] },
    });
    await app.exits(1, 'install');
    const { inventory } = (await app.instance()).status;
    expect(inventory.flatMap((group) => group.names)).toEqual(['first']);
  });

  test('that fails does not make a backup prunable whose name a later step would have used', async (context) => {
    const apply = { first: configMap('first'), backup: configMap('{{args.name}}') };
    const backup = { parameters: [{ name: 'name' }], phases: [phaseOf(['backup'])] };
    const app = await testApp(context, { apply, plans: { deploy: ['first'], backup } });
    await app.ok('install');
    await app.ok('plan trigger --name backup -p name=saved');
    const refused = await app.version({
      apply: marks(['first', 'saved']),
      tasks: { refuse: ['Assert', { that: 'run.id == "another"' }] },
      plans: { deploy: ['first', 'refuse', 'saved'] },
    });
    await app.exits(1, 'upgrade', refused);
    const next = await app.version({
      apply: marks(['first']),
      plans: { deploy: ['first'] },
      operator: { operatorVersion: '3.0.0' },
    });
    await app.ok('upgrade', next);
    expect(await app.names('ConfigMap')).toEqual(['first', 'saved']);
  });
});
