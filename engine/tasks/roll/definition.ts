// A Roll task replaces a StatefulSet's outdated pods, one at a time.
import type { RollTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { FLAG, TEMPLATE } from '../definitions/fields.ts';
import { EXEC_IN_PODS, GET_SECRETS, onCoreKind, onStatefulSets, READ } from '../definitions/rights.ts';

export const roll: TaskDefinition<RollTask> = {
  fields: {
    statefulSet: TEMPLATE,
    container: TEMPLATE,
    before: TEMPLATE,
    after: TEMPLATE,
    last: TEMPLATE,
    all: FLAG,
  },
  specIsOptional: false,
  celNames: empty,
  check: none,
  objects: none,
  child: none,
  statefulSetChange: ({ spec }) => ({ name: spec.statefulSet, part: 'pods' }),
  outputs: noOutputs,
  rights: ({ spec }) => [
    onStatefulSets([...READ, 'patch']),
    onCoreKind('Pod', [...READ, 'delete']),
    onCoreKind('Pod', ['create'], 'eviction'),
    ...((spec.before ?? spec.after ?? spec.last) ? [EXEC_IN_PODS, GET_SECRETS] : []),
  ],
  preview: ({ spec }, render) => `replace the outdated pods of StatefulSet ${render(spec.statefulSet)}`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
