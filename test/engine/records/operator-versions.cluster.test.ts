import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { type AppSpec, testApp } from '../../support/app.ts';
import { configMap } from '../../support/manifests.ts';

/** Text that hardly compresses. */
const noise = (kibibytes: number) =>
  createHash('shake256', { outputLength: kibibytes * 768 })
    .update('seed')
    .digest('base64');

const holding = (text: string): AppSpec => ({
  apply: { sum: configMap('sum', { sum: "{{sha256 (file 'noise')}}" }) },
  plans: { deploy: ['sum'] },
  files: { 'files/noise': text },
});

describe.concurrent('a large package', () => {
  test.for([190, 1350])('of %i KiB is stored and read back whole', async (size, context) => {
    const app = await testApp(context, holding(noise(size)));
    await app.ok('install');
    await app.ok('plan trigger --name deploy');
    // From here on it is read from the Instance's copy.
    await app.ns.remove('OperatorVersion', (await app.instance()).spec.operatorVersion);
    await app.ns.remove('ConfigMap', 'sum');
    await app.ok('plan trigger --name deploy');
    const sum = createHash('sha256').update(noise(size)).digest('hex');
    expect((await app.ns.get('ConfigMap', 'sum')).data).toEqual({ sum });
  });

  test.for([
    ['of markup', '<a>&</a>'.repeat(20_000), []],
    ['that hardly packs', noise(1350), ['--server-side']],
  ] as const)('%s can be applied with kubectl as kplan says, twice', async ([, text, flags], context) => {
    const app = await testApp(context, holding(text));
    const { stdout: input, stderr: advice } = await app.ok('install --dry-run=client -o yaml');
    expect(advice.match(/--server-side/g) ?? []).toEqual(flags);
    for (const time of ['first', 'second']) {
      const { code, stderr } = await app.ns.kubectl(['apply', ...flags, '-f', '-'], { input });
      expect(code, `the ${time} time: ${stderr.slice(0, 500)}`).toBe(0);
    }
    await app.ok('plan resume');
  });

  test('that no cluster would store is refused with nothing written', async (context) => {
    const app = await testApp(context, holding(noise(1450)));
    expect((await app.exits(2, 'install')).stderr).toContain('a cluster stores at most');
    expect([await app.instance(), await app.names('OperatorVersion', '')]).toEqual([undefined, []]);
  });
});

test.concurrent(
  'versions go when nothing uses them, unless a user applied them or they await their Instance',
  async (context) => {
    const app = await testApp(context, {
      apply: { config: configMap('config') },
      plans: { deploy: ['config'] },
    });
    const version = (number: number) => app.version({ operator: { operatorVersion: `${number}.0.0` } });
    const stored = async () => (await app.ns.list('OperatorVersion')).map(({ spec }) => spec.version).sort();
    const [applied] = (await app.ok('install --dry-run=client -o json')).json().items;
    await app.ns.apply(applied);
    await app.ok('install');
    // As a command leaves it that has yet to write its Instance.
    const early = { ...applied, metadata: { name: 'early' }, spec: { ...applied.spec, version: '9.0.0' } };
    await app.ns.kubectl(['create', '--field-manager=kplan', '-f', '-'], { input: JSON.stringify(early) });
    for (const number of [2, 3, 4]) await app.ok('upgrade', await version(number));
    expect(await stored()).toEqual(['1.0.0', '3.0.0', '4.0.0', '9.0.0']);
    expect(await app.names('Secret', 'kplan.dev/copy-of')).toHaveLength(2);

    await app.ns.kubectl(['delete', 'operatorversions', '--all']);
    expect((await app.ok('rollback')).output).toContain('going back to app 3.0.0');
  },
);
