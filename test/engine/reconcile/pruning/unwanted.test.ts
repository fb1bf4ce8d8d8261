import { expect, test } from 'vitest';
import type { InstanceStatus } from '../../../../engine/api/kplan-objects.ts';
import { withEntries } from '../../../../engine/objects/inventory.ts';
import { Wanted } from '../../../../engine/package/prediction/wanted.ts';
import { removalsSince, withRemovals } from '../../../../engine/reconcile/pruning/removal-log.ts';
import { unwantedEntries } from '../../../../engine/reconcile/pruning/unwanted.ts';
import { entry, named, packageOf, scopeOf } from '../../package/prediction/fixture.ts';

const apply = { a: named('u-{{item}}'), step: named('step'), backup: named('backup-{{run.id}}') };
const deploy = [
  { name: 'a', tasks: ['a'], forEach: 'params.USERS' },
  { name: 'step', tasks: ['step'], when: 'params.ON' },
];
const wantedOf = (plans: object, params: object) => {
  const pkg = packageOf({ apply, plans: { deploy, ...plans } });
  return new Wanted(pkg, scopeOf(pkg, params));
};
const now = wantedOf({}, { USERS: ['ann'], ON: false });
const before = wantedOf({ backup: ['backup'] }, { USERS: ['ann', 'bob'], ON: false });
const old = { namedBy: undefined };

test.for<[string, ReturnType<typeof entry>, Wanted | undefined, string]>([
  ['an item that is still listed', entry('u-ann'), before, 'stays'],
  ['an item that is not', entry('u-cy'), before, 'due'],
  [
    'what a triggered run named, though its plan is gone',
    entry('backup-1', { namedBy: 'triggeredRun' }),
    before,
    'stays',
  ],
  [
    'what a rollout named, once nothing can yield it',
    entry('backup-1', { namedBy: 'lifecycleRun' }),
    before,
    'due',
  ],
  ["0.1.0's item that this change drops", entry('u-bob', old), before, 'due'],
  ["0.1.0's item that was dropped earlier", entry('u-cy', old), before, 'leftBehind'],
  ["0.1.0's item, if the last package is gone", entry('u-bob', old), undefined, 'leftBehind'],
  [
    "0.1.0's skipped step",
    entry('step', { ...old, template: 'step.yaml', prunable: true }),
    before,
    'leftBehind',
  ],
  [
    "0.1.0's dropped template",
    entry('x', { ...old, template: 'gone.yaml', prunable: true }),
    undefined,
    'due',
  ],
  ["0.1.0's backup", entry('backup-1', { ...old, template: 'backup.yaml' }), before, 'stays'],
])('%s', async ([, recorded, last, expected]) => {
  const status = { revision: 2, inventory: withEntries([], [{ ...recorded, revision: 1 }]) };
  const { due, leftBehind } = await unwantedEntries(
    status,
    async () => now,
    async () => last,
  );
  expect({ due: due.length, leftBehind: leftBehind.length }).toEqual({
    due: Number(expected === 'due'),
    leftBehind: Number(expected === 'leftBehind'),
  });
});

test('nothing is predicted after a rollout that has applied everything, and Jobs are never due', async () => {
  const job = entry('', { apiVersion: 'batch/v1', kind: 'Job' });
  const inventory = withEntries(
    [],
    [
      { ...entry('x'), revision: 2 },
      { ...job, revision: 0 },
    ],
  );
  const refuse = () => Promise.reject(new Error('not needed'));
  expect(await unwantedEntries({ revision: 2, inventory }, refuse, refuse)).toEqual({
    due: [],
    leftBehind: [],
    doubted: [],
    learnt: [],
  });
});

test('an object that only an argument could still name stays, and is reported', async () => {
  const pkg = packageOf({
    apply: { ...apply, one: named('u-{{args.NAME}}') },
    plans: { deploy, one: ['one'] },
  });
  const wanted = async () => new Wanted(pkg, scopeOf(pkg));
  const inventory = withEntries([], [{ ...entry('u-bob'), revision: 1, prunable: true }]);
  const found = await unwantedEntries({ revision: 2, inventory }, wanted, wanted);
  expect(found).toMatchObject({ due: [], doubted: [{ name: 'u-bob' }] });
});

test('a command reads only the removals since it began', () => {
  const earlier: InstanceStatus = { removals: withRemovals({}, ['a'], 0) };
  expect(removalsSince(earlier, earlier)).toEqual([]);
  const status = { removals: withRemovals(earlier, ['b', 'c'], 0) };
  expect(removalsSince(earlier, status)).toEqual(['b', 'c']);
});
