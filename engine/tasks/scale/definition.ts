// A Scale task sets a StatefulSet's size, and waits until exactly that many pods are ready.
import type { ScaleTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { TEMPLATE, templateOr } from '../definitions/fields.ts';
import { onStatefulSets, READ, READ_PODS } from '../definitions/rights.ts';

export const scale: TaskDefinition<ScaleTask> = {
  fields: { statefulSet: TEMPLATE, replicas: templateOr('a whole number', (text) => /^\d+$/.test(text)) },
  specIsOptional: false,
  celNames: empty,
  check: none,
  objects: none,
  child: none,
  statefulSetChange: ({ spec }) => ({ name: spec.statefulSet, part: 'replicas' }),
  outputs: noOutputs,
  rights: () => [onStatefulSets([...READ, 'patch']), READ_PODS],
  preview: ({ spec }, render) => `scale StatefulSet ${render(spec.statefulSet)} to ${render(spec.replicas)}`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
