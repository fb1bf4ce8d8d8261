import { afterEach, expect, test, vi } from 'vitest';
import { RunPause } from '../../../../engine/run/pause/run-pause.ts';

const task = (more = {}, status = {}) => ({ status: { state: 'IN_PROGRESS', ...status }, ...more }) as never;
const atomic = (block: string, status = {}) => task({ atomic: block }, status);

function paused(before?: never[]) {
  vi.useFakeTimers();
  const pause = new RunPause(new AbortController().signal, () => {});
  if (before) pause.isDue(before);
  void pause.hold();
  return pause;
}

afterEach(() => void vi.useRealTimers());

test.for([
  ['an ordinary task', [task()], [task()], true],
  ['an atomic block that goes on', [atomic('a')], [atomic('a')], false],
  ['an atomic block beside an ordinary task', [atomic('a'), task()], [atomic('a'), task()], false],
  ['the next item of an atomic loop', [atomic('a/0')], [atomic('a/1')], true],
  ['an atomic block that has only been entered', [task()], [atomic('a')], true],
  ['an atomic block of a resumed run', undefined, [atomic('a')], false],
  ['an approval in an atomic block', [atomic('a')], [atomic('a', { state: 'AWAITING_APPROVAL' })], true],
] as const)('whether the run pauses at %s', ([, before, now, expected]) => {
  expect(paused(before && [...before]).isDue([...now])).toBe(expected);
});

test('an atomic block is waited for for 30 s', () => {
  const pause = paused([atomic('a')]);
  vi.advanceTimersByTime(29_999);
  expect(pause.isDue([atomic('a')])).toBe(false);
  vi.advanceTimersByTime(1);
  expect(pause.isDue([atomic('a')])).toBe(true);
});

test('a task with a command is stopped at its next write, a cleanup never, and any other at once', () => {
  const pause = paused();
  const command = { namespace: 'n', pod: 'p', container: 'c', life: '1' };
  const signals = [{}, { progress: { command } }, { stopping: {} }].map((status) => {
    const control = new AbortController();
    pause.track(task({}, status), control);
    return control.signal;
  });
  const interrupted = () => signals.map((signal) => pause.hasInterrupted(signal));
  pause.interrupt();
  pause.release();
  expect(interrupted()).toEqual([true, false, false]);
  expect(() => pause.beforeWrite(signals[1])).toThrow('paused');
  pause.beforeWrite(signals[2]);
  expect(interrupted()).toEqual([true, true, false]);
});
