import { expect, test } from 'vitest';
import { ChangeLog } from '../../../../cli/output/run/change-log.ts';
import { paint } from '../../../../cli/output/line.ts';
import { completeRun, failedRun, runWith, START, waitingRun } from './runs.ts';

function teller() {
  const log = new ChangeLog();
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
    'main/probe: Job db-probe-4f2a1: container check exited with 1',
  ]);
});

test("a complete run ends with the plan's message", () => {
  expect(teller()(completeRun).slice(-2)).toEqual(['db  check  COMPLETE  10s', 'Serving at db:2181']);
});

test('a queued run says what it is behind', () => {
  const run = runWith({ state: 'PENDING', startedAt: undefined, message: 'queued behind db-deploy-1' });
  expect(teller()(run)).toEqual(['db  check  PENDING: queued behind db-deploy-1']);
});
