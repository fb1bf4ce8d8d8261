// npm run soak [-- OPTIONS]. docs/soak.md explains it.
import { copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { bundle, sharedOptions } from '../../scripts/bundle.ts';
import { timed } from '../bench/stage.ts';
import { startCluster } from '../cluster/cluster.ts';
import { check } from './checker/check.ts';
import { type Run, runsOf } from './checker/runs.ts';
import { killAtEachWrite } from './each-write.ts';
import { plantPlugin, plants } from './plants.ts';
import { soak } from './soak.ts';

function wholeNumber(text: string) {
  return /^[1-9]\d*$/.test(text)
    ? Number(text)
    : command.error(`error: ${text} is not a whole number above 0`);
}

const command: Command = new Command('npm run soak --')
  .option('--short', 'a few runs, as in CI')
  .option('--each-write [first]', 'only the drill, with a kill at each of its writes in turn', wholeNumber)
  .option('--runs <number>', 'the least number of runs (default: 1000, or 60 if short)', wholeNumber)
  .option('--minutes <number>', 'wind down after this long, even with fewer runs', wholeNumber)
  .option('--seed <text>', 'decides the plans and what users do', '1')
  .option('--patience <seconds>', 'how long a run may stand still', wholeNumber, 300)
  .addOption(new Option('--plant <bugs...>', 'build kplan with these bugs').choices(Object.keys(plants)));
const {
  short,
  eachWrite,
  seed,
  plant,
  patience,
  minutes = Infinity,
  runs: wanted = short ? 60 : 1000,
} = command.parse().opts();

const tally = (words: string[]) =>
  Object.fromEntries([...new Set(words)].map((word) => [word, words.filter((each) => each === word).length]));
const listed = (counts: Record<string, number>) =>
  Object.keys(counts)
    .sort()
    .map((name) => `${name}: ${counts[name]}`)
    .join(', ');

function featuresOf(runs: Run[]) {
  const sum = (count: (run: Run) => number | boolean) =>
    runs.reduce((total, run) => total + Number(count(run)), 0);
  const acted = (run: Run, slots: Run['slots']) => slots.some((slot) => run.appliesOf(slot).length > 0);
  return {
    'tasks of called plans': sum(
      (run) => run.slots.filter((slot) => /c\d/.test(slot.item) && acted(run, [slot])).length,
    ),
    'steps undone': sum((run) => run.undoables.filter(({ undo }) => acted(run, undo)).length),
    'changes of state': sum(({ applies }) => applies.filter(({ resource }) => resource === 'state').length),
    'firings that ran': sum(({ trigger, inputs }) => Boolean(trigger && inputs)),
    'firings that had healed': sum(({ state }) => state === 'SKIPPED'),
    'runs interrupted': sum(({ records }) => records.some(({ planRun }) => planRun?.pausedBy)),
  };
}

function report({ stories, faults, footprint, crashes }: Awaited<ReturnType<typeof soak>>) {
  const runs = stories.flatMap(runsOf);
  const features = featuresOf(runs);
  const states = runs.flatMap(({ state }) => state ?? []);
  const writes = stories.flatMap((story) => story.writes).filter(({ by }) => by === 'kplan');
  const jobs = writes.filter(({ resource, verb }) => resource === 'jobs' && verb === 'create');
  const commands = writes.filter(({ resource }) => resource === 'commands');
  const edits = stories.flatMap((story) => story.writes).filter(({ by, edited }) => by === 'user' && edited);
  const restores = stories.flatMap((story) => story.restores ?? []);
  const checkpoints = stories.flatMap((story) => story.checkpoints);
  console.log(`${states.length} runs of ${stories.length} Instances (${listed(tally(states))})`);
  console.log(
    `${writes.length} writes, ${jobs.length} Jobs, ${commands.length} commands, ${edits.length} edits, ${restores.length} restores, ${checkpoints.length} checkpoints`,
  );
  console.log(`Shown: ${listed(features)}`);
  console.log(`Faults: ${listed(faults)}`);
  for (const { unit, quarters } of footprint)
    console.log(`The steady controller's ${unit}, by quarter: ${quarters.join(', ')}`);
  return [
    ...stories.flatMap(check).map(({ defect, detail }) => `${defect}: ${detail}`),
    ...crashes.map((output) => `a controller crashed: ${output}`),
    // A short soak is all warm-up.
    ...footprint
      .filter(({ flat }) => !flat && wanted >= 1000)
      .map(({ unit }) => `the controller grows in ${unit}`),
    ...(states.includes('COMPLETE') && jobs.length > 0 ? [] : ['nothing completed, so nothing was shown']),
    // The drill has each of these.
    ...Object.keys(features).flatMap((name) => (features[name] > 0 ? [] : `not shown: ${name}`)),
  ];
}

const began = Date.now();
const folder = await mkdtemp(join(tmpdir(), 'kplan-soak-'));
process.env.KPLAN_TEST_RUN_FOLDER = folder;
if (plant) Object.assign(sharedOptions, { plugins: [await plantPlugin(plant)] });
const bin = join(folder, 'dist/kplan.cjs');
await bundle(join(folder, 'dist'));
const cluster = await startCluster({ alsoSimulated: true, audit: true });
let problems: string[];
try {
  await timed(process.execPath, [bin, 'init'], { KUBECONFIG: cluster.kubeconfig });
  const limits = { patience: patience * 1000, deadline: began + minutes * 60_000 };
  const result = eachWrite
    ? await killAtEachWrite(cluster, bin, { ...limits, first: Number(eachWrite) })
    : await soak(cluster, bin, { ...limits, seed, runs: wanted, width: short ? 4 : 10 });
  problems = report(result);
  if (problems.length > 0) {
    await copyFile(cluster.auditLog, join(folder, 'audit.log'));
    await writeFile(join(folder, 'executors.log'), result.output);
    await writeFile(join(folder, 'stories.json'), JSON.stringify(result.stories));
  }
} finally {
  await cluster.stop();
}
const machine = `${cpus().length} x ${cpus()[0]?.model}, load ${loadavg()[1]?.toFixed(1)}`;
console.log(`Seed ${seed}, ${Math.round((Date.now() - began) / 1000)} s on ${machine}`);
if (problems.length === 0) {
  await rm(folder, { recursive: true });
  console.log('No defect found');
} else {
  const kinds = listed(tally(problems.map((problem) => problem.split(':')[0]!)));
  console.log([...problems.slice(0, 30), `Found ${kinds}. The evidence is in ${folder}`].join('\n'));
}
process.exit(problems.length > 0 ? 1 : 0);
