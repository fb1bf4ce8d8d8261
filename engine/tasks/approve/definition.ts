// An Approve task waits until a person runs `kplan plan approve`.
import type { ApproveTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { TEMPLATE } from '../definitions/fields.ts';

export const approve: TaskDefinition<ApproveTask> = {
  fields: { message: TEMPLATE },
  specIsOptional: true,
  celNames: empty,
  check: none,
  objects: none,
  child: none,
  statefulSetChange: none,
  outputs: noOutputs,
  rights: empty,
  preview: () => 'wait for approval',
  recovery: 'resumes',
  awaitsApproval: true,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
