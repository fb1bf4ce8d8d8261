// A Roll task replaces a StatefulSet's outdated pods, one at a time.
import type { RollTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { FLAG, LITERAL, TEMPLATE } from '../definitions/fields.ts';
import { EXEC_IN_PODS, GET_SECRETS, onCoreKind, onStatefulSets, READ } from '../definitions/rights.ts';

export const roll: TaskDefinition<RollTask> = {
  fields: {
    statefulSet: TEMPLATE,
    container: TEMPLATE,
    before: TEMPLATE,
    after: TEMPLATE,
    last: TEMPLATE,
    lastPod: TEMPLATE,
    lastRole: TEMPLATE,
    needsRestart: TEMPLATE,
    beforeLast: LITERAL,
    afterEach: LITERAL,
    all: FLAG,
  },
  specIsOptional: false,
  celNames: empty,
  check({ spec }, context) {
    const [first, second] = (['last', 'lastPod', 'lastRole'] as const).filter(
      (field) => spec[field] !== undefined,
    );
    if (second) context.refuse([second], `a Roll takes ${first} or ${second}, not both`);
  },
  objects: none,
  child: none,
  statefulSetChange: ({ spec }) => ({ name: spec.statefulSet, part: 'pods' }),
  calls: ({ spec }) =>
    (['beforeLast', 'afterEach'] as const).flatMap((field) =>
      spec[field] ? [{ path: [field], ...spec[field] }] : [],
    ),
  roleField: ({ spec }) => spec.lastRole && 'lastRole',
  outputs: noOutputs,
  rights: ({ spec }) => [
    onStatefulSets([...READ, 'patch']),
    onCoreKind('Pod', [...READ, 'delete']),
    onCoreKind('Pod', ['create'], 'eviction'),
    ...((spec.before ?? spec.after ?? spec.last ?? spec.needsRestart) ? [EXEC_IN_PODS, GET_SECRETS] : []),
  ],
  preview: ({ spec }, render) =>
    `replace the outdated pods of StatefulSet ${render(spec.statefulSet)}${spec.needsRestart ? ', and those that need a restart' : ''}`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
