import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ReadyCause } from '../../../engine/reconcile/ready-cause.ts';
import { INPUTS, problem, runOf } from '../api/explain/runs.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const waits = (message, more = {}) => runOf(INPUTS.install, 'IN_PROGRESS', { message, ...more });
const done = runOf(INPUTS.install, 'COMPLETE');
const image = problem('ImagePull');

/** Each entry is a state of the run, and how many seconds it lasts. */
function play(states) {
  const [writes, status] = [[] as unknown[], { cause: undefined as unknown }];
  const cause = new ReadyCause({
    note: (text) => (status.cause = text),
    save: async () => void writes.push(status.cause),
  });
  for (const [run, seconds] of states) {
    cause.seen(run);
    vi.advanceTimersByTime(seconds * 1000);
  }
  cause.close();
  vi.runAllTimers();
  return { writes, left: status.cause };
}

test.each([
  [
    'pods that start',
    [
      [waits('0 of 2', problem('Probe')), 14],
      [waits('1 of 2'), 14],
      [done, 60],
    ],
    [],
  ],
  [
    'a trouble that passes at once',
    [
      [waits('no image', image), 1],
      [waits('starting'), 5],
      [done, 0],
    ],
    [],
  ],
  [
    'a bad image',
    [
      [waits('no image', image), 300],
      [waits('no image', image), 300],
    ],
    ['no image'],
  ],
  ['a wait that lasts', [[waits('no gate'), 600]], ['no gate']],
  [
    'a trouble that is fixed',
    [
      [waits('no image', image), 3],
      [waits('starting'), 3],
    ],
    ['no image', 'starting'],
  ],
  [
    'a text that keeps changing',
    [1, 2, 3, 4].map((count) => [waits(`try ${count}`, image), 1]),
    ['try 2', 'try 4'],
  ],
])('the writes for %s', (_name, states, expected) => {
  expect(play(states).writes).toEqual(expected);
});

test('an executor that leaves puts the cause into the status, with no write of its own', () => {
  expect(play([[waits('no gate'), 1]])).toEqual({ writes: [], left: 'no gate' });
});
