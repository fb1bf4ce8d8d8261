// An ExpandVolumes task grows a StatefulSet's claims without restarting a pod.
import type { ExpandVolumesTask } from '../../../schemas/generated/operator.ts';
import { parseQuantity } from '../../api/quantity.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { TEMPLATE, templateOr } from '../definitions/fields.ts';
import { APPLY, onCoreKind, onStatefulSets, READ, READ_PODS } from '../definitions/rights.ts';

export const expandVolumes: TaskDefinition<ExpandVolumesTask> = {
  fields: {
    statefulSet: TEMPLATE,
    claim: TEMPLATE,
    size: templateOr('a quantity such as 20Gi', (text) => parseQuantity(text) !== undefined),
  },
  specIsOptional: false,
  celNames: empty,
  check: none,
  objects: none,
  child: none,
  statefulSetChange: ({ spec }) => ({ name: spec.statefulSet, part: 'claimTemplates' }),
  outputs: noOutputs,
  rights: () => [onStatefulSets(APPLY), READ_PODS, onCoreKind('PersistentVolumeClaim', [...READ, 'patch'])],
  preview: ({ spec }, render) =>
    `bring the claims of StatefulSet ${render(spec.statefulSet)} to ${render(spec.size)}`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
