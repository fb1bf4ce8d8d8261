import { expect, test } from 'vitest';
import { conditionOf } from '../../../engine/instance/conditions.ts';
import { owedRunName } from '../../../engine/instance/run-queue.ts';
import {
  accept,
  after,
  cleaningUp,
  completeOwed,
  edit,
  event,
  failed,
  failOwed,
  installed,
  markDeleted,
  NOW,
  refuse,
  run,
  startOwed,
  upgrading,
} from './fixtures.ts';

const v1 = { operatorVersion: 'v1', parameters: {} };
const v2 = { operatorVersion: 'v2', parameters: {} };
const failedRun = owedRunName(after(upgrading));
const upgraded = [...upgrading, completeOwed, completeOwed];
const schedules = [{ plan: 'backup', cron: '@daily' }];
const checkFailed = [...installed, run('check', 'FAILED')];
const unhealthy = [...installed, event({ type: 'HealthChecked', problem: 'no pod is ready' })];
const blocked = event({ type: 'Blocked', message: 'Secret login is missing' });
const unblocked = event({ type: 'Unblocked' });
const runDeleted = event({ type: 'RunDeleted' });
const waitsFor = (cause?: string) => event({ type: 'RunWaiting', cause });
const drift = (is: string) =>
  event({ type: 'DriftChecked', drift: { is, message: 'Service web was deleted' } });
const scheduleProblems = (...problems: string[]) => event({ type: 'SchedulesChecked', problems });
const restored = (saved: object, options: object) =>
  event({ type: 'Restored', saved: { target: v2, previous: v1, ...saved }, ...options });
const finallyRun = [
  event({ type: 'FinallyChanged', pending: { run: failedRun, uid: 'r', plan: 'upgrade' } }),
  event({ type: 'RunNamed', name: 'for-finally' }),
];

test.for([
  [
    'a first spec owes deploy',
    [accept(['deploy'])],
    { owed: ['deploy'], revision: 1, target: v1, previous: undefined },
  ],
  [
    'a change owes its plans in order',
    [upgrading],
    { owed: ['upgrade', 'scale'], revision: 2, previous: v1 },
  ],
  [
    'a second change keeps what is owed',
    [upgrading, edit({}), accept(['deploy'])],
    { owed: ['upgrade', 'deploy', 'scale'] },
  ],
  [
    'a change with no plan is rolled out at once',
    [installed, edit(v2), accept([])],
    { previous: v2, revision: 1 },
  ],
  ['a refused spec keeps the target', [installed, edit(v2), refuse], { target: v1, observedGeneration: 2 }],
  ['a valid spec clears the refusal', [refuse, edit({}), accept(['deploy'])], { specError: undefined }],
  ['previous waits for the last owed plan', [upgrading, completeOwed], { owed: ['scale'], previous: v1 }],
  [
    'the last owed plan ends the rollout',
    [upgraded],
    { owed: [], previous: v2, replaced: v1, activeRun: undefined },
  ],
  [
    'a rollout of the same values keeps the way back',
    [upgraded, accept(['deploy']), completeOwed],
    { replaced: v1 },
  ],
  ['a failed plan stays owed', [failed], { owed: ['upgrade', 'scale'], failedRun, previous: v1 }],
  [
    'so does a cancelled one',
    [upgrading, run(undefined, 'CANCELLED')],
    { owed: ['upgrade', 'scale'], failedRun },
  ],
  [
    'an edit retries a failure',
    [failed, edit({ adopt: true }), accept([])],
    { failedRun: undefined, revision: 3 },
  ],
  ['reading the same spec again does not', [failed, accept([])], { failedRun, revision: 2 }],
  [
    'an edit of the schedules does not',
    [failed, edit({ schedules }), accept([])],
    { failedRun, observedGeneration: 3 },
  ],
  [
    'nor does one that a command accepts',
    [failed, edit({ schedules }), event({ type: 'SchedulesEdited' })],
    { failedRun, observedGeneration: 3 },
  ],
  [
    'nor does the first spec after a restore',
    [restored({ owed: ['upgrade'], failedRun }, {}), accept([])],
    { failedRun },
  ],
  [
    'a triggered run of the failed plan counts',
    [failed, run('upgrade', 'COMPLETE')],
    { owed: ['scale'], failedRun: undefined },
  ],
  [
    'a run of another plan does not',
    [failed, run('scale', 'COMPLETE')],
    { owed: ['upgrade', 'scale'], failedRun },
  ],
  [
    'a deleted lifecycle run has failed',
    [upgrading, startOwed, runDeleted],
    { failedRun, activeRun: undefined },
  ],
  [
    'also if its finally run is deleted',
    [upgrading, startOwed, finallyRun, runDeleted],
    { failedRun, pendingFinally: undefined },
  ],
  [
    'a deleted backup is forgotten',
    [installed, run('backup'), runDeleted],
    { failedRun: undefined, activeRun: undefined },
  ],
  [
    'a deletion replaces what is owed',
    [failed, markDeleted, event({ type: 'DeletionStarted', runsCleanup: true })],
    { owed: ['cleanup'], failedRun: undefined, deleting: true, requestedBy: { via: 'deletion' } },
  ],
  [
    'a cleanup is no rollout',
    [upgrading, markDeleted, event({ type: 'DeletionStarted', runsCleanup: true }), completeOwed],
    { owed: [], previous: v1 },
  ],
  [
    'a repair is a new revision',
    [installed, event({ type: 'RepairRequested', plan: 'deploy' })],
    { owed: ['deploy'], revision: 2, requestedBy: { via: 'drift' } },
  ],
  [
    'a changed source is named as the requester',
    [installed, accept(['deploy'])],
    { requestedBy: { via: 'source' } },
  ],
  [
    'the lock is released',
    [event({ type: 'Locked', lock: { lease: 'a' } }), event({ type: 'Unlocked' })],
    { claim: undefined },
  ],
] as const)('%s', ([, steps, expected]) => {
  const { status = {} } = after(...steps);
  expect(Object.fromEntries(Object.keys(expected).map((field) => [field, status[field]]))).toEqual(expected);
});

