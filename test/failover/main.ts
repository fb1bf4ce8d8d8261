// npm run failover [-- OPTIONS]. docs/failover.md explains it.
import { mkdtemp, rm } from 'node:fs/promises';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { diceFor } from '../soak/dice.ts';
import { controllersAtRest } from './controller.ts';
import { faults } from './faults.ts';
import { headlinesOf, median, type Outcome, tableOf, targetSeconds } from './figures.ts';
import { Instance } from './instance.ts';
import { playRound } from './round.ts';
import { everyRound, fullPass, nameOf, schedule } from './schedule.ts';
import { kafka } from './services/kafka.ts';
import { postgres } from './services/postgres.ts';
import { valkey } from './services/valkey.ts';
import { zookeeper } from './services/zookeeper.ts';
import { setStage, type Stage } from './stage.ts';
import { playUnsafeRound } from './unsafe.ts';

const services = { kafka, postgres, valkey, zookeeper };
const shortRounds = ['pod-forced', 'standby-behind'];

function wholeNumber(text: string) {
  return /^[1-9]\d*$/.test(text)
    ? Number(text)
    : command.error(`error: ${text} is not a whole number above 0`);
}

const command: Command = new Command('npm run failover --')
  .addOption(
    new Option('--operator <name>', 'what to test').choices(Object.keys(services)).default('postgres'),
  )
  .option('--short', 'one Instance and a few rounds, with no target for time, as in CI')
  .option(
    '--faults <number>',
    'the least number of faults (default: 100, or 1 with --short or --only)',
    wholeNumber,
  )
  .option(
    '--instances <number>',
    'how many Instances run side by side (default: 3, or 1 if short)',
    wholeNumber,
  )
  .addOption(new Option('--only <rounds...>', 'only these rounds').choices([...everyRound, 'unsafe']))
  .option('--minutes <number>', 'begin no round after this long, even with fewer faults', wholeNumber)
  .option('--seed <text>', 'decides the order of the faults, and their moments', '1')
  .option('--patience <seconds>', 'how long any one wait may take', wholeNumber, 300)
  .option('--cluster <folder>', 'use a cluster from `npm run cluster -- --nodes 3 --image controller`')
  .option('--plant <fault>', 'build this fault into the operator, which the checker must then find');
const options = command.parse().opts();
const { short, only, seed, minutes = Infinity } = options;
const service = services[options.operator];
const plant = service.plants[options.plant];
if (options.plant && !plant)
  command.error(`error: --plant takes one of ${Object.keys(service.plants).join(', ')}`);
const fits = (name: string) => service.rounds?.includes(name) ?? true;
if (only && !only.every(fits))
  command.error(`error: with ${options.operator}, --only takes ${service.rounds.join(', ')}`);
const chosen: string[] =
  only ?? [...(short ? shortRounds : (service.rounds ?? fullPass)), 'unsafe'].filter(fits);
const wanted = options.faults ?? (short || only ? 1 : 100);

const began = Date.now();
const elapsed = () => Math.round((Date.now() - began) / 1000);
const say = (text: string) => console.log(`${String(elapsed()).padStart(5)} s  ${text}`);
const outcomes: Outcome[] = [];
const problems: string[] = [];

function report(found: string[]) {
  for (const problem of found) say(`FOUND ${problem}`);
  problems.push(...found);
}

/** Lets the checker judge every Instance. Resolves with whether it found nothing. */
async function settle(stage: Stage, instances: Instance[]) {
  const known = new Set(instances.flatMap(({ losses }) => losses));
  const defects = (await Promise.all(instances.map((instance) => instance.settle()))).flat();
  for (const { name, losses } of instances) {
    const lost = losses.filter((ack) => !known.has(ack));
    if (lost.length === 0) continue;
    const seconds = ((lost.at(-1)!.acknowledged - lost[0]!.acknowledged) / 1000).toFixed(1);
    say(`  ${name} lost ${lost.length} acknowledged writes, which span ${seconds} s`);
  }
  report(defects.map(({ kind, detail }) => `${kind}: ${detail}`));
  await controllersAtRest(stage);
  return defects.length === 0;
}

