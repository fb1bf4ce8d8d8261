import type { Json, JsonObject } from '../../engine/values/json.ts';
import type { JobRecord, Loop, PlanRun, StepStatus, TaskStatus } from '../../engine/values/kplan-objects.ts';
import { isFinished } from '../../engine/values/kplan-objects.ts';
import type { Style } from './line.ts';
import { durationOf, isActive } from './states.ts';

/** Something said about a step, below its name. */
export interface Detail {
  text: string;
  style?: Style;
  /** Lines of a container or command that go with it. */
  log?: string[];
  /** Set while this is what a task waits for, and so may change. */
  waiting?: { task: string; since?: string };
}

const SUCCESS_LOG_LINES = 3;

export function describeValue(value: Json | undefined): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function describeOutputs(outputs: JsonObject = {}): string[] {
  return Object.entries(outputs).map(([key, value]) => `${key}=${describeValue(value)}`);
}

export function describeJob(job: JobRecord): string {
  if (!job.result) return `Job ${job.name} has not finished`;
  const ending = { Succeeded: 'succeeded', Failed: 'failed', Stopped: 'was stopped', Vanished: 'vanished' };
  const facts = [
    job.exitCode === undefined ? '' : `exit code ${job.exitCode}`,
    job.finishedAt ? durationOf(job, 0) : '',
  ].filter(Boolean);
  const reason = job.result !== 'Succeeded' && job.reason ? `: ${job.reason}` : '';
  return `Job ${job.name} ${ending[job.result]}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}${reason}`;
}

export function describeLoop(loop: Loop | undefined, finished: boolean): string {
  if (!loop) return '';
  const { items, position, skipped } = loop;
  const item = items[position];
  if (item !== undefined && !finished) {
    return `item ${position + 1} of ${items.length}: ${item.length > 40 ? `${item.slice(0, 39)}…` : item}`;
  }
  return `${items.length} ${items.length === 1 ? 'item' : 'items'}${skipped ? `, ${skipped} skipped` : ''}`;
}

/** The forEach position and the attempt, where there is something to say. */
export function describePosition({ loop, state, attempt = 1 }: StepStatus): string[] {
  return [describeLoop(loop, state === 'COMPLETE'), attempt > 1 ? `attempt ${attempt}` : ''].filter(Boolean);
}

export function jobsOf(run: PlanRun, path: string): JobRecord[] {
  return (run.status?.jobs ?? []).filter((job) => job.step === path);
}

export function jobDetail(job: JobRecord): Detail {
  const log = job.result === 'Succeeded' ? job.log?.slice(-SUCCESS_LOG_LINES) : job.log;
  return { text: describeJob(job), log };
}

function taskDetails(task: TaskStatus, prefix: string, jobs: JobRecord[]): Detail[] {
  const details: Detail[] = [];
  const text = task.stopping && isActive(task.state) ? `stopping: ${task.stopping.message}` : task.message;
  if (text && isActive(task.state)) {
    const waiting = { task: task.name, since: task.since ?? task.startedAt };
    details.push({ text: prefix + text, log: task.log, waiting });
  } else if (text) {
    const log = task.log ?? jobs.findLast((job) => job.result !== 'Succeeded' && names(text, job))?.log;
    details.push({ text: prefix + text, log, style: task.state === 'FAILED' ? 'red' : undefined });
  }
  return [...details, ...describeOutputs(task.outputs).map((output) => ({ text: prefix + output }))];
}

function names(text: string | undefined, job: JobRecord): boolean {
  return text?.includes(job.name) === true;
}

/** What a step's Jobs did, what its tasks say and what they produced, with nothing said twice. */
export function stepDetails(step: StepStatus, jobs: JobRecord[]): Detail[] {
  const toldByTask = (job: JobRecord): boolean =>
    job.result !== 'Succeeded' &&
    step.tasks.some((task) => isFinished(task.state) && names(task.message, job));
  const ended = jobs.filter((job) => job.result && !toldByTask(job));
  const details = ended.map(jobDetail);
  if (step.lastFailure && !ended.some((job) => names(step.lastFailure, job))) {
    details.push({ text: `attempt ${(step.attempt ?? 2) - 1} failed: ${step.lastFailure}`, style: 'yellow' });
  }
  for (const task of step.tasks) {
    const repeatsJob = task.state === 'COMPLETE' && ended.some((job) => names(task.message, job));
    const prefix = step.tasks.length > 1 ? `${task.name}: ` : '';
    details.push(...taskDetails(repeatsJob ? { ...task, message: undefined } : task, prefix, jobs));
  }
  const { message } = step;
  if (message && !step.tasks.some((task) => repeats(message, task, step))) {
    const waiting = isActive(step.state) ? { task: '' } : undefined;
    details.push({ text: message, waiting, style: step.state === 'FAILED' ? 'red' : undefined });
  }
  return details;
}

/** A step's message is usually one of its tasks', but a timeout adds to it. */
function repeats(message: string, task: TaskStatus, step: StepStatus): boolean {
  if (!task.message) return false;
  return task.message.includes(message) || (task.state === step.state && message.endsWith(task.message));
}
