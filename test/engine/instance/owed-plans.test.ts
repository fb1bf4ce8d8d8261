import { expect, test } from 'vitest';
import { plansCalledFor, withOwed } from '../../../engine/instance/owed-plans.ts';
import type { Package } from '../../../engine/package/package.ts';

const packageWith = (...plans: string[]) =>
  ({
    operator: { plans: Object.fromEntries(plans.map((name) => [name, {}])) },
    parameters: [{ name: 'SIZE', trigger: 'scale' }, { name: 'LEVEL' }],
  }) as Package;
const version = (operatorVersion: string, SIZE = 1, LEVEL = 1) => ({
  operatorVersion,
  params: { SIZE, LEVEL },
});

test.each([
  ['deploy update', undefined, version('a'), ['deploy']],
  ['deploy update', version('a'), version('a'), []],
  ['deploy', version('a'), version('b'), ['deploy']],
  ['deploy update', version('a'), version('b'), ['update']],
  ['deploy update upgrade', version('a'), version('b'), ['upgrade']],
  ['deploy upgrade scale', version('a'), version('a', 1, 2), ['deploy']],
  ['deploy update scale', version('a'), version('a', 2, 2), ['scale', 'update']],
  ['deploy upgrade scale', version('a'), version('b', 2), ['upgrade', 'scale']],
  ['deploy upgrade scale', { operatorVersion: 'a', params: { OLD: 1 } }, version('b'), ['upgrade']],
])('with plans %s, %j to %j calls for %j', (plans, from, to, owed) => {
  expect(plansCalledFor(packageWith(...plans.split(' ')), from, to)).toEqual(owed);
});

test.for([
  ['a new default is part of the upgrade', {}, {}, [1, 2], ['upgrade']],
  ['a new default with a trigger also runs that', {}, {}, [2, 1], ['upgrade', 'scale']],
  ['a value that is given with the upgrade is a change', {}, { LEVEL: 2 }, [1, 2], ['upgrade', 'deploy']],
  ['so is one that is reset with it', { LEVEL: 1 }, {}, [1, 2], ['upgrade', 'deploy']],
])('%s', ([, before, after, [size, level], owed]) => {
  const from = { ...version('a'), given: before };
  const to = { ...version('b', size, level), given: after };
  expect(plansCalledFor(packageWith('deploy', 'scale', 'upgrade'), from, to)).toEqual(owed);
});

test('upgrade runs before all other plans but a first deploy', () => {
  const pkg = packageWith('scale', 'deploy', 'upgrade');
  const previous = { operatorVersion: 'a', parameters: {} };
  const plans = ['scale', 'upgrade'];
  expect(withOwed(pkg, { owed: ['deploy'], previous }, plans)).toEqual(['upgrade', 'scale', 'deploy']);
  expect(withOwed(pkg, { owed: ['deploy'] }, plans)).toEqual(['deploy', 'upgrade', 'scale']);
});

test('owed plans add up in the order declared, but a first deploy leads', () => {
  const pkg = packageWith('scale', 'update', 'deploy');
  const previous = { operatorVersion: 'a', parameters: {} };
  expect(withOwed(pkg, { owed: ['deploy', 'gone'], previous }, ['update', 'scale'])).toEqual([
    'scale',
    'update',
    'deploy',
  ]);
  expect(withOwed(pkg, { owed: ['deploy'] }, ['scale'])).toEqual(['deploy', 'scale']);
});
