import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Annotation } from '../../../engine/api/labels.ts';
import { isLifecycleRun } from '../../../engine/instance/lifecycle.ts';
import { nextWork } from '../../../engine/instance/next-work.ts';
import { owedRunName } from '../../../engine/instance/run-queue.ts';
import { stateOf } from '../../../engine/instance/state.ts';
import {
  accept,
  after,
  cleaningUp,
  completeOwed,
  edit,
  failed,
  failOwed,
  installed,
  markDeleted,
  NOW,
  pendingRun,
  preempt,
  refuse,
  run,
  startOwed,
  STATES,
  upgrading,
  withMetadata,
} from './fixtures.ts';

const forced = withMetadata({ annotations: { [Annotation.force]: new Date(NOW).toISOString() } });
const suspended = [edit({ suspend: true }), accept([])];
const queue = [pendingRun('queued-backup', 'backup'), pendingRun('queued-cleanup', 'cleanup')];

// The last column is the next work while the two runs above are queued.
const cases = [
  ['a new Instance', [], 'SpecChanged', 'observe'],
  ['a first spec that is refused', [refuse], 'SpecRefused', undefined],
  ['a later spec that is refused', [installed, edit({}), refuse], 'SpecRefused', 'queued-backup'],
  ['a refused spec while a plan is owed', [upgrading, edit({}), refuse], 'PlanOwed', 'owed run'],
  ['an accepted change', [upgrading], 'PlanOwed', 'owed run'],
  ['the second of two plans', [upgrading, completeOwed], 'PlanOwed', 'owed run'],
  ['a suspended change', [upgrading, suspended], 'PlanOwed', undefined],
  ['an active rollout', [upgrading, startOwed], 'RunningOwedPlan', 'owed run'],
  [
    'an edit during a rollout',
    [upgrading, startOwed, edit({ suspend: true })],
    'RunningOwedPlan',
    'owed run',
  ],
  ['a failed rollout', [failed], 'PlanFailed', 'queued-backup'],
  ['an edit after a failure', [failed, edit({})], 'SpecChanged', 'observe'],
  ['the failed plan, triggered', [failed, run('upgrade')], 'RunningOwedPlan', 'my-upgrade'],
  ['a backup after a failure', [failed, run('backup')], 'RunningOtherPlan', 'my-backup'],
  ['a preempted rollout', [upgrading, startOwed, preempt('backup')], 'RunningPreemptingPlan', 'repair'],
  [
    'a rollout after a failed repair',
    [upgrading, startOwed, preempt('backup', 'FAILED')],
    'RunningOwedPlan',
    'owed run',
  ],
  [
    'a trigger that ran the owed plan',
    [upgrading, preempt('upgrade', 'COMPLETE'), completeOwed],
    'PlanOwed',
    'owed run',
  ],
  ['a repair after a failure', [failed, preempt('upgrade', 'COMPLETE')], 'PlanFailed', 'queued-backup'],
  ['an installed Instance', [installed], 'RolledOut', 'queued-backup'],
  ['a suspended Instance', [installed, suspended], 'RolledOut', undefined],
  ['a deletion during a backup', [installed, run('backup'), markDeleted], 'RunningOtherPlan', 'my-backup'],
  [
    'a deletion with an unread spec',
    [installed, edit({}), markDeleted],
    'DeletionRequested',
    'beginDeletion',
  ],
  ['a deletion with a cleanup', [cleaningUp], 'CleanupOwed', 'owed run'],
  ['a suspended deletion', [cleaningUp, edit({ suspend: true })], 'CleanupOwed', 'owed run'],
  ['a forced cleanup that has not failed', [cleaningUp, forced], 'CleanupOwed', 'owed run'],
  ['a failed cleanup', [cleaningUp, failOwed], 'CleanupFailed', 'queued-cleanup'],
  ['a failed cleanup that is forced', [cleaningUp, failOwed, forced], 'CleanupFailed', 'remove'],
  ['a complete cleanup', [cleaningUp, completeOwed], 'Removing', 'remove'],
  [
    'a deletion with no finalizer',
    [installed, markDeleted, withMetadata({ finalizers: [] })],
    'Released',
    undefined,
  ],
] as const;

test.for(cases)('%s', ([, steps, state, expected]) => {
  const instance = after(...steps);
  expect(stateOf(instance).is).toBe(state);
  const work = nextWork(instance, queue);
  const name = work?.kind === 'run' ? work.name : work?.kind;
  expect(name).toBe(expected === 'owed run' ? owedRunName(instance) : expected);
});

test('the table above and the diagram in docs/architecture.md have exactly the states of the code', () => {
  const page = readFileSync(new URL('../../../docs/architecture.md', import.meta.url), 'utf8');
  const diagram = page.slice(page.indexOf('**An Instance**'));
  const drawn = [...diagram.matchAll(/^ *(\S+) --> ([^\s:]+)/gm)].flatMap(([, from, to]) => [from, to]);
  const distinct = (names: string[]) => [...new Set(names)].filter((name) => name !== '[*]').sort();
  expect(distinct(drawn)).toEqual(STATES);
  expect(distinct(cases.map(([, , state]) => state))).toEqual(STATES);
});

const stored = (plan: string, lifecycle?: boolean) => ({
  ...pendingRun('r', plan),
  status: { inputs: { lifecycle } },
});

test.for([
  ['the name of the owed run', owedRunName(after(upgrading)), true],
  ['any other name', 'r', false],
  ['a pending run of the first owed plan', pendingRun('r', 'upgrade'), true],
  ['a pending run of a plan that is owed later', pendingRun('r', 'scale'), false],
  ['a run that started as one', stored('deploy', true), true],
  ['a run that started before its plan was owed', stored('upgrade'), false],
] as const)('whether %s is a lifecycle run', ([, candidate, expected]) => {
  expect(isLifecycleRun(after(upgrading), candidate as never)).toBe(expected);
});
