// This module describes a command in a pod: its container, what it printed, and how it is repeated.
import type { Pod } from '../../health/built-in-kinds.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import { because } from '../../health/verdict.ts';
import { pause } from '../../util/abort.ts';
import { LONGEST_TIMER } from '../../util/duration.ts';
import { errorLine } from '../../util/error-line.ts';
import { TaskFailure, type TaskContext } from '../task.ts';

/** This is a command to run in a pod, with its templates rendered. */
export interface PodCommand {
  container?: string;
  command: string[];
  stdin?: string;
}

/** This is what a command that has ended left behind. */
export interface CommandResult {
  exitCode: number;
  stdout: string;
  stderr: string;
  truncated: boolean;
  /** Why the pod may hold secrets that cannot be masked. What the command printed is then not shown. */
  unknown?: string;
}

export const DEFAULT_INTERVAL_MS = 2000;
const SLOW_MS = 2000;
const TAIL_LINES = 10;
const LINE_LENGTH = 300;

/** Returns the named container, or the one that kubectl would choose. */
export function containerOf(pod: Pod, wanted: string | undefined): string {
  const { containers = [], initContainers = [] } = pod.spec ?? {};
  const names = [...containers, ...initContainers].map(({ name }) => name);
  const preferred = pod.metadata.annotations?.['kubectl.kubernetes.io/default-container'];
  const name = wanted ?? names.find((each) => each === preferred) ?? names[0] ?? '';
  if (names.includes(name)) return name;
  const message = `Pod ${pod.metadata.name} has no container ${name}: it has ${names.join(', ')}`;
  throw new TaskFailure(message, { permanent: true });
}

export function isRunning(pod: Pod, container: string | undefined): boolean {
  const name = containerOf(pod, container);
  return (
    !pod.metadata.deletionTimestamp &&
    containersOf(pod).some((each) => each.name === name && each.state?.running)
  );
}

/** Returns the text that replaces a log which may hold a secret that kplan cannot mask. */
export function withheldLog(unknown: string): string {
  return `(what the pod printed is not shown, because ${unknown})`;
}

/** Returns the last lines that a command printed, with standard error last. */
export function tailOf(result: CommandResult, context: TaskContext): string[] {
  return linesOf(result, context).slice(-TAIL_LINES);
}

/** Returns the line that says why a command failed. A stack trace may put it far from the end. */
export function errorOf(result: CommandResult, context: TaskContext): string | undefined {
  return errorLine(linesOf(result, context));
}

function linesOf({ stdout, stderr, unknown }: CommandResult, context: TaskContext): string[] {
  if (unknown && (stdout + stderr).trim() !== '') return [withheldLog(unknown)];
  return [stdout, stderr]
    .flatMap((text) => context.redact(text).split(/\r?\n/))
    .filter((line) => line.trim() !== '')
    .map((line) => (line.length > LINE_LENGTH ? `${line.slice(0, LINE_LENGTH)}…` : line));
}

/** A Repeater waits between the attempts of a command, and reports its output only when that changes. */
export class Repeater {
  private begun?: string;
  private shape?: string;
  private text = '';

  constructor(
    private readonly context: TaskContext,
    private readonly interval = DEFAULT_INTERVAL_MS,
  ) {}

  /** Reports what is running if its first attempt is slow. Reporting it at once would hide an error that repeats. */
  async announceIfSlow(what: string, running: Promise<CommandResult>): Promise<CommandResult> {
    const timer = what === this.begun ? undefined : setTimeout(() => this.context.report(what), SLOW_MS);
    this.begun = what;
    return running.finally(() => clearTimeout(timer));
  }

  /** Shows the command's last line after `summary`, unless only its numbers changed. Then it waits for the interval. */
  async again(summary: string, result: CommandResult, ifSilent = summary): Promise<void> {
    const line = tailOf(result, this.context).findLast((each) => /[\p{L}\p{N}]/u.test(each));
    const shape = line ? `${summary}\n${line.replaceAll(/\d+/g, '0')}` : ifSilent;
    if (shape !== this.shape) [this.shape, this.text] = [shape, line ? because(summary, line) : ifSilent];
    this.context.report(this.text);
    await pause(Math.min(this.interval, LONGEST_TIMER), [this.context.signal]);
  }
}
