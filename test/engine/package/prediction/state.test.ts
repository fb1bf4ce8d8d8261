import { expect, test } from 'vitest';
import { intentsOfPlans } from '../../../../engine/inspect/preview/intents.ts';
import { Wanted } from '../../../../engine/package/prediction/wanted.ts';
import { entry, named, packageOf, scopeOf } from './fixture.ts';

const note = (when?: string) => ({ name: 'note', tasks: ['note'], when });

test.each([
  ['a known value', '{{instance.name}}-1', [note()], 'db-1'],
  ['a value from the live state', '{{state.primary}}+', [note(), { ...note(), name: 'again' }], 'live++'],
  ['a skipped task', 'first', [note('!has(state.primary)')], 'live'],
  ['an output', '{{outputs.look.POD}}', ['look', note()], '<unknown state.primary>'],
  ['a task that may run', 'other', ['look', note('outputs.look.POD == "a"')], '<unknown state.primary>'],
  ['a forgotten key', null, [note()], 'none'],
])('the next plan of a preview sees %s', (_name, primary, upgrade, expected) => {
  const pkg = packageOf({
    apply: { a: named('a', `{to: '{{default state.primary "none"}}'}`) },
    tasks: { note: ['Remember', { primary }] },
    plans: { upgrade, deploy: ['a'] },
  });
  const { objects } = intentsOfPlans(pkg, { ...scopeOf(pkg), state: { primary: 'live' } }, [
    'upgrade',
    'deploy',
  ]);
  expect(objects.map(({ object }) => object.data)).toEqual([{ to: expected }]);
});

test.each([
  ['under a condition', named('old'), { when: 'state.colour == "red"' }],
  ['in a block', `{{#if (eq state.colour "red")}}\n${named('old')}{{/if}}\n`, {}],
  ['named by it', named('o{{state.colour}}'), {}],
  ['in a loop', named('{{item}}'), { forEach: '[state.colour]' }],
])('an object %s is wanted whatever the state is or is about to be', (_name, a, step) => {
  const pkg = packageOf({
    apply: { a },
    tasks: { note: ['Remember', { colour: 'blue' }] },
    plans: { deploy: ['note', { name: 'a', tasks: ['a'], ...step }] },
  });
  expect(new Wanted(pkg, { ...scopeOf(pkg), state: { colour: 'blue' } }).has(entry('old'))).toBe(true);
});
