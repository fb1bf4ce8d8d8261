// The guarantees, each as a function that yields what breaks it.
import { planFor } from '../plans.ts';
import type { Checkpoint, Defect, Finding, Story, Write } from './evidence.ts';
import { type Run, runsOf } from './runs.ts';
import { type Slot, titleOf } from './slots.ts';

const isNewJob = ({ resource, verb }: Write) => resource === 'jobs' && verb === 'create';
const timely = (writes: Write[]) => writes.filter(({ late }) => !late);

function* falseCompletes(run: Run) {
  const states = run.records.filter(({ at }) => at >= run.endedAt).map(({ planRun }) => planRun?.state);
  if (states.includes('COMPLETE') && new Set(states).size > 1) yield `it ended as ${states.join(', then ')}`;
  if (run.state !== 'COMPLETE') return;
  if (!run.inputs) yield 'it never began';
  for (const slot of run.slots)
    if (slot.task.kind === 'sick' || run.doneAt(slot) > run.endedAt)
      yield `${titleOf(slot)} had not succeeded`;
}

function* secondJobs(run: Run) {
  const steps = run.records.flatMap(({ planRun }) => [
    ...(planRun?.phases ?? []).flatMap((phase) => phase.steps),
    ...(planRun?.finally ?? []),
  ]);
  for (const slot of run.slots) {
    const jobs = timely(run.appliesOf(slot)).filter(isNewJob);
    const recorded = steps.filter(({ name }) => name === slot.step.name).map(({ attempt }) => attempt ?? 1);
    const attempts = Math.min(Math.max(1, ...recorded), 1 + (slot.step.retries ?? 0));
    const names = jobs.map(({ name }) => name);
    const overlaps = jobs.some((job, index) => index > 0 && run.jobEndedAt(jobs[index - 1]!) > job.at);
    if (jobs.length > attempts || new Set(names).size < names.length || overlaps)
      yield `${titleOf(slot)} made ${names.join(' and ')} in ${attempts} attempts`;
  }
}

function* overtakings(run: Run, slot: Slot, began: number) {
  for (const earlier of slot.after) {
    const sameStep = earlier.step === slot.step && earlier.item === slot.item;
    const writes = timely(run.appliesOf(earlier));
    // A finally step follows failures too, and a retry goes back to the step's first task.
    if ((sameStep || !slot.inFinally) && run.doneAt(earlier) > began)
      yield `${titleOf(slot)} began before ${titleOf(earlier)} was done`;
    else if (sameStep && slot.step.retries) continue;
    else if (writes.some((write) => (isNewJob(write) ? run.jobEndedAt(write) : write.at) > began))
      yield `${titleOf(earlier)} went on after ${titleOf(slot)} had begun`;
  }
}

function* brokenOrders(run: Run, runs: Run[]) {
  for (const slot of run.slots) {
    const [first] = run.appliesOf(slot);
    if (first) yield* overtakings(run, slot, first.at);
  }
  const planned = new Set(run.slots.flatMap(run.appliesOf));
  for (const write of run.applies) if (!planned.has(write)) yield `${write.name} was not to be written`;
  const writes = timely(run.applies);
  for (const write of writes)
    if (write.at > run.endedAt) yield `${write.name} was written after the run's end`;
  const began = writes[0]?.at ?? -Infinity;
  for (const other of runs) {
    const otherBegan = timely(other.applies)[0]?.at ?? Infinity;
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

function* unpruned(story: Story, { at, wanted, failedRun, hasDropped }: Checkpoint) {
  if (failedRun || wanted.version === 1 || story.pruningPutOff) return;
  const dropped = story.writes.findLast((write) => write.name === `${story.name}-dropped` && write.at < at);
  if (hasDropped && !dropped?.foreign && !dropped?.late) yield `${story.name}-dropped was not pruned`;
}

function* leftBehind({ leftObjects, writes }: Story) {
  for (const name of leftObjects) {
    const made = writes.findLast((write) => write.name === name && write.verb === 'create');
    if (!made?.late) yield `${name} outlived the uninstall`;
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
  for (const job of timely(run.applies).filter(isNewJob))
    if (
      run.jobEndedAt(job) > run.endedAt &&
      !run.records.at(-1)?.planRun?.message?.includes('Instance was deleted')
    )
      yield `Job ${job.name} was still running at the run's end`;
}

export function check(story: Story): Finding[] {
  const runs = runsOf(story);
  const found = (defect: Defect, subject: string, details: Iterable<string>) =>
    [...details].map((detail) => ({ defect, detail: `${subject}: ${detail}` }));
  const { name, stuck } = story;
  return [
    ...runs.flatMap((run) => [
      ...found('false COMPLETE', run.name, falseCompletes(run)),
      ...found('second Job', run.name, secondJobs(run)),
      ...found('broken order', run.name, brokenOrders(run, runs)),
      ...found('run left hanging', run.name, hangingJobs(run)),
    ]),
    ...story.checkpoints.flatMap((checkpoint) =>
      found('lost change', name, [...lostChanges(runs, checkpoint), ...unpruned(story, checkpoint)]),
    ),
    ...found('foreign object touched', name, foreignTouches(story)),
    ...(stuck
      ? found('run left hanging', name, [stuck])
      : [
          ...found('lost change', name, leftBehind(story)),
          ...found(
            'run left hanging',
            name,
            story.leftRuns.map((run) => `${run} is still in progress`),
          ),
        ]),
  ];
}
