// An Assert task fails the run unless a condition is true.
import type { AssertTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { CONDITION, TEMPLATE } from '../definitions/fields.ts';

export const assert: TaskDefinition<AssertTask> = {
  fields: { that: CONDITION, message: TEMPLATE },
  specIsOptional: false,
  celNames: empty,
  check: none,
  objects: none,
  child: none,
  statefulSetChange: none,
  outputs: noOutputs,
  rights: empty,
  preview: none,
  recovery: 'replayable',
  awaitsApproval: false,
  guardsLaterTasks: true,
  runsJobs: false,
  readsForLaterTasks: false,
};
