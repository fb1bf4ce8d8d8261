import { expect, test } from 'vitest';
import { changesOf } from '../../../../engine/api/explain/run-changes.ts';
import {
  requesterAnnotation,
  requesterOfRun,
  requesterOfSpec,
} from '../../../../engine/api/explain/requester.ts';
import { runOf, values } from './runs.ts';

const rollout = (generation, to, previous?) =>
  runOf({ lifecycle: true, generation, values: to, previous }, 'COMPLETE');
const [one, two] = [values({ N: 1 }), values({ N: 2 })];
const withSecret = (key) => values({}, { secrets: { N: key } });

test.each([
  ['an install', rollout(1, one), [], []],
  ['an update', rollout(2, two, one), [rollout(1, one)], [{ name: 'N', before: 1, after: 2 }]],
  [
    'a rollback after a failure',
    rollout(3, one, one),
    [rollout(2, two, one)],
    [{ name: 'N', before: 2, after: 1 }],
  ],
  ['a second try', rollout(2, two, one), [rollout(2, two, one)], [{ name: 'N', before: 1, after: 2 }]],
  [
    'an update whose predecessor was trimmed',
    rollout(9, one, two),
    [rollout(1, values({ N: 7 }))],
    [{ name: 'N', before: 2, after: 1 }],
  ],
  ['a new secret value', rollout(2, withSecret('b'), withSecret('a')), [], [{ name: 'N', secret: true }]],
  ['the same secret value', rollout(2, withSecret('a'), withSecret('a')), [], []],
  ['a parameter that became secret', rollout(2, withSecret('a'), one), [], [{ name: 'N', secret: true }]],
])('the changed parameters of %s', (_name, run, older, expected) => {
  expect(changesOf(run, older).parameters).toEqual(expected);
});

test('an argument is shown only once the run has said that it is not secret', () => {
  const run = runOf({ values: one, args: { NAME: 'x' }, secretArgs: { KEY: 'k' } }, 'COMPLETE');
  run.spec.args = { NAME: 'x', KEY: 'hunter2' };
  expect(changesOf(run, []).args).toEqual([
    { name: 'NAME', after: 'x' },
    { name: 'KEY', secret: true },
  ]);
  expect(changesOf({ ...run, status: undefined }, []).args).toEqual([]);
});

const wrote = (manager, second) => ({
  manager,
  time: `2030-01-01T00:00:0${second}Z`,
  fieldsV1: { 'f:spec': {} },
});
const ann = { via: 'command', name: 'ann' } as const;

test.each([
  ['a command', { annotations: requesterAnnotation(ann, 2) }, ann],
  [
    'kubectl after a command',
    {
      annotations: requesterAnnotation(ann, 1),
      managedFields: [wrote('kplan', 1), wrote('kubectl-edit', 2)],
    },
    { via: 'spec', name: 'kubectl-edit' },
  ],
  ['two clients in one second', { managedFields: [wrote('a', 1), wrote('b', 1)] }, { via: 'spec' }],
  [
    'its parent',
    { labels: { 'kplan.dev/instance': 'top' }, managedFields: [wrote('kplan/shop/top', 1)] },
    { via: 'parent', name: 'top' },
  ],
  [
    'a hand, on a child',
    { labels: { 'kplan.dev/instance': 'top' }, managedFields: [wrote('kubectl', 1)] },
    { via: 'spec', name: 'kubectl' },
  ],
  ['someone who broke the annotation', { annotations: { 'kplan.dev/requested-by': '{' } }, { via: 'spec' }],
])('a spec written by %s', (_name, metadata, expected) => {
  expect(requesterOfSpec({ metadata: { namespace: 'shop', generation: 2, ...metadata } } as never)).toEqual(
    expected,
  );
});

const because = (cause) => ({ labels: { 'kplan.dev/cause': cause } });
test.each([
  ['a command', { ...because('trigger'), annotations: requesterAnnotation(ann) }, ann],
  [
    'kubectl, from a copy of an earlier run',
    { annotations: requesterAnnotation(ann), managedFields: [wrote('kubectl-create', 1)] },
    { via: 'spec', name: 'kubectl-create' },
  ],
  ['a schedule of 0.1.0', because('schedule'), { via: 'schedule' }],
  ['a command of 0.1.0', because('trigger'), { via: 'command' }],
  ['a rollout of 0.1.0', because('lifecycle'), undefined],
])('a run made by %s', (_name, metadata, expected) => {
  expect(requesterOfRun(runOf({}, 'COMPLETE', {}, { metadata }))).toEqual(expected);
});
