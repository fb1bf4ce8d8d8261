// A Wait task waits until objects are healthy or meet a condition, and reads values from them.
import type { WaitTask } from '../../../schemas/generated/operator.ts';
import { none, type TaskDefinition } from '../definitions/definition.ts';
import { CEL_VALUES, CONDITION, FLAG } from '../definitions/fields.ts';
import { READ } from '../definitions/rights.ts';
import { checkTarget, rightsOnTarget, TARGET_FIELDS } from '../definitions/target.ts';

export const wait: TaskDefinition<WaitTask> = {
  fields: { ...TARGET_FIELDS, until: CONDITION, failWhen: CONDITION, outputs: CEL_VALUES, optional: FLAG },
  specIsOptional: false,
  celNames: () => ['object', 'objects'],
  check: checkTarget,
  objects: none,
  child: none,
  statefulSetChange: none,
  outputs: ({ spec }) => ({ keys: Object.keys(spec.outputs ?? {}) }),
  rights: ({ spec }, possible) => rightsOnTarget(spec, READ, possible),
  preview: none,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: true,
};
