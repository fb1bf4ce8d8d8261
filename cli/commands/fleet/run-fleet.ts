// Runs an update, an upgrade or a plan on many Instances, or on one with a check or a rollback.
import type { Client, FleetOutcome, FleetRequest, PreparedFleet } from '../../../engine/index.ts';
import { counted } from '../../../engine/util/counted.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { confirm } from '../../confirm.ts';
import { interruption, stoppedWaiting } from '../../interruption.ts';
import { type FleetOptions, selectsMany } from '../../options/fleet.ts';
import { printData } from '../../output/data.ts';
import { FleetAdvice } from '../../output/fleet/advice.ts';
import { openFleetProgress } from '../../output/fleet/progress.ts';
import { detailOf, resultTable, tallyOf, waveLines } from '../../output/fleet/report.ts';
import { type Line, printLines, styled } from '../../output/line.ts';
import { openProgress } from '../../output/progress.ts';
import { EXIT_CODES, remarkStream, type RunFlags } from '../run-and-report.ts';

type Options = FleetOptions & RunFlags & { dryRun?: 'server' | 'client' };

type Running = Options & { signal: AbortSignal; advice: FleetAdvice };

function prepareFleet(client: Client, request: FleetRequest, options: Options): Promise<PreparedFleet> {
  const { selector, allNamespaces, waves, check, maxFailures, parallel, clusterDomain } = options;
  const policy = { selector, allNamespaces, waves, check, maxFailures, parallel };
  return client.prepareFleet({ ...request, ...policy }, { clusterDomain });
}

function headingOf(request: FleetRequest, { items }: PreparedFleet, options: Options): string {
  const instances = counted(items.filter(({ wave }) => wave).length, 'Instance');
  const check = options.check ? `, and check each with plan ${options.check}` : '';
  if (request.action === 'trigger') return `Run plan ${request.plan} on ${instances}${check}:`;
  const pkg = request.package;
  return typeof pkg === 'object'
    ? `Upgrade ${instances} to ${pkg.name} ${pkg.version}${check}:`
    : `Update ${instances}${check}:`;
}

function assertFlags({ wait, dryRun }: Options): void {
  if (wait === false)
    throw new InputError(
      '--no-wait cannot be used with waves, a check or a rollback, which wait for each result',
    );
  if (dryRun === 'client')
    throw new InputError('--dry-run=client is for one Instance; with -l or -A, use --dry-run');
}

/** Runs leave no mark of the command that asked for them, so a trigger is continued by naming its time. */
function howToContinue(request: FleetRequest, now: number): string {
  if (request.action !== 'trigger') return 'run this command again';
  // The server's clock is known to within a second.
  return `run this command again with --since ${(request.since ?? new Date(now - 1000)).toISOString()}`;
}

export async function runFleet(client: Client, request: FleetRequest, options: Options): Promise<void> {
  assertFlags(options);
  const fleet = await prepareFleet(client, request, options);
  const again = howToContinue(request, client.now());
  const stream = remarkStream(options);
  const isMany = selectsMany(options);
  const plan = isMany
    ? [[styled('bold', headingOf(request, fleet, options))], ...waveLines(fleet.items)]
    : [];
  printLines([...plan, ...fleet.notes.map((note) => [note])], stream);
  if (options.dryRun) return (await import('./diff-fleet.ts')).showDryRun(fleet, options);
  if (isMany) {
    printLines([[`If it is interrupted, ${again}.`]], stream);
    const hasWork = fleet.items.some(({ state, wave }) => wave && state === 'notBegun');
    if (hasWork && !options.yes && process.stdin.isTTY) await confirm('Begin?', 'changed');
  }
  const signal = interruption(options.timeout);
  const running = { ...options, signal, advice: new FleetAdvice() };
  const outcome = await (isMany ? runMany(fleet, running) : runOne(client, fleet, running));
  if (signal.aborted) printLines([[stoppedWaiting(signal)]], process.stderr);
  await report(outcome, running, again);
}

async function report(outcome: FleetOutcome, options: Running, again: string): Promise<void> {
  const { state, items } = outcome;
  if (options.output) await printData(outcome, options.output);
  else if (selectsMany(options)) printLines([[], ...resultTable(items), []]);
  process.exitCode = EXIT_CODES[state];
  const lines = [...summaryOf(outcome, options), ...options.advice.linesFor(items)];
  if (state === 'complete') printLines(lines, remarkStream(options));
  else
    printLines(
      [...lines, [`${state === 'failed' ? 'To try again' : 'To finish'}, ${again}.`]],
      process.stderr,
    );
}

function summaryOf({ state, items }: FleetOutcome, options: Options): Line[] {
  const { maxFailures = 0 } = options;
  if (!selectsMany(options))
    return items.map((item) => [
      item.state === 'passed'
        ? `Instance ${item.instance} has passed.`
        : `Instance ${item.instance}: ${detailOf(item)}`,
    ]);
  const limit = state === 'failed' ? ` That is more failures than --max-failures ${maxFailures} allows.` : '';
  return [[`${tallyOf(items)}.${limit}`]];
}

async function runMany(fleet: PreparedFleet, options: Running): Promise<FleetOutcome> {
  const { local, signal, advice } = options;
  const progress = await openFleetProgress(remarkStream(options), fleet.items);
  try {
    return await fleet.run({
      local,
      signal,
      onItem: (item) => progress.update(item),
      onRun: (run) => advice.saw(run).forEach((line) => progress.print(line)),
      onNote: progress.note,
    });
  } finally {
    progress.close();
  }
}

async function runOne(client: Client, fleet: PreparedFleet, options: Running): Promise<FleetOutcome> {
  const { local, signal, advice } = options;
  const progress = await openProgress(remarkStream(options), () => client.now(), options);
  try {
    return await fleet.run({
      local,
      signal,
      onRun(run) {
        // The progress of one Instance shows an open approval itself.
        advice.saw(run);
        progress.update(run);
      },
      onNote: (note) => progress.note([[note]]),
    });
  } finally {
    progress.close();
  }
}
