// The guarantees, each as a function that yields what breaks it.
import { planFor } from '../plans.ts';
import type { Checkpoint, Defect, Finding, Story, Write } from './evidence.ts';
import { wrongFirings } from './firings.ts';
import { wrongPreemptions } from './preemption.ts';
import { unpruned, wantedDeletions } from './removals.ts';
import { overlappingCommands, repeatedTasks, repeatsAfterRestore } from './repeats.ts';
import { type Run, runsOf } from './runs.ts';
import { type Slot, titleOf } from './slots.ts';
import { lostState } from './state.ts';
import { wrongUndos } from './undo.ts';

const isNewJob = ({ resource, verb }: Write) => resource === 'jobs' && verb === 'create';

/** The final check follows the run's last write, so it must have seen an edit that was made before that. */
function* overlookedEdits(run: Run, { writes }: Story) {
  const lastWrite = run.applies.at(-1)?.at ?? 0;
  const edits = writes.filter(({ by, edited, run: of }) => by === 'user' && edited && of === run.name);
  for (const edit of edits.filter(({ answeredAt = Infinity }) => answeredAt < lastWrite)) {
    const isUndone = ({ name, by, at }: Write) =>
      name === edit.name && by === 'kplan' && at > edit.at && at < run.endedAt;
    if (!writes.some(isUndone)) yield `${edit.name} had been edited`;
  }
}

function* falseCompletes(run: Run, story: Story) {
  const states = run.records
    .filter(({ at }) => at >= run.endedAt)
    .flatMap(({ planRun }) => planRun?.state ?? []);
  if (states.includes('COMPLETE') && new Set(states).size > 1) yield `it ended as ${states.join(', then ')}`;
  if (run.state !== 'COMPLETE') return;
  if (!run.inputs) yield 'it never began';
  yield* overlookedEdits(run, story);
  for (const slot of run.slots)
    if (slot.task.kind === 'sick' || run.doneAt(slot) > run.endedAt)
      yield `${titleOf(slot)} had not succeeded`;
}

function* secondJobs(run: Run) {
  for (const slot of run.allSlots) {
    const jobs = run.appliesOf(slot).filter(isNewJob);
    const attempts = run.attemptsOf(slot);
    const names = jobs.map(({ name }) => name);
    const overlaps = jobs.some((job, index) => index > 0 && run.jobEndedAt(jobs[index - 1]!) > job.at);
    if (jobs.length > attempts || new Set(names).size < names.length || overlaps)
      yield `${titleOf(slot)} made ${names.join(' and ')} in ${attempts} attempts`;
  }
}

const appliesConfigMap = ({ task }: Slot) => ['mark', 'if-even', 'if-odd'].includes(task.kind);

/**
 * A resumed run may apply a ConfigMap again after later ConfigMaps, as long as that cannot change the outcome.
 * So the write must repeat kplan's last write of that object exactly, which therefore was the same task's.
 */
function isReplay(write: Write, { writes }: Story) {
  const gist = ({ uid, run, task, item, data }: Write) => JSON.stringify([uid, run, task, item, data]);
  const last = writes.findLast(({ name, by, at }) => name === write.name && by !== 'user' && at < write.at);
  return last !== undefined && write.verb === 'update' && gist(last) === gist(write);
}

function* overtakings(run: Run, slot: Slot, began: number, story: Story) {
  for (const earlier of slot.after) {
    const sameStep = earlier.step === slot.step && earlier.item === slot.item;
    const isNeeded = slot.needs.includes(earlier);
    const mayReplay = appliesConfigMap(earlier) && appliesConfigMap(slot) && isNeeded;
    const writes = run.appliesOf(earlier).filter((write) => !(mayReplay && isReplay(write, story)));
    if (isNeeded && run.doneAt(earlier) > began)
      yield `${titleOf(slot)} began before ${titleOf(earlier)} was done`;
    // A retry goes back to the step's first task.
    else if (sameStep && slot.step.retries) continue;
    else if (writes.some((write) => (isNewJob(write) ? run.jobEndedAt(write) : write.at) > began))
      yield `${titleOf(earlier)} went on after ${titleOf(slot)} had begun`;
  }
}

