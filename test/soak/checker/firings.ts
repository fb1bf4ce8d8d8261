// The rules of triggers: one firing for one fault, none without a fault, and no work once the fault has healed.
// A trigger's condition holds while its fault's number is above the count of its repairs.
import { type TriggerName, triggerNames } from '../plans.ts';
import type { Story } from './evidence.ts';
import type { Run } from './runs.ts';

export const faultNameOf = (instance: string, trigger: TriggerName) => `${instance}-fault-${trigger}`;

/** Each fault, from the earliest to the latest time at which the API server may have shown it. */
function faultsOf({ name, writes }: Story, trigger: TriggerName) {
  const changes = writes.filter((write) => write.name === faultNameOf(name, trigger) && write.by === 'user');
  return changes.flatMap(({ at, verb, data }, index) => {
    const next = changes[index + 1];
    const to = next?.answeredAt ?? next?.at ?? Infinity;
    return verb === 'delete' ? [] : { number: Number(data?.number), from: at, to };
  });
}

function* breaches(story: Story, runs: Run[], trigger: TriggerName) {
  const firings = runs.filter((run) => run.trigger === trigger);
  const faults = faultsOf(story, trigger);
  const unrepairedAt = (time: number) => {
    const repairs = story.writes.findLast(({ state, at }) => state && at < time)?.state?.[trigger] ?? 0;
    return faults.filter(({ number }) => number > repairs);
  };
  for (const [index, { name, owner, createdAt, beganAt }] of firings.entries()) {
    // A watch may lag, so a fault that has just healed still explains a firing.
    if (!unrepairedAt(createdAt).some(({ from }) => from < createdAt))
      yield `${name} fired with no fault to repair`;
    const open = firings.slice(0, index).find((other) => other.owner === owner && other.endedAt > createdAt);
    if (open) yield `${name} fired before ${open.name} had ended`;
    if (beganAt === Infinity) continue;
    const ahead = runs.filter(
      (other) => trigger !== 'urgent' && other.beganAt < other.endedAt && other.endedAt < beganAt,
    );
    const askedAfter = Math.max(createdAt, ...ahead.map(({ endedAt }) => endedAt));
    if (!unrepairedAt(askedAfter).some(({ from, to }) => from < beganAt && to > askedAfter))
      yield `${name} began, though its condition was false by then`;
  }
  // The user waits for each repair, so a lost firing leaves the story stuck.
  const isIdle = runs.every(({ endedAt }) => endedAt < Infinity);
  if (story.stuck && isIdle && unrepairedAt(Infinity).some(({ to }) => to === Infinity))
    yield `${trigger} never fired for its last fault`;
}

export function* wrongFirings(story: Story, runs: Run[]) {
  for (const trigger of triggerNames) yield* breaches(story, runs, trigger);
}
