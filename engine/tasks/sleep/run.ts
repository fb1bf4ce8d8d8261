// This module runs a Sleep task. It stores the time of its end, so that a resumed run waits only for the rest.
import type { SleepTask } from '../../../schemas/generated/operator.ts';
import { pause } from '../../util/abort.ts';
import { formatDuration, parseDuration } from '../../util/duration.ts';
import { SpecFields } from '../common/spec-fields.ts';
import { type TaskContext, TaskFailure, type TaskKind } from '../task.ts';
import { tooLong } from './definition.ts';

/** A timer stands still while the machine is suspended, so the clock is read again this often. */
const LONGEST_PAUSE_MS = 10_000;

export const sleep: TaskKind<SleepTask> = {
  async run(task, context) {
    const duration = durationOf(task, context);
    if (duration > 0) await sleepFor(duration, context);
    return { message: `slept for ${formatDuration(duration)}` };
  },
};

function durationOf(task: SleepTask, context: TaskContext): number {
  const fields = new SpecFields(task, context);
  const text = fields.text('duration', task.spec.duration);
  const duration = parseDuration(text);
  if (duration === undefined) throw fields.invalid('duration', 'must be a duration such as 30s', text);
  const { timeout } = context.run;
  if (duration >= timeout) throw new TaskFailure(tooLong(duration, 'its step', timeout), { permanent: true });
  return duration;
}

/** The time is the API server's, so that an executor on another machine agrees with it. */
async function sleepFor(duration: number, context: TaskContext): Promise<void> {
  const { cluster, signal } = context;
  const stored = context.progress()?.until;
  const until = typeof stored === 'string' ? stored : new Date(cluster.now() + duration).toISOString();
  context.report(`sleeping for ${formatDuration(duration)}, until ${until.replace(/\.\d+Z$/, 'Z')}`);
  if (until !== stored) await context.checkpoint({ until });
  const end = Date.parse(until);
  while (cluster.now() < end) await pause(Math.min(end - cluster.now(), LONGEST_PAUSE_MS), [signal]);
}
