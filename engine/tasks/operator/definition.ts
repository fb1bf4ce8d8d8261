// An Operator task installs or updates a child Instance, and waits for the child's run.
import type { OperatorTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskChild, type TaskDefinition } from '../definitions/definition.ts';
import { TEMPLATE, templateOr } from '../definitions/fields.ts';
import { APPLY, onKplanKind, READ } from '../definitions/rights.ts';

export const operator: TaskDefinition<OperatorTask> = {
  fields: {
    package: { type: 'package' },
    instanceName: TEMPLATE,
    parameters: { ...templateOr('a map', () => false), secrets: 'ifChildSecret' },
  },
  specIsOptional: false,
  celNames: empty,
  check: none,
  objects: none,
  child: childOfOperator,
  statefulSetChange: none,
  outputs: noOutputs,
  rights: () => [
    onKplanKind('Instance', APPLY),
    onKplanKind('OperatorVersion', ['create']),
    onKplanKind('PlanRun', [...READ, 'create', 'patch']),
  ],
  preview: ({ spec }) =>
    `roll out a child Instance of ${spec.package}, of whose objects only deletions are shown`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};

export function childOfOperator({ name, spec }: OperatorTask): TaskChild {
  return { ...spec, task: name };
}
