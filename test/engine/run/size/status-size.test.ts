import { expect, test } from 'vitest';
import type { JobRecord, PlanRunStatus } from '../../../../engine/api/kplan-objects.ts';
import { shrinkToFit } from '../../../../engine/run/size/status-size.ts';

const job = (result: JobRecord['result'], index: number): JobRecord => ({
  name: `job-${index}`,
  uid: 'u',
  execution: 'e',
  step: 'a/b',
  task: 't',
  attempt: 1,
  startedAt: '',
  result,
  log: Array(16).fill('x'.repeat(500)),
});

test("the oldest successes lose their logs first, and a failure's stays", () => {
  const jobs = [job('Failed', 0), ...Array.from({ length: 60 }, (_, index) => job('Succeeded', index + 1))];
  const status: PlanRunStatus = { state: 'FAILED', jobs };
  expect(shrinkToFit(status)).toBe(true);
  expect(JSON.stringify(status).length).toBeLessThan(256 * 1024);
  expect([jobs[0], jobs[1], jobs.at(-1)].map((each) => each!.logDropped)).toEqual([
    undefined,
    true,
    undefined,
  ]);
});

test('a status that is too large without its logs does not fit', () => {
  expect(shrinkToFit({ state: 'IN_PROGRESS', outputs: { task: { A: 'x'.repeat(300_000) } } })).toBe(false);
});