function* brokenOrders(run: Run, runs: Run[], story: Story) {
  for (const slot of run.allSlots) {
    const [first] = run.appliesOf(slot);
    if (first) yield* overtakings(run, slot, first.at, story);
  }
  const planned = new Set(run.allSlots.flatMap(run.appliesOf));
  for (const write of run.applies) if (!planned.has(write)) yield `${write.name} was not to be written`;
  const writes = run.applies;
  for (const write of writes)
    if (write.at > run.endedAt) yield `${write.name} was written after the run's end`;
  const began = writes[0]?.at ?? -Infinity;
  // The rules for a run that interrupts another are in preemption.ts.
  for (const other of runs.filter(({ preempts }) => preempts === run.preempts)) {
    const otherBegan = other.applies[0]?.at ?? Infinity;
    if (otherBegan < began && began < other.endedAt) yield `it began before ${other.name} had ended`;
  }
}

function* lostChanges(runs: Run[], { at, wanted, generation, failedRun }: Checkpoint) {
  const ended = runs.filter(({ endedAt }) => endedAt < at);
  if (failedRun) {
    // A failure excuses what is owed, but only that of a run which had the last spec.
    const failed = ended.find(({ name }) => name === failedRun);
    if (!failed || failed.state === 'COMPLETE' || (failed.inputs?.generation ?? generation) !== generation)
      yield `generation ${generation} is held up by ${failedRun}, which did not fail at it`;
    return;
  }
  const rolledOut = (plan: string) =>
    ended.filter((run) => run.plan === plan && run.state === 'COMPLETE').flatMap((run) => run.applies);
  if (rolledOut('deploy').length === 0) yield 'deploy never completed';
  // Changes that came before the first run are part of the install.
  const first = ended.find(({ plan, inputs }) => plan === 'deploy' && inputs)?.inputs?.values;
  const installed = { ...first?.parameters, version: Number(first?.operatorVersion.at(-1)) };
  for (const [field, plan] of Object.entries(planFor)) {
    const carries = ({ data }: Write) => data?.[field] === `v${wanted[field]}`;
    if (wanted[field] !== installed[field] && !rolledOut(plan).some(carries))
      yield `${plan} never completed with ${field}=${wanted[field]}`;
  }
}

function* foreignTouches({ writes }: Story) {
  const foreign = new Set<string>();
  for (const { name, by, verb, foreign: marked } of writes) {
    if (by === 'user' && marked) foreign.add(name);
    else if (by !== 'user' && foreign.has(name)) yield `${by} did ${verb} ${name}`;
  }
}

function* hangingJobs(run: Run) {
  for (const job of run.applies.filter(isNewJob))
    if (run.jobEndedAt(job) > run.endedAt && !run.lostItsInstance)
      yield `Job ${job.name} was still running at the run's end`;
}

export function check(story: Story): Finding[] {
  const runs = runsOf(story);
  const found = (defect: Defect, subject: string, details: Iterable<string>) =>
    [...details].map((detail) => ({ defect, detail: `${subject}: ${detail}` }));
  const { name, stuck } = story;
  return [
    ...runs.flatMap((run) => [
      ...found('false COMPLETE', run.name, falseCompletes(run, story)),
      ...found('second Job', run.name, secondJobs(run)),
      ...found('ran twice', run.name, repeatedTasks(run)),
      ...found('broken order', run.name, brokenOrders(run, runs, story)),
      ...found('run left hanging', run.name, hangingJobs(run)),
      ...found('wrong undo', run.name, wrongUndos(run, story)),
      ...found('wrong preemption', run.name, wrongPreemptions(run, runs, story)),
    ]),
    ...story.checkpoints.flatMap((checkpoint) =>
      found('lost change', name, [...lostChanges(runs, checkpoint), ...unpruned(story, runs, checkpoint)]),
    ),
    ...found('a wanted object was deleted', name, wantedDeletions(story, runs)),
    ...found('ran twice', name, [...overlappingCommands(story), ...repeatsAfterRestore(story)]),
    ...found('wrong firing', name, wrongFirings(story, runs)),
    ...found('lost state', name, lostState(story)),
    ...found('foreign object touched', name, foreignTouches(story)),
    ...(stuck
      ? found('run left hanging', name, [stuck])
      : [
          ...found(
            'lost change',
            name,
            story.leftObjects.map((each) => `${each} outlived the uninstall`),
          ),
          ...found(
            'run left hanging',
            name,
            story.leftRuns.map((run) => `${run} is still in progress`),
          ),
        ]),
  ];
}
