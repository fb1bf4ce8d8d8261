// What all commands that start a run share: their flags, what they show, and their exit codes.
import type { Command } from 'commander';
import type { Outcome, RunOptions } from '../engine/instance/outcome.ts';
import type { Cluster } from '../engine/kube/cluster.ts';
import { Exit, type ExitCode } from './exit.ts';
import { interruption, stoppedWaiting } from './interruption.ts';
import { clusterDomainOption, durationOption, outputOption, type OutputOptions } from './options.ts';
import { printData } from './output/data.ts';
import { printLines } from './output/line.ts';
import { openProgress } from './output/progress.ts';

export interface AttendOptions extends OutputOptions {
  wait?: boolean;
  timeout?: number;
  local?: boolean;
  clusterDomain?: string;
}

interface Attendance<T> {
  instance: string;
  /** The command that goes on after an interruption. Default: plan resume. */
  continuation?: string;
  act(options: RunOptions): Promise<T>;
}

const EXIT_CODES: Record<Outcome['state'], ExitCode> = {
  complete: Exit.done,
  started: Exit.done,
  failed: Exit.failed,
  unfinished: Exit.unfinished,
};

export function addAttendOptions(command: Command): Command {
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

export async function attend<T extends Outcome>(
  cluster: Cluster,
  options: AttendOptions,
  attendance: Attendance<T>,
): Promise<T> {
  const { wait, local, clusterDomain, output } = options;
  const signal = interruption(options.timeout);
  const progress = await openProgress(remarkStream(options), () => cluster.now());
  const flags = `--instance ${attendance.instance} -n ${cluster.namespace}`;
  let outcome: T;
  try {
    outcome = await attendance.act({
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
  const last = outcome.runs.at(-1);
  if (output && last) await printData(last, output);
  const remarks = remarksOn(outcome, flags);
  if (outcome.state === 'unfinished') {
    const next = `kplan ${attendance.continuation ?? 'plan resume'} ${flags}`;
    remarks.push(`${stoppedWaiting(signal)} The work is not finished. To go on: ${next}`);
  }
  process.exitCode = EXIT_CODES[outcome.state];
  const stream = process.exitCode === Exit.done ? remarkStream(options) : process.stderr;
  printLines(
    remarks.map((remark) => [remark]),
    stream,
  );
  return outcome;
}

/** What the runs themselves have not said. */
function remarksOn({ state, message, runs }: Outcome, flags: string): string[] {
  const last = runs.at(-1);
  if (state === 'started') {
    const what = last ? `Run ${last.metadata.name} was created` : 'The request is recorded';
    return [message ? `${what}; ${message}` : `${what}. To follow it: kplan plan status --wait ${flags}`];
  }
  if (!message) return [];
  if (state !== 'failed') return message.split('\n');
  return last?.status?.finishedAt && message.includes(last.metadata.name)
    ? []
    : `error: ${message}`.split('\n');
}
