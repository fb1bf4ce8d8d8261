// Says how a change or a plan can destroy or interrupt something. It is pure, and errs on the side of asking.
import { nameOf } from '../../../engine/api/kube-object.ts';
import type { Diff, PackageInfo } from '../../../engine/index.ts';
import { isJsonObject, type Json, sameJson } from '../../../engine/util/json.ts';

const CANNOT_TELL = 'kplan cannot work out beforehand what this would change or delete.';

/** Tasks of any other kind run the package's own code, or stop pods. */
const HARMLESS_KINDS = ['Approve', 'Sleep', 'Remember', 'ExpandVolumes'];
const MOST_DANGERS = 12;

function specField(object: Json | undefined, field: string): Json | undefined {
  return isJsonObject(object) && isJsonObject(object.spec) ? object.spec[field] : undefined;
}

function dangersTo(object: Diff['objects'][number]): string[] {
  const { action, before, after } = object;
  if (action === 'delete' || action === 'prune') return [`It deletes ${nameOf(object)}.`];
  if (action !== 'change') return [];
  const [had, gets] = [specField(before, 'replicas'), specField(after, 'replicas')];
  return [
    ...(typeof had === 'number' && typeof gets === 'number' && gets < had
      ? [`It scales ${nameOf(object)} down from ${had} to ${gets}.`]
      : []),
    ...(sameJson(specField(before, 'template'), specField(after, 'template'))
      ? []
      : [`It replaces the pods of ${nameOf(object)}.`]),
  ];
}

/** A plan with `check: true` tests the service as a client does, so its Jobs and commands are taken to be harmless. */
export function dangersOf(
  diff: Diff | undefined,
  { tasks, plans }: Pick<PackageInfo, 'tasks' | 'plans'>,
): string[] {
  if (!diff) return [CANNOT_TELL];
  const onlyChecks =
    diff.plans.length > 0 &&
    diff.plans.every((name) => plans.some((plan) => plan.name === name && plan.check));
  const actions = diff.actions.filter(({ task, description }) => {
    const kind = tasks.find(({ name }) => name === task)?.kind ?? '';
    return !HARMLESS_KINDS.includes(kind) && !(onlyChecks && description.startsWith('run '));
  });
  const dangers = [
    ...new Set([
      ...diff.objects.flatMap(dangersTo),
      ...actions.map(({ description, certain }) => {
        const effect = description.startsWith('run ') ? ', which can change or delete data' : '';
        return `It ${certain ? 'will' : 'may'} ${description}${effect}.`;
      }),
    ]),
  ];
  const rest = dangers.splice(MOST_DANGERS);
  return rest.length > 0 ? [...dangers, `The diff shows ${rest.length} more.`] : dangers;
}
