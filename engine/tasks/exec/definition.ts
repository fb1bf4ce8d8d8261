// An Exec task runs a command in a pod.
import type { ExecTask } from '../../../schemas/generated/operator.ts';
import { none, type TaskDefinition } from '../definitions/definition.ts';
import { CONDITION, DURATION, LITERAL, TEMPLATE } from '../definitions/fields.ts';
import { EXEC_IN_PODS, GET_SECRETS, inNamespaces, READ_PODS } from '../definitions/rights.ts';

const ONLY_WITH_PODS = ['within', 'enough'] as const;
const NOT_WITH_PODS = ['stdin', 'until', 'failWhen', 'interval', 'idempotent'] as const;

export const exec: TaskDefinition<ExecTask> = {
  fields: {
    pod: TEMPLATE,
    pods: TEMPLATE,
    within: DURATION,
    enough: TEMPLATE,
    role: TEMPLATE,
    selector: TEMPLATE,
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
  check({ spec }, context) {
    const [first, second] = (['pod', 'pods', 'role', 'selector'] as const).filter(
      (field) => spec[field] !== undefined,
    );
    if (!first) context.refuse([], 'an Exec needs pod, pods, role or selector');
    if (second) context.refuse([second], `an Exec takes ${first} or ${second}, not both`);
    if (spec.role !== undefined && spec.namespace !== undefined)
      context.refuse(['namespace'], "pods have roles only in the Instance's namespace: use selector");
    for (const field of spec.pods === undefined ? ONLY_WITH_PODS : [])
      if (spec[field] !== undefined) context.refuse([field], `${field} goes only with pods`);
    for (const field of spec.pods === undefined ? [] : NOT_WITH_PODS)
      if (spec[field] !== undefined) context.refuse([field], `an Exec with pods takes no ${field}`);
  },
  objects: none,
  child: none,
  statefulSetChange: none,
  roleField: ({ spec }) => spec.role && 'role',
  outputs: ({ spec }) => (spec.outputs ? { keys: 'unknown' } : { keys: [], hint: 'give it outputs: true' }),
  rights: ({ spec }, possible) =>
    inNamespaces(spec.namespace ? possible(spec.namespace) : undefined, [
      READ_PODS,
      EXEC_IN_PODS,
      GET_SECRETS,
    ]),
  preview: ({ spec }, render) => {
    if (spec.pod !== undefined) return `run a command in Pod ${render(spec.pod)}`;
    if (spec.pods !== undefined) return 'run a command in several pods at once';
    if (spec.role !== undefined) return `run a command in each pod with the role ${render(spec.role)}`;
    const { selector = '' } = spec;
    const labels =
      typeof selector === 'string' ? [selector] : Object.entries(selector).map((label) => label.join('='));
    return `run a command in each pod with the labels ${labels.map(render).join(',')}`;
  },
  recovery: 'repeats',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
