// A Delete task deletes the objects of its templates, and waits until they are gone.
import type { DeleteTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { LITERAL } from '../definitions/fields.ts';
import { checkResources } from '../definitions/resources.ts';

export const deleteTask: TaskDefinition<DeleteTask> = {
  fields: { resources: LITERAL },
  specIsOptional: false,
  celNames: empty,
  check: checkResources,
  objects: ({ spec }) => ({ action: 'delete', templates: spec.resources }),
  child: none,
  statefulSetChange: none,
  outputs: noOutputs,
  rights: empty,
  preview: none,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