const ROLLED_OUT = 'True RolledOut: v1 is rolled out';
const OWED = 'False PlanOwed: plan upgrade is not complete yet';
const FAILED = `False PlanFailed: plan upgrade did not complete (run ${failedRun})`;
const CHECK_FAILED = 'False CheckFailed: plan check failed (run my-check): disk full';
const UNHEALTHY = 'False Unhealthy: no pod is ready';

test.for([
  ['an install', [installed], ROLLED_OUT],
  ['a change', [upgrading], OWED],
  ['a run that waits', [upgrading, startOwed, waitsFor('no such image')], `${OWED}: no such image`],
  ['a wait that is over', [upgrading, startOwed, waitsFor('no such image'), waitsFor()], OWED],
  ['a backup that waits', [installed, run('backup'), waitsFor('no such image')], ROLLED_OUT],
  ['a failure', [failed], `${FAILED}: disk full`],
  [
    'a failure and a wait that is over',
    [failed, edit({ schedules }), accept([]), unblocked],
    `${FAILED}: disk full`,
  ],
  ['a deleted run', [upgrading, startOwed, runDeleted], `${FAILED}: it was deleted before it finished`],
  ['a refused spec', [failed, edit({}), refuse], 'False InvalidSpec: SIZE must be odd'],
  ['a failed backup', [installed, run('backup', 'FAILED')], ROLLED_OUT],
  ['a failed check', [checkFailed], CHECK_FAILED],
  ['a cancelled check after a failed one', [checkFailed, run('check', 'CANCELLED')], CHECK_FAILED],
  ['a backup after a failed check', [checkFailed, run('backup', 'COMPLETE')], CHECK_FAILED],
  ['a check that passes again', [checkFailed, run('check', 'COMPLETE')], ROLLED_OUT],
  ['a triggered deploy after a failed check', [checkFailed, run('deploy', 'COMPLETE')], ROLLED_OUT],
  ['an unhealthy object', [unhealthy], UNHEALTHY],
  ['a backup while unhealthy', [unhealthy, run('backup', 'COMPLETE')], UNHEALTHY],
  ['a change with no plan while unhealthy', [unhealthy, edit({}), accept([])], UNHEALTHY],
  ['the same with no controller', [unhealthy, edit({}), accept([], { watchesHealth: false })], ROLLED_OUT],
  ['a recovery', [unhealthy, event({ type: 'HealthChecked' })], ROLLED_OUT],
  ['something missing', [installed, blocked], 'False Waiting: Secret login is missing'],
  ['its arrival', [installed, blocked, unblocked], ROLLED_OUT],
  ['an idle reconcile while unhealthy', [unhealthy, unblocked], UNHEALTHY],
  ['drift', [installed, drift('drifted')], `${ROLLED_OUT}; drift: Service web was deleted`],
  ['drift that was undone', [unhealthy, drift('drifted'), drift('inSync')], UNHEALTHY],
  [
    'drift and a change with no plan',
    [unhealthy, drift('drifted'), edit({}), accept([])],
    `${UNHEALTHY}; drift: Service web was deleted`,
  ],
  [
    'a bad schedule',
    [installed, scheduleProblems('no plan bakup')],
    `${ROLLED_OUT}; bad schedule: no plan bakup`,
  ],
  ['a restore with no controller', [restored({ target: v1 }, {})], ROLLED_OUT],
  [
    'a restore',
    [restored({}, { watchesHealth: true })],
    'False Unhealthy: it was restored from a backup, and its objects have not been checked yet',
  ],
  [
    'a restore during a rollout',
    [restored({ owed: ['upgrade'], failedRun }, { interrupted: true })],
    `${FAILED}: it was running when the backup was taken`,
  ],
  [
    'a complete cleanup',
    [installed, drift('drifted'), cleaningUp.slice(2), completeOwed],
    'False Deleting: its objects are being removed',
  ],
  [
    'a removal that waits',
    [cleaningUp, completeOwed, event({ type: 'RemovalWaiting', message: 'Pod a' })],
    'False Deleting: Pod a',
  ],
] as const)('Ready after %s', ([, steps, expected]) => {
  const { status, reason, message } = conditionOf(after(...steps).status, 'Ready') ?? {};
  expect(`${status} ${reason}: ${message}`).toBe(expected);
});

test.for([
  [['inSync'], undefined],
  [['drifted'], 'True'],
  [['unobservable'], 'Unknown'],
  [['drifted', 'inSync'], 'False'],
  [['drifted', 'ignored'], undefined],
] as const)('Drifted after %j is %s', ([findings, expected]) => {
  expect(conditionOf(after(installed, findings.map(drift)).status, 'Drifted')?.status).toBe(expected);
});

test("a condition's time moves only when its status does", () => {
  const timeAfter = (steps, later: object) =>
    Date.parse(conditionOf(after(steps, event(later, NOW + 5000)).status, 'Ready')?.lastTransitionTime ?? '');
  expect(timeAfter([...upgrading, failOwed], { type: 'Blocked', message: 'x' })).toBe(NOW);
  expect(timeAfter(installed, { type: 'Blocked', message: 'x' })).toBe(NOW + 5000);
});
