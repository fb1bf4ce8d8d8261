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
