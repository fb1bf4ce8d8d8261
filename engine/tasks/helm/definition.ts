// A Helm task applies the objects of a chart and runs its hooks, or runs only the test or delete hooks.
import type { HelmTask } from '../../../schemas/generated/operator.ts';
import { empty, none, noOutputs, type TaskDefinition } from '../definitions/definition.ts';
import { LITERAL, templateOr } from '../definitions/fields.ts';
import { APPLY, onCoreKind } from '../definitions/rights.ts';

/** This is Helm's own rule. */
export function isReleaseName(text: string): boolean {
  return text.length <= 53 && /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/.test(text);
}

export const RELEASE_NAME_RULE = 'at most 53 lower-case letters, digits, "-" and "."';

export const helm: TaskDefinition<HelmTask> = {
  fields: {
    chart: LITERAL,
    repository: LITERAL,
    version: LITERAL,
    releaseName: templateOr(RELEASE_NAME_RULE, isReleaseName),
    values: { ...templateOr('a map', () => false), secrets: 'allowed' },
    userValues: LITERAL,
    hooks: LITERAL,
  },
  specIsOptional: false,
  celNames: empty,
  check({ spec }, context) {
    for (const field of ['chart', 'repository', 'version', 'userValues'] as const) {
      if (spec[field]?.includes('{{'))
        context.refuse([field], `${field} is not templated, because the chart is embedded in the package`);
    }
    for (const field of ['values', 'userValues'] as const) {
      if (spec.hooks && spec[field] !== undefined)
        context.refuse(
          [field],
          `a task with hooks takes no ${field}: it uses those of the installed release`,
        );
    }
  },
  objects: none,
  child: none,
  chart: ({ spec }) => spec,
  statefulSetChange: none,
  outputs: noOutputs,
  // The rendering is stored in Secrets.
  rights: () => [onCoreKind('Secret', [...APPLY, 'update'])],
  preview: ({ spec }) => spec.hooks && `run the ${spec.hooks} hooks of chart ${spec.chart}`,
  recovery: 'resumes',
  awaitsApproval: false,
  guardsLaterTasks: false,
  runsJobs: true,
  readsForLaterTasks: false,
};
