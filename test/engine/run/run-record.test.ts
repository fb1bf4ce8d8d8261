// A resume skips the tasks that are stored as complete, so their fingerprints must be stored before that.
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { RunRecord } from '../../../engine/run/run-record.ts';

test.for([
  ['a timed write begins while a task applies', { object: 'other', savesMidway: true }],
  ['a task gives an earlier object other content', { object: 'a', savesMidway: false }],
] as const)('fingerprints are stored first when %s', async ([, second]) => {
  const status = { complete: 0 };
  const fingerprints = { noted: 0, stored: 0 };
  const writes: { complete: number; fingerprints: number }[] = [];
  const cluster = {
    signals: [],
    async replaceStatus(run) {
      writes.push({ complete: run.status.complete, fingerprints: fingerprints.stored });
      return run;
    },
  };
  const record = new RunRecord(cluster as never, { metadata: { name: 'run' } } as never, status as never, {
    specChanged() {},
    beforeSave() {},
    failed() {},
    async saveInstance() {
      const { noted } = fingerprints;
      await setImmediate();
      fingerprints.stored = noted;
    },
  });
  const apply = async (key: string, object: string, savesMidway = false) => {
    record.taskStarted(key);
    await record.beforePassiveApply(key, new Map([[object, key]]));
    if (savesMidway) record.saveSoon();
    fingerprints.noted += 1;
    await record.beforeTaskCompletes(key);
    status.complete += 1;
    record.taskEnded(key, true);
  };
  await apply('first', 'a');
  await apply('second', second.object, second.savesMidway);
  await apply('third', 'b');
  await record.save();
  expect(writes.map(({ complete }) => complete)).toEqual([0, 1, 3]);
  expect(writes.filter((write) => write.fingerprints < write.complete)).toEqual([]);
});