async function playAll(stage: Stage, instances: Instance[]) {
  const playOf = (number: number) => {
    const target = instances[number % instances.length]!;
    return { stage, instances, target, number, dice: diceFor(seed, number) };
  };
  const names = chosen.filter((name) => name !== 'unsafe');
  const rounds = schedule(seed, names);
  const isDue = (number: number) => names.length > 0 && (number <= names.length || outcomes.length < wanted);
  for (let number = 1; isDue(number) && elapsed() < minutes * 60; number++) {
    const round = rounds.next().value;
    const play = playOf(number);
    const exposed = faults[round.fault].hits === 'pod' ? [play.target] : instances;
    await Promise.all(exposed.map((instance) => instance.triggersAtRest()));
    say(`round ${number}: ${nameOf(round)}`);
    const result = await playRound(play, round);
    for (const outcome of result.outcomes) {
      const { from, to, afterFault, afterMark } = outcome;
      const mark = afterMark === undefined ? '' : `, ${afterMark.toFixed(1)} s after the mark`;
      say(`  ${from} to ${to}: writes resumed after ${afterFault.toFixed(1)} s${mark}`);
      stage.record('faults.jsonl', outcome);
      outcomes.push(outcome);
    }
    report(result.problems);
    // Each later round would find the same defect again.
    if (!(await settle(stage, instances))) return;
  }
  if (!chosen.includes('unsafe')) return;
  say('last round: unsafe');
  const result = await playUnsafeRound(playOf(0));
  if (result.refusal) say(`  refused: ${result.refusal}`);
  report(result.problems);
  await settle(stage, instances);
}

function summarize(instances: Instance[]) {
  const acks = instances.reduce((sum, instance) => sum + instance.acks.length, 0);
  const rounds = new Set(outcomes.map(({ round }) => round)).size;
  console.log(
    `\n${outcomes.length} faults in ${rounds} rounds, ${instances.length} Instances, ${acks} acknowledged writes`,
  );
  if (service.mayLose)
    console.log(
      `${instances.flatMap(({ losses }) => losses).length} of them were lost, as the service allows`,
    );
  if (outcomes.length === 0) return;
  console.log(`Seconds until writes resume, as median (worst):\n\n${tableOf(outcomes)}\n`);
  for (const headline of headlinesOf(outcomes)) {
    const text = `the median after ${headline.what} is ${headline.median.toFixed(1)} s, over ${headline.count} faults`;
    console.log(`Target ${targetSeconds} s: ${text}`);
    if (headline.median > targetSeconds && !short && !only) problems.push(`too-slow: ${text}`);
  }
  const loads = outcomes.map(({ load }) => load);
  const load = `load ${median(loads).toFixed(1)} (at most ${Math.max(...loads).toFixed(1)})`;
  console.log(`Seed ${seed}, ${elapsed()} s on ${cpus().length} x ${cpus()[0]?.model}, ${load}`);
}

const folder = await mkdtemp(join(tmpdir(), 'kplan-failover-'));
say(`results go to ${folder}`);
const stage = await setStage({
  service,
  plant,
  folder,
  patience: options.patience * 1000,
  running: options.cluster,
});
const count = options.instances ?? (short ? 1 : 3);
const instances = Array.from({ length: count }, (_, index) => new Instance(stage, `db${index + 1}`));
try {
  say('installing');
  await Promise.all(instances.map((instance) => instance.install()));
  if (await settle(stage, instances)) await playAll(stage, instances);
} catch (error) {
  report([`stopped: ${(error as Error).stack}`]);
}
summarize(instances);
await stage.saveEvidence();
await stage.close();
if (problems.length > 0) console.log([...problems, `The evidence is in ${folder}`].join('\n'));
else console.log('No defect found');
if (problems.length === 0 && short) await rm(folder, { recursive: true });
process.exit(problems.length > 0 ? 1 : 0);
