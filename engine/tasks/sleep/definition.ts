// A Sleep task waits for a fixed time.
import type { SleepTask } from '../../../schemas/generated/operator.ts';
import { formatDuration, parseDuration } from '../../util/duration.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { templateOr } from '../definitions/fields.ts';

export const sleep: TaskDefinition<SleepTask> = {
  fields: { duration: templateOr('a duration such as 30s', (text) => parseDuration(text) !== undefined) },
  specIsOptional: false,
  celNames: empty,
  check({ spec }, context) {
    const duration = parseDuration(spec.duration) ?? 0;
    for (const { name, timeout } of context.steps) {
      if (duration >= timeout) context.refuse(['duration'], tooLong(duration, `step ${name}`, timeout));
    }
  },
  objects: none,
  child: none,
  statefulSetChange: none,
  outputs: noOutputs,
  rights: empty,
  preview: ({ spec }, render) => `sleep for ${render(spec.duration)}`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};

export function tooLong(duration: number, step: string, timeout: number): string {
  return `a sleep of ${formatDuration(duration)} cannot end within the ${formatDuration(timeout)} timeout of ${step}: give the step a longer timeout`;
}
