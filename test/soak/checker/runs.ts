// Each run as the audit log shows it.
import type { Story, Write } from './evidence.ts';
import { type Slot, slotsOf } from './slots.ts';

const isFinal = (state = '') => ['COMPLETE', 'FAILED', 'CANCELLED'].includes(state);
const timeOf = (write: Write | undefined) => write?.at ?? Infinity;

function runOf(story: Story, name: string) {
  const named = story.writes.filter(
    (write) => write.planRun && write.name === name && write.verb !== 'delete',
  );
  // A restore brings a run back under its name, with another UID.
  const records = named.filter(({ uid }) => uid === named[0]!.uid);
  const ending = records.find(({ planRun }) => isFinal(planRun?.state));
  const { plan } = records[0]!.planRun!;
  const beginning = records.find(({ planRun }) => planRun?.inputs);
  const inputs = beginning?.planRun?.inputs;
  const steps = records.flatMap(({ planRun }) => [
    ...(planRun?.phases ?? []).flatMap((phase) => phase.steps),
    ...(planRun?.finally ?? []),
  ]);
  const traces = story.writes.filter(({ run }) => run === name);
  const applies = traces.filter(({ by, verb }) => by === 'kplan' && verb !== 'delete');
  const within = (slot: Slot) => (write: Write) => write.task === slot.task.name && write.item === slot.item;

  /** When the work of a slot was first seen to be done: never, if Infinity. */
  function doneAt(slot: Slot): number {
    const { kind } = slot.task;
    if (kind === 'assert' || kind === 'delete-foreign') return 0;
    if (kind === 'wait') return timeOf(story.writes.find((write) => write.name === `${story.name}-gate`));
    if (['mark', 'if-even', 'if-odd', 'sick'].includes(kind)) return timeOf(applies.find(within(slot)));
    if (kind !== 'unmark')
      return timeOf(traces.filter(within(slot)).find(({ outcome }) => outcome === 'succeeded'));
    const mark = applies.find(within(slot.after.at(-1)!));
    return timeOf(
      story.writes.find(
        ({ verb, name: each, at }) => verb === 'delete' && each === mark?.name && at > mark.at,
      ),
    );
  }

  return {
    name,
    plan,
    inputs,
    records,
    applies,
    doneAt,
    state: ending?.planRun?.state,
    beganAt: timeOf(beginning),
    endedAt: timeOf(ending),
    slots: inputs ? slotsOf(story.plans[plan]!, inputs.values.parameters.A!) : [],
    appliesOf: (slot: Slot) => applies.filter(within(slot)),
    /** How many attempts of its step the record shows, and the plan allows. */
    attemptsOf({ step }: Slot) {
      const recorded = steps.filter((each) => each.name === step.name).map(({ attempt }) => attempt ?? 1);
      return Math.min(Math.max(1, ...recorded), 1 + (step.retries ?? 0));
    },
    /** When a Job finished or was told to go. */
    jobEndedAt: (job: Write) =>
      timeOf(
        story.writes.find(
          (write) =>
            write.name.startsWith(job.name) &&
            write.at > job.at &&
            (write.outcome ?? write.verb === 'delete'),
        ),
      ),
  };
}

export function runsOf(story: Story) {
  const names = story.writes
    .filter(({ planRun, verb }) => planRun && verb !== 'delete')
    .map(({ name }) => name);
  return [...new Set(names)].map((name) => runOf(story, name));
}

export type Run = ReturnType<typeof runOf>;
