// What must stay and what must go: an object is wanted while any plan can yield it with the current values.
import { planFor, stepsOf } from '../plans.ts';
import type { Checkpoint, Story, Write } from './evidence.ts';
import type { Run } from './runs.ts';
import { objectNameOf, outlineOf } from './slots.ts';

const KEPT = ['configmaps', 'deployments', 'gadgets'];
const ROLLOUTS: string[] = ['deploy', ...Object.values(planFor)];

function wantedNames({ name, plans }: Story, A: number, version: number) {
  const slots = Object.keys(plans).flatMap((plan) =>
    plans[plan]!.called ? [] : outlineOf(plans, plan, A).allSlots,
  );
  const names = slots.map((slot) => `${name}-${objectNameOf(slot.task, slot.item)}`);
  // A Delete task removes the object of the task before it on purpose.
  const deleted = slots.flatMap(({ task, after, item }) =>
    task.kind === 'unmark' ? `${name}-${objectNameOf(after.at(-1)!.task, item)}` : [],
  );
  return { wanted: new Set([...names, ...(version === 1 ? [`${name}-dropped`] : [])]), deleted };
}

export function* wantedDeletions(story: Story, runs: Run[]) {
  for (const { at, by, verb, resource, name } of story.writes) {
    if (verb !== 'delete' || by === 'user' || !KEPT.includes(resource)) continue;
    if (at > (story.uninstalledAt ?? Infinity)) return;
    // The values in force are those of the run that began last.
    const begun = runs.filter(({ beganAt }) => beganAt < at).sort((a, b) => b.beganAt - a.beganAt);
    const values = begun[0]?.inputs?.values;
    if (!values) continue;
    const { wanted, deleted } = wantedNames(
      story,
      values.parameters.A!,
      Number(values.operatorVersion.at(-1)),
    );
    if (wanted.has(name) && !deleted.includes(name)) yield `${by} deleted ${name}`;
  }
}

export function* unpruned(story: Story, runs: Run[], { at, wanted: spec, failedRun }: Checkpoint) {
  if (failedRun) return;
  const { wanted } = wantedNames(story, spec.A, spec.version);
  const rollouts = new Set(runs.filter(({ plan }) => ROLLOUTS.includes(plan)).map(({ name }) => name));
  const existing = new Map<string, Write>();
  for (const write of story.writes.filter((each) => each.at < at && KEPT.includes(each.resource))) {
    if (write.verb === 'delete' || write.foreign) existing.delete(write.name);
    else if (write.verb === 'create') existing.set(write.name, write);
  }
  // An object that is named after an argument stays.
  const called = Object.values(story.plans).flatMap((plan) => (plan.called ? stepsOf(plan) : []));
  for (const { name, run, task } of existing.values()) {
    if (called.some(({ tasks }) => tasks.some((each) => each.name === task))) continue;
    const isOfRollout = run === undefined || rollouts.has(run);
    if (isOfRollout && !wanted.has(name) && !story.pruningPutOff?.includes(name))
      yield `${name} was not pruned`;
  }
}
