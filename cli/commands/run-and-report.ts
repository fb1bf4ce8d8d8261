// This module has what all commands that start a run share: their flags, their output and their exit codes.
import { type Command, Option } from 'commander';
import type { Client, Outcome, RunOptions } from '../../engine/index.ts';
import { Exit, type ExitCode } from '../exit.ts';
import { interruption } from '../interruption.ts';
import { clusterDomainOption, durationOption, outputOption, type OutputOptions } from '../options/options.ts';
import { printData } from '../output/data.ts';
import { printLines } from '../output/line.ts';
import { openProgress } from '../output/progress.ts';
import { closingLines, type Wording } from '../output/run/closing-lines.ts';

/** These are the flags of every command that starts a run. */
export interface RunFlags extends OutputOptions {
  verbose?: boolean;
  wait?: boolean;
  timeout?: number;
  local?: boolean;
  clusterDomain?: string;
}

interface RunCommand<T> extends Wording {
  act(options: RunOptions): Promise<T>;
}

export const EXIT_CODES: Record<Outcome['state'], ExitCode> = {
  complete: Exit.done,
  started: Exit.done,
  failed: Exit.failed,
  unfinished: Exit.unfinished,
};

export function verboseOption(): Option {
  return new Option('--verbose', "also show skipped steps, every wait, and each task's result and outputs");
}

export function addRunOptions(command: Command): Command {
  return command
    .option('--wait', 'wait for the run to end (the default)')
    .option('--no-wait', 'return as soon as the run exists')
    .addOption(durationOption('--timeout <duration>', 'stop waiting after this long; the run can be resumed'))
    .option('--local', 'execute the run here, even if a controller serves the namespace')
    .addOption(clusterDomainOption())
    .addOption(verboseOption())
    .addOption(outputOption());
}

/** With -o, standard output is for the PlanRun alone. */
export function remarkStream({ output }: OutputOptions): NodeJS.WriteStream {
  return output ? process.stderr : process.stdout;
}

export async function runAndReport<T extends Outcome>(
  client: Client,
  options: RunFlags,
  work: RunCommand<T>,
): Promise<T> {
  const { wait, local, clusterDomain, output } = options;
  const signal = interruption(options.timeout);
  const progress = await openProgress(remarkStream(options), () => client.now(), options);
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
  process.exitCode = EXIT_CODES[outcome.state];
  const stream = process.exitCode === Exit.done ? remarkStream(options) : process.stderr;
  printLines(await closingLines(client, outcome, work, signal), stream);
  return outcome;
}
