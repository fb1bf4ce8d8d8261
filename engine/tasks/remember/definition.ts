// A Remember task stores values in the Instance's state.
import type { RememberTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { ANY_FIELD, TEMPLATE } from '../definitions/fields.ts';

const KEY = /^[A-Za-z_][\w-]{0,62}$/;

export const remember: TaskDefinition<RememberTask> = {
  fields: { [ANY_FIELD]: TEMPLATE },
  specIsOptional: false,
  celNames: empty,
  check({ spec }, context) {
    for (const key of Object.keys(spec).filter((each) => !KEY.test(each) || each === '__proto__')) {
      context.refuse(
        [key],
        'a key of state must begin with a letter or "_", and have up to 63 letters, digits, "_" or "-". It is not a template',
      );
    }
  },
  objects: none,
  child: none,
  statefulSetChange: none,
  remembers: ({ spec }) => spec,
  outputs: noOutputs,
  rights: empty,
  preview: ({ spec }) =>
    Object.entries(spec)
      .map(([key, value]) => `${value === null ? 'forget' : 'remember'} state.${key}`)
      .join(', '),
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: false,
  readsForLaterTasks: false,
};
