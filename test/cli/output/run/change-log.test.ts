import { expect, test } from 'vitest';
import { ChangeLog } from '../../../../cli/output/run/change-log.ts';
import { paint } from '../../../../cli/output/line.ts';
import { completeRun, failedRun, rollout, runWith, START, waitingRun } from './runs.ts';

function teller({ verbose = true } = {}) {
  const log = new ChangeLog(verbose);
  return (run, seconds = 0) => log.next(run, START + seconds * 1000).map((line) => paint(line));
}

test('each change is told once', () => {
  const tell = teller();
  expect(tell(waitingRun('0 of 3 pods are ready'))).toEqual([
    'db  check  started as run db-check-1',
    'main/app  IN_PROGRESS',
    'main/app  0 of 3 pods are ready',
  ]);
  expect(tell(waitingRun('0 of 3 pods are ready'), 50)).toEqual([]);
  expect(tell(waitingRun('1 of 3 pods are ready'), 51)).toEqual(['main/app  1 of 3 pods are ready']);
  expect(tell(waitingRun('1 of 3 pods are ready', { attempt: 2, lastFailure: 'timed out' }), 52)).toEqual([
    'main/app  IN_PROGRESS  attempt 2',
    'main/app  attempt 1 failed: timed out',
    'main/app  1 of 3 pods are ready',
  ]);
});

test.each([
  ['stays the same', () => 'not ready', 3],
  ['flaps', (second) => (second % 2 ? 'crashed' : 'backing off'), 4],
  ['never repeats', (second) => `restarted ${second} times`, 12],
])('a minute with a reason that %s prints few lines', (_name, reasonAt, count) => {
  const tell = teller();
  const lines = Array.from({ length: 60 }, (_, second) => tell(waitingRun(reasonAt(second)), second));
  expect(lines.flat()).toHaveLength(count);
});

test('a reason that was held back is told later', () => {
  const tell = teller();
  for (const count of [1, 2, 3, 4, 5]) tell(waitingRun(`reason ${count}`));
  expect(tell(waitingRun('the cause'), 1)).toEqual([]);
  expect(tell(waitingRun('the cause'), 10)).toEqual(['main/app  the cause']);
});

test('a failure is told with its exit code and last lines', () => {
  expect(teller()(failedRun).slice(1)).toEqual([
    'main/probe  Job db-probe-4f2a1: container check exited with 1 (7s)',
    'main/probe  │ db-2 is down',
    'main/probe  FAILED  7.1s',
    'db  check  FAILED  7.2s',
    'main/probe: Job db-probe-4f2a1: container check exited with 1: db-2 is down',
  ]);
});

test("a complete run ends with the plan's message", () => {
  expect(teller()(completeRun).slice(-2)).toEqual(['db  check  COMPLETE  10s', 'Serving at db:2181']);
});

test('a queued run says what it is behind', () => {
  const run = runWith({ state: 'PENDING', startedAt: undefined, message: 'queued behind db-deploy-1' });
  expect(teller()(run)).toEqual(['db  check  PENDING: queued behind db-deploy-1']);
});

const plain = () => teller({ verbose: false });

test('by default a rollout shows its steps and its message, and no internals', () => {
  expect(plain()(rollout({ message: 'Serving at db:2181' })).slice(1)).toEqual([
    'main/look  COMPLETE  1s',
    'main/probe  COMPLETE  6s',
    'db  check  COMPLETE  8s',
    'Serving at db:2181',
  ]);
});

test.each([
  ['a rollout with no message', {}, ['URI=db.shop:2181']],
  ['a triggered plan with a message', { inputs: {}, message: 'Done' }, ['URI=db.shop:2181']],
  ['a triggered plan whose message has them', { inputs: {}, message: 'At db.shop:2181' }, null],
  ['a triggered plan with no message', { inputs: {} }, ['exist=false', 'URI=db.shop:2181']],
])('the outputs of %s reach the user', (_name, status, outputs) => {
  expect(
    plain()(rollout(status))
      .join('\n')
      .match(/\w+=\S+/g),
  ).toEqual(outputs);
});

test('--verbose has the rest', () => {
  const text = teller()(rollout({ message: 'Done' })).join('\n');
  for (const part of ['exist=false', 'the condition holds', 'SKIPPED', '│ noise', 'final check'])
    expect(text).toContain(part);
});

test('a wait is shown once it has lasted, and a starting pod does not read as a failure', () => {
  const run = waitingRun(
    'Pod db-0 fails its readiness probe',
    {},
    { problem: { type: 'Probe', pod: 'db-0' } },
  );
  const tell = plain();
  expect(tell(run, 2).slice(1)).toEqual([]);
  expect(tell(run, 3)).toEqual(['main/app  waiting for Pod db-0 to become ready']);
  expect(tell(run, 47)).toEqual(['main/app  Pod db-0 fails its readiness probe']);
});

test('a crash loop is shown at once, and its lines when they arrive', () => {
  const crash = (log?) => waitingRun('it crashes', {}, { problem: { type: 'CrashLoop', pod: 'db-0' }, log });
  const tell = plain();
  expect(tell(crash(), 2).slice(1)).toEqual(['main/app  it crashes']);
  expect(tell(crash(['no disk']), 2)).toEqual(['main/app  │ no disk']);
  expect(tell(crash(['no disk']), 9)).toEqual([]);
});
