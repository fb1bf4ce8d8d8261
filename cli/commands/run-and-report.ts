// What all commands that start a run share: their flags, what they show, and their exit codes.
import type { Command } from 'commander';
import { isFinished, type PlanRun } from '../../engine/api/kplan-objects.ts';
import { Label } from '../../engine/api/labels.ts';
import type { Outcome, RunOptions } from '../../engine/index.ts';
import { Exit, type ExitCode } from '../exit.ts';
import { interruption, stoppedWaiting } from '../interruption.ts';
import { clusterDomainOption, durationOption, outputOption, type OutputOptions } from '../options/options.ts';
import { printData } from '../output/data.ts';
import { printLines } from '../output/line.ts';
import { openProgress } from '../output/progress.ts';
import { suggestion } from '../output/suggestion.ts';

export interface RunFlags extends OutputOptions {
  wait?: boolean;
  timeout?: number;
  local?: boolean;
  clusterDomain?: string;
}

interface RunCommand<T> {
  instance: string;
  /** The command that goes on after an interruption. Default: plan resume. */
  continuation?: string;
  /** Instead, if the work has no run of its own yet: the plan commands would pick another. */
  beforeAnyRun?: string;
  /** What became of the run, for --no-wait. Default: was created. */
  verb?: string;
  act(options: RunOptions): Promise<T>;
}

const EXIT_CODES: Record<Outcome['state'], ExitCode> = {
  complete: Exit.done,
  started: Exit.done,
  failed: Exit.failed,
  unfinished: Exit.unfinished,
};

export function addRunOptions(command: Command): Command {
  return command
    .option('--wait', 'wait for the run to end (the default)')
    .option('--no-wait', 'return as soon as the run exists')
    .addOption(durationOption('--timeout <duration>', 'stop waiting after this long; the run can be resumed'))
    .option('--local', 'execute the run here, even if a controller serves the namespace')
    .addOption(clusterDomainOption())
    .addOption(outputOption());
}

/** With -o, standard output is for the PlanRun alone. */
export function remarkStream({ output }: OutputOptions): NodeJS.WriteStream {
  return output ? process.stderr : process.stdout;
}

export async function runAndReport<T extends Outcome>(
  client: { namespace: string; now(): number },
  options: RunFlags,
  work: RunCommand<T>,
): Promise<T> {
  const { wait, local, clusterDomain, output } = options;
  const signal = interruption(options.timeout);
  const progress = await openProgress(remarkStream(options), () => client.now());
  let outcome: T;
  try {
    outcome = await work.act({
      wait,
      local,
      clusterDomain,
      signal,
      onRun: (run) => progress.update(run),
      onNote: (note) => progress.note([[note]]),
    });
    for (const run of outcome.runs) progress.update(run);
  } catch (error) {
    if (!signal.aborted || error !== signal.reason) throw error;
    outcome = { state: 'unfinished', runs: [] } as Outcome as T;
  } finally {
    progress.close();
  }
  const last = outcome.runs.at(-1) ?? outcome.earlierRun;
  if (output && last) await printData(last, output);
  const remarks = [...remarksOn(outcome), ...nextStep(outcome, work, client.namespace, signal)];
  process.exitCode = EXIT_CODES[outcome.state];
  const stream = process.exitCode === Exit.done ? remarkStream(options) : process.stderr;
  printLines(
    remarks.map((remark) => [remark]),
    stream,
  );
  return outcome;
}

/** For work that is not over, the command that follows it or goes on with it. */
function nextStep(
  { state, message, runs, earlierRun }: Outcome,
  work: RunCommand<Outcome>,
  namespace: string,
  signal: AbortSignal,
): string[] {
  const last = runs.at(-1);
  const { instance, continuation = 'plan resume', beforeAnyRun = continuation, verb = 'was created' } = work;
  const command = (words: string): string =>
    suggestion(last ? forRun(words, last) : beforeAnyRun, instance, namespace);
  if (state === 'unfinished')
    return [`${stoppedWaiting(signal)} The work is not finished. To go on: ${command(continuation)}`];
  if (state === 'failed' && earlierRun)
    return [`To run it again: ${suggestion('plan resume', instance, namespace)}`];
  if (state !== 'started') return [];
  const what = last ? `Run ${last.metadata.name} ${verb}` : 'The request is recorded';
  return [
    message
      ? `${what}; ${message}. To go on: ${command(continuation)}`
      : `${what}. To follow it: ${command('plan status --wait')}`,
  ];
}

/** A plan command defaults to the active run, which may be another. But a rollout goes on as a whole. */
function forRun(words: string, run: PlanRun): string {
  if (isFinished(run.status?.state) || !words.startsWith('plan ')) return words;
  const isRollout = run.metadata.labels?.[Label.cause] === 'lifecycle' && words === 'plan resume';
  return isRollout ? words : `${words} --run ${run.metadata.name}`;
}

/** What the runs themselves have not said. */
function remarksOn({ state, message, runs }: Outcome): string[] {
  const last = runs.at(-1);
  if (!message || state === 'started') return [];
  if (state !== 'failed') return message.split('\n');
  return last?.status?.finishedAt && message.includes(last.metadata.name)
    ? []
    : `error: ${message}`.split('\n');
}
