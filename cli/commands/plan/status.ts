// The command that shows the state of a run, or follows it to its end.
import type { Command } from 'commander';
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
import { printError } from '../../output/print.ts';
import { openProgress } from '../../output/progress.ts';
import { resumeHint, warningLine } from '../../output/run-summary.ts';
import { timeline } from '../../output/run/timeline.ts';
import { runTree } from '../../output/run/tree.ts';
import { remarkStream } from '../run-and-report.ts';

interface StatusOptions extends RunChoice, OutputOptions {
  timeline?: boolean;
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
  return hasExecutor === false ? resumeHint(run) : undefined;
}

function remarks(current: Status, run: PlanRun): Line[] {
  const { specError } = current.instance.status ?? {};
  const reason = whyStalled(current, run);
  return [
    ...(specError ? [warningLine(`the Instance's spec was refused: ${specError}`)] : []),
    ...(reason ? [[reason]] : []),
  ];
}

function runOf({ instance, run }: Status): PlanRun {
  if (run) return run;
  const why = instance.status?.conditions?.find(({ type }) => type === 'Ready')?.message;
  throw new InputError(`Instance ${instance.metadata.name} has no runs yet${why ? `: ${why}` : ''}`);
}

async function follow(client: Client, first: PlanRun, options: StatusOptions): Promise<PlanRun> {
  const signal = interruption(options.timeout);
  const progress = await openProgress(remarkStream(options), () => client.now());
  const run = await client
    .follow(
      { instance: first.spec.instance, run: first.metadata.name },
      { signal, onRun: (seen) => progress.update(seen) },
    )
    .finally(() => progress.close());
  const state = run.status?.state;
  if (isFinished(state)) process.exitCode = state === 'COMPLETE' ? Exit.done : Exit.failed;
  else {
    printError(`${stoppedWaiting(signal)} The run is not finished.`);
    process.exitCode = Exit.unfinished;
  }
  return run;
}

async function status(options: StatusOptions): Promise<void> {
  const client = await connect(options);
  const current = await client.status({ instance: await chooseInstance(client, options), run: options.run });
  let run = runOf(current);
  const notes = remarks(current, run);
  if (options.wait) {
    printLines(notes.splice(0), remarkStream(options));
    run = await follow(client, run, options);
  }
  const frame = { now: client.now(), width: widthOf(process.stdout) };
  if (options.output) await printData(run, options.output);
  else if (options.timeline) printLines(timeline(run, frame));
  else if (!options.wait) printLines(runTree(run, frame));
  printLines(notes, remarkStream(options));
}
