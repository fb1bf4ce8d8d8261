import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import type { Problem } from '../../../../engine/api/kplan-objects.ts';
import { awaitTimeForHooks } from '../../../../engine/tasks/helm/hooks/post-install.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('the hooks begin with health, and not at all after a failure', async () => {
  expect(await awaitTimeForHooks(Promise.resolve(), () => undefined)).toBe(false);
  await expect(awaitTimeForHooks(Promise.reject(new Error('bad')), () => undefined)).rejects.toThrow('bad');
  expect(vi.getTimerCount()).toBe(0);
});

test.each([
  [undefined, true],
  ['CrashLoop', true],
  ['MissingObject', true],
  ['ImagePull', false],
  ['Unschedulable', false],
] as const)('with the problem %s, they begin after two minutes: %s', async (type, begins) => {
  let problem: Problem | undefined = type && { type };
  let early = false;
  void awaitTimeForHooks(new Promise(() => {}), () => problem).then((result) => (early = result));
  await vi.advanceTimersByTimeAsync(119_000);
  expect(early).toBe(false);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(early).toBe(begins);
  problem = { type: 'Probe' };
  await vi.advanceTimersByTimeAsync(5000);
  expect(early).toBe(true);
});
