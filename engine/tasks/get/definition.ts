// A Get task reads objects as they are now, and gives outputs that are computed from them.
import type { GetTask } from '../../../schemas/generated/operator.ts';
import { none, type TaskDefinition } from '../definitions/definition.ts';
import { CEL_VALUES } from '../definitions/fields.ts';
import { checkTarget, rightsOnTarget, TARGET_FIELDS } from '../definitions/target.ts';

export const get: TaskDefinition<GetTask> = {
  fields: { ...TARGET_FIELDS, outputs: CEL_VALUES },
  specIsOptional: false,
  celNames: ({ spec }) => (spec.selector === undefined ? ['object', 'objects'] : ['objects']),
  check: checkTarget,
  objects: none,
  child: none,
  statefulSetChange: none,
  outputs: ({ spec }) => ({ keys: Object.keys(spec.outputs) }),
  rights: ({ spec }, possible) =>
    rightsOnTarget(spec, [spec.selector === undefined ? 'get' : 'list'], possible),
  preview: none,
  // A second read could see what later tasks have done, so its outputs are stored before they act.
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: true,
};
