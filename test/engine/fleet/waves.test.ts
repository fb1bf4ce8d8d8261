import fc from 'fast-check';
import { expect, test } from 'vitest';
import { intoWaves, parseWaves, runWaves } from '../../../engine/fleet/waves.ts';

const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);

test.for([
  ['1,25%,100%', 40, [1, 9, 30]],
  ['1, 25 %, 100%', 10, [1, 2, 7]],
  ['1,25%,100%', 3, [1, 2]],
  ['5,25%,100%', 8, [5, 3]],
  ['0.5%,100%', 1000, [5, 995]],
  ['1,3', 10, [1, 2]],
  ['50', 2, [2]],
] as const)('the waves %s divide %i Instances', ([text, count, sizes]) => {
  expect(intoWaves(numbers(count), parseWaves(text)).map(({ length }) => length)).toEqual(sizes);
});

test.for([
  ['0', 'but one is "0"'],
  ['1,,2', 'but one is ""'],
  ['1.5', 'but one is "1.5"'],
  ['150%', 'but one is "150%"'],
  ['-1', 'but one is "-1"'],
  ['all', 'but one is "all"'],
  ['2,2,2', '2 adds nothing'],
  ['50%,25%', '25% adds nothing'],
  ['100%,5', '5 adds nothing'],
])('the waves %s are refused', ([text, message]) => {
  expect(() => parseWaves(text)).toThrow(message);
});

test('waves keep the order, never overlap, and stop at the limit', async () => {
  const size = fc.record({ amount: fc.integer({ min: 1, max: 100 }), isPercent: fc.boolean() });
  const property = fc.asyncProperty(
    fc.scheduler(),
    fc.array(fc.boolean(), { maxLength: 30 }),
    fc.array(size, { maxLength: 4 }),
    fc.tuple(fc.integer({ min: 1, max: 5 }), fc.nat(3)),
    async (scheduler, fails, sizes, [parallel, allowed]) => {
      const waves = intoWaves(numbers(fails.length), [...sizes, { amount: 100, isPercent: true }]);
      expect(waves.flat()).toEqual(numbers(fails.length));
      const waveOf = (member: number) => waves.findIndex((wave) => wave.includes(member));
      const running = new Set<number>();
      const begun: number[] = [];
      let failures = 0;
      const work = async (member: number) => {
        expect(failures).toBeLessThanOrEqual(allowed);
        running.add(member);
        begun.push(member);
        expect(running.size).toBeLessThanOrEqual(parallel);
        expect(new Set([...running].map(waveOf)).size).toBe(1);
        await scheduler.schedule(Promise.resolve());
        failures += Number(fails[member]);
        running.delete(member);
      };
      await scheduler.waitFor(runWaves(waves, { parallel, mayBegin: () => failures <= allowed }, work));
      expect(begun).toEqual(numbers(failures > allowed ? begun.length : fails.length));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
