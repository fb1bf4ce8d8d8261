// The command that shows the state of a run, or follows it to its end.
import type { Command } from 'commander';
import { adviceFor, adviceForRun } from '../../../engine/api/explain/advice.ts';
import { summaryOf } from '../../../engine/api/explain/instance-summary.ts';
import { isFinished, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import { type Client, connect, InputError, type Status } from '../../../engine/index.ts';
import { chooseInstance } from '../../choose-instance.ts';
import { Exit } from '../../exit.ts';
import { interruption, stoppedWaiting } from '../../interruption.ts';
import {
  durationOption,
  examples,
  instanceOption,
  outputOption,
  type OutputOptions,
  type RunChoice,
  runOption,
} from '../../options/options.ts';
import { printData } from '../../output/data.ts';
import { type Line, printLines, widthOf } from '../../output/line.ts';
import { attentionLines } from '../../output/listings.ts';
import { printError } from '../../output/print.ts';
import { openProgress } from '../../output/progress.ts';
import { warningLine } from '../../output/run-summary.ts';
import { timeline } from '../../output/run/timeline.ts';
import { statusTree } from '../../output/run/tree.ts';
import { adviceLines, suggestion } from '../../output/suggestion.ts';
import { remarkStream, verboseOption } from '../run-and-report.ts';

interface StatusOptions extends RunChoice, OutputOptions {
  timeline?: boolean;
  verbose?: boolean;
  wait?: boolean;
  timeout?: number;
}

export function define(command: Command): void {
  command
    .addOption(instanceOption())
    .addOption(runOption())
    .option('--timeline', "draw where the run's time went")
    .option('--wait', 'follow the run to its end, and exit with its result')
    .addOption(
      durationOption('--timeout <duration>', 'follow it for at most this long').implies({ wait: true }),
    )
    .addOption(verboseOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples(
        'kplan plan status --instance shop',
        'kplan plan status --instance shop --timeline',
        'kplan plan status --instance shop --wait -o json',
      ),
    )
    .action(status);
}

/** Says why an unfinished run makes no progress, if its own status cannot. */
function whyStalled({ instance, hasExecutor }: Status, run: PlanRun): string | undefined {
  if (isFinished(run.status?.state)) return undefined;
  if (instance.spec.suspend && run.metadata.name !== instance.status?.activeRun)
    return 'This run begins once spec.suspend of its Instance is unset.';
  return hasExecutor === false ? 'Nothing is executing this run.' : undefined;
}

/** Returns what the run cannot say about its Instance. */
function instanceLines(current: Status, run: PlanRun): Line[] {
  const { specError } = current.instance.status ?? {};
  const { cause, reason, warnings } = summaryOf(current.instance);
  const stalled = whyStalled(current, run);
  // The run may have gone well, while the Instance has another trouble.
  const isUnready = cause && !specError && (run.status?.state === 'COMPLETE' || reason === 'Waiting');
  return [
    ...(specError ? [warningLine(`the Instance's spec was refused: ${specError}`)] : []),
    ...(isUnready ? [warningLine(`the Instance is not ready: ${cause}`)] : []),
    ...warnings.map(warningLine),
    ...(stalled ? [[stalled]] : []),
  ];
}

function nextCommands({ instance, hasExecutor }: Status, run: PlanRun): Line[] {
  const advice = adviceFor(instance, run, hasExecutor ?? !isFinished(run.status?.state));
  return advice.length > 0 || run.status?.state !== 'COMPLETE'
    ? adviceLines(advice)
    : attentionLines([instance]);
}

function runOf({ instance, run }: Status): PlanRun {
  if (run) return run;
  const { cause } = summaryOf(instance);
  const next = suggestion('doctor', instance.metadata.name, instance.metadata.namespace);
  throw new InputError(
    `Instance ${instance.metadata.name} has no runs yet${cause ? `: ${cause}` : ''}\nTo see what to do: ${next}`,
  );
}

async function follow(client: Client, first: PlanRun, options: StatusOptions): Promise<PlanRun> {
  const signal = interruption(options.timeout);
  const progress = await openProgress(remarkStream(options), () => client.now(), options);
  const run = await client
    .follow(
      { instance: first.spec.instance, run: first.metadata.name },
      { signal, onRun: (seen) => progress.update(seen) },
    )
    .finally(() => progress.close());
  const state = run.status?.state;
  if (isFinished(state))
    process.exitCode = state === 'COMPLETE' || state === 'SKIPPED' ? Exit.done : Exit.failed;
  else {
    printError(`${stoppedWaiting(signal)} The run is not finished.`);
    process.exitCode = Exit.unfinished;
  }
  return run;
}

async function status(options: StatusOptions): Promise<void> {
  const client = await connect(options);
  const current = await client.status({ instance: await chooseInstance(client, options), run: options.run });
  const run = runOf(current);
  const remarks = instanceLines(current, run);
  if (!options.wait) {
    await show(client, run, options, remarks);
    return printLines(nextCommands(current, run), remarkStream(options));
  }
  const isStalled = whyStalled(current, run) !== undefined;
  printLines([...remarks, ...(isStalled ? nextCommands(current, run) : [])], remarkStream(options));
  const last = await follow(client, run, options);
  if (options.output || options.timeline) await show(client, last, options, []);
  printLines(adviceLines(adviceForRun(last, { hasExecutor: current.hasExecutor !== false })), process.stderr);
}

async function show(client: Client, run: PlanRun, options: StatusOptions, remarks: Line[]): Promise<void> {
  const frame = { now: client.now(), width: widthOf(process.stdout), verbose: options.verbose };
  if (options.output) await printData(run, options.output);
  else printLines(options.timeline ? timeline(run, frame) : statusTree(run, frame, remarks));
  if (options.output || options.timeline) printLines(remarks, remarkStream(options));
}
