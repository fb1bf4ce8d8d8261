// Each run as the audit log shows it.
import type { Story, Write } from './evidence.ts';
import { outlineOf, type Slot } from './slots.ts';
import { entriesOf } from './state.ts';

const isFinal = (state = '') => ['COMPLETE', 'FAILED', 'CANCELLED', 'SKIPPED'].includes(state);
const WRITTEN_ONLY = ['mark', 'if-even', 'if-odd', 'sick', 'remember', 'repair'];
const timeOf = (write: Write | undefined) => write?.at ?? Infinity;

function runOf(story: Story, name: string) {
  const named = story.writes.filter(
    (write) => write.planRun && write.name === name && write.verb !== 'delete',
  );
  // A restore brings a run back under its name, with another UID.
  const records = named.filter(({ uid }) => uid === named[0]!.uid);
  const ending = records.find(({ planRun }) => isFinal(planRun?.state));
  const { plan, trigger, owner } = records[0]!.planRun!;
  const beginning = records.find(({ planRun }) => planRun?.inputs);
  const inputs = beginning?.planRun?.inputs;
  const steps = records.flatMap(({ planRun }) => planRun?.steps ?? []);
  const traces = story.writes.filter(({ run }) => run === name);
  const applies = traces.filter(({ by, verb }) => by === 'kplan' && verb !== 'delete');
  const within = (slot: Slot) => (write: Write) => write.task === slot.task.name && write.item === slot.item;

  /** When the work of a slot was first seen to be done: never, if Infinity. */
  function doneAt(slot: Slot): number {
    const { kind } = slot.task;
    if (kind === 'assert' || kind === 'delete-foreign') return 0;
    const gate = { wait: `${story.name}-gate`, hold: `${name}-gate` }[kind];
    if (gate) return timeOf(story.writes.find((write) => write.name === gate));
    if (WRITTEN_ONLY.includes(kind)) return timeOf(applies.find(within(slot)));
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
    trigger,
    owner,
    preempts: trigger === 'urgent',
    inputs,
    records,
    steps,
    applies,
    doneAt,
    state: ending?.planRun?.state,
    /** It could not end as runs do, with its Jobs stopped and its last steps. */
    lostItsInstance: ending?.planRun?.message?.includes('Instance was deleted') === true,
    createdAt: timeOf(records[0]),
    beganAt: timeOf(beginning),
    endedAt: timeOf(ending),
    ...(inputs
      ? outlineOf(story.plans, plan, inputs.values.parameters.A!)
      : { slots: [], undoables: [], allSlots: [] }),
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
  const writes = [...story.writes, ...entriesOf(story)].sort((a, b) => a.at - b.at);
  return [...new Set(names)].map((name) => runOf({ ...story, writes }, name));
}

export type Run = ReturnType<typeof runOf>;
