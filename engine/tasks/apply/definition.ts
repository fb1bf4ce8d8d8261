// An Apply task applies the objects of its templates, and waits until they are healthy.
import type { ApplyTask } from '../../../schemas/generated/operator.ts';
import { empty, none, type PackageTemplates, type TaskDefinition } from '../definitions/definition.ts';
import { CONDITION, FLAG, LITERAL } from '../definitions/fields.ts';
import { checkResources } from '../definitions/resources.ts';

export const apply: TaskDefinition<ApplyTask> = {
  fields: { resources: LITERAL, when: CONDITION, preserve: LITERAL, wait: FLAG },
  specIsOptional: false,
  celNames: empty,
  check: checkResources,
  objects: ({ spec }) => ({
    action: 'apply',
    templates: spec.resources,
    when: spec.when,
    preserve: spec.preserve,
    skipsWait: spec.wait === false,
  }),
  child: none,
  statefulSetChange: none,
  outputs: (task, pkg) =>
    mayRunJob(task, pkg) ? { keys: 'unknown' } : { keys: [], hint: 'it applies no Job' },
  rights: empty,
  preview: none,
  recovery: 'replayable',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: true,
  readsForLaterTasks: false,
};

/** This is also true where a kind, or a whole object, comes from an expression or a partial. */
function mayRunJob({ spec }: ApplyTask, { templates }: PackageTemplates): boolean {
  return spec.resources.some((template) => {
    const text = templates.textOf(template);
    return text === undefined || /Job|^(- |<<: *)?\{\{(?![#/!]|else)|\bkind\W{1,4}(\{\{|List)/m.test(text);
  });
}
