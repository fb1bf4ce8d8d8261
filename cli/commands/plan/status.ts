import type { Command } from 'commander';
import { type Instance, isFinished, type PlanRun } from '../../../engine/api/kplan-objects.ts';
import type { Cluster } from '../../../engine/kube/cluster.ts';
import { requireInstance, requireRun } from '../../../engine/operations/lookup.ts';
import { isAttended } from '../../../engine/operations/run-control.ts';
import { watchRun } from '../../../engine/operations/waiting/watch-run.ts';
import { connect } from '../../connect.ts';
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
import { timeline } from '../../output/timeline.ts';
import { runTree } from '../../output/tree.ts';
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

/** Why an unfinished run stands still, where its own status cannot say. */
async function standstill(cluster: Cluster, instance: Instance, run: PlanRun): Promise<string | undefined> {
  if (isFinished(run.status?.state)) return undefined;
  if (instance.spec.suspend && run.metadata.name !== instance.status?.activeRun)
    return 'This run begins once spec.suspend of its Instance is unset.';
  // Those who may only view runs cannot read Leases.
  return (await isAttended(cluster, instance).catch(() => true)) ? undefined : resumeHint(run);
}

async function remarks(cluster: Cluster, instance: Instance, run: PlanRun): Promise<Line[]> {
  const { specError } = instance.status ?? {};
  const reason = await standstill(cluster, instance, run);
  return [
    ...(specError ? [warningLine(`the Instance's spec was refused: ${specError}`)] : []),
    ...(reason ? [[reason]] : []),
  ];
}

async function follow(cluster: Cluster, first: PlanRun, options: StatusOptions): Promise<PlanRun> {
  const signal = interruption(options.timeout);
  const progress = await openProgress(remarkStream(options), () => cluster.now());
  let run = first;
  try {
    await watchRun(cluster.with({ signal }), first, (seen) => {
      run = seen;
      progress.update(seen);
      return isFinished(seen.status?.state);
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    progress.close();
  }
  const state = run.status?.state;
  if (isFinished(state)) process.exitCode = state === 'COMPLETE' ? Exit.done : Exit.failed;
  else {
    printError(`${stoppedWaiting(signal)} The run is not finished.`);
    process.exitCode = Exit.unfinished;
  }
  return run;
}

async function status(options: StatusOptions): Promise<void> {
  const cluster = await connect(options);
  const instance = await requireInstance(cluster, options.instance);
  let run = await requireRun(cluster, instance, options.run);
  const notes = await remarks(cluster, instance, run);
  if (options.wait) {
    printLines(notes.splice(0), remarkStream(options));
    run = await follow(cluster, run, options);
  }
  const frame = { now: cluster.now(), width: widthOf(process.stdout) };
  if (options.output) await printData(run, options.output);
  else if (options.timeline) printLines(timeline(run, frame));
  else if (!options.wait) printLines(runTree(run, frame));
  printLines(notes, remarkStream(options));
}
