import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Priority, WorkQueue } from '../../../engine/controller/work-queue.ts';

function jobs() {
  const started: string[] = [];
  const job = (name: string) => {
    const controls = { leave: () => {}, finish: () => {} };
    const run = (leave: () => void) =>
      new Promise<void>((finish) => {
        started.push(name);
        Object.assign(controls, { leave, finish });
      });
    return Object.assign(controls, { run });
  };
  const settled = async () => {
    await nextTurn();
    await nextTurn();
    return started;
  };
  return { job, settled };
}

test('a job that is added many times runs once, at its best priority', async () => {
  const { job, settled } = jobs();
  const queue = new WorkQueue(5);
  const [a, b] = [job('a'), job('b')];
  queue.add(a, Priority.change);
  for (const priority of [Priority.inspection, Priority.trigger, Priority.inspection]) queue.add(b, priority);
  expect(await settled()).toEqual(['b', 'a']);
});

test('a job that waits frees its worker, and runs again only after it has ended', async () => {
  const { job, settled } = jobs();
  const queue = new WorkQueue(1);
  const [a, b] = [job('a'), job('b')];
  queue.add(a, Priority.change);
  queue.add(b, Priority.change);
  expect(await settled()).toEqual(['a']);
  queue.add(a, Priority.trigger);
  a.leave();
  a.leave();
  expect(await settled()).toEqual(['a', 'b']);
  expect(queue.counts).toEqual({ queued: 0, working: 1, waiting: 1 });
  b.finish();
  expect(await settled()).toEqual(['a', 'b']);
  a.finish();
  expect(await settled()).toEqual(['a', 'b', 'a']);
});
