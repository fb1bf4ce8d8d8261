// An Exec task runs a command in a pod.
import type { ExecTask } from '../../../schemas/generated/operator.ts';
import { none, type TaskDefinition } from '../definitions/definition.ts';
import { CONDITION, DURATION, LITERAL, TEMPLATE } from '../definitions/fields.ts';
import { EXEC_IN_PODS, GET_SECRETS, inNamespaces, READ_PODS } from '../definitions/rights.ts';

export const exec: TaskDefinition<ExecTask> = {
  fields: {
    pod: TEMPLATE,
    namespace: TEMPLATE,
    container: TEMPLATE,
    command: TEMPLATE,
    stdin: { type: 'template', secrets: 'allowed' },
    until: CONDITION,
    failWhen: CONDITION,
    idempotent: LITERAL,
    interval: DURATION,
    outputs: LITERAL,
  },
  specIsOptional: false,
  celNames: () => ['exitCode', 'stdout'],
  check: none,
  objects: none,
  child: none,
  statefulSetChange: none,
  outputs: ({ spec }) => (spec.outputs ? { keys: 'unknown' } : { keys: [], hint: 'give it outputs: true' }),
  rights: ({ spec }, possible) =>
    inNamespaces(spec.namespace ? possible(spec.namespace) : undefined, [
      READ_PODS,
      EXEC_IN_PODS,
      GET_SECRETS,
    ]),
  preview: ({ spec }, render) => `run a command in Pod ${render(spec.pod)}`,
  recovery: 'repeats',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
