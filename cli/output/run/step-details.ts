import {
  isActive,
  type JobRecord,
  type Loop,
  type PlanRun,
  type StepStatus,
  type TaskStatus,
} from '../../../engine/api/kplan-objects.ts';
import { counted } from '../../../engine/util/counted.ts';
import { type Json, type JsonObject, sameJson } from '../../../engine/util/json.ts';
import type { Style } from '../line.ts';
import { durationOf } from '../states.ts';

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

function describeValue(value: Json | undefined): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function describeOutputs(outputs: JsonObject = {}): string[] {
  return Object.entries(outputs).map(([key, value]) => `${key}=${describeValue(value)}`);
}

export function describeJob(job: JobRecord): string {
  const { name, result, reason, exitCode } = job;
  if (!result) return `Job ${name} has not finished`;
  const facts = [
    exitCode === undefined || reason?.includes(`exited with ${exitCode}`) ? '' : `exit code ${exitCode}`,
    job.finishedAt ? durationOf(job, 0) : '',
  ].filter(Boolean);
  const ending = result === 'Succeeded' ? ' succeeded' : `: ${reason ?? result.toLowerCase()}`;
  return `Job ${name}${ending}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
}

export function describeLoop(loop: Loop | undefined, finished: boolean): string {
  if (!loop) return '';
  const { items, position, skipped } = loop;
  const item = items[position];
  if (item !== undefined && !finished) {
    return `item ${position + 1} of ${items.length}: ${item.length > 40 ? `${item.slice(0, 39)}…` : item}`;
  }
  return `${counted(items.length, 'item')}${skipped ? `, ${skipped} skipped` : ''}`;
}

/** The forEach position and the attempt, where there is something to say. */
export function describePosition({ loop, state, attempt = 1 }: StepStatus): string[] {
  return [describeLoop(loop, state === 'COMPLETE'), attempt > 1 ? `attempt ${attempt}` : ''].filter(Boolean);
}

export function jobsOf(run: PlanRun, path: string): JobRecord[] {
  return (run.status?.jobs ?? []).filter((job) => job.step === path);
}

function jobDetail(job: JobRecord): Detail {
  const text = describeJob(job);
  if (job.result === 'Succeeded') return { text, log: job.log?.slice(-SUCCESS_LOG_LINES) };
  return { text, log: job.log, style: job.result === 'Stopped' ? 'yellow' : 'red' };
}

/** Whether the record of an ended Job says all that this message does. */
function isToldBy(ended: JobRecord[], message: string | undefined): boolean {
  return ended.some(
    ({ name, reason }) => message === `Job ${name}: ${reason}` || message === `Job ${name} succeeded`,
  );
}

function taskDetails(task: TaskStatus, prefix: string, ended: JobRecord[]): Detail[] {
  const outputs = describeOutputs(task.outputs).map((output) => ({ text: prefix + output }));
  const active = isActive(task.state);
  const stopping = active ? task.stopping?.message : undefined;
  const message = stopping ?? task.message;
  if (!message || isToldBy(ended, message)) return outputs;
  const log = ended.some((job) => sameJson(job.log, task.log)) ? undefined : task.log;
  const text = prefix + (stopping ? `stopping: ${stopping.replace(/^stopped because /, '')}` : message);
  if (!active) return [{ text, log, style: task.state === 'FAILED' ? 'red' : undefined }, ...outputs];
  // For a moment after a Job has ended, its task still says that it runs.
  const stale = !stopping && ended.some(({ name }) => message.startsWith(`Job ${name}: `));
  return stale ? outputs : [{ text, log, waiting: { task: task.name, since: task.since ?? task.startedAt } }];
}

/** What a step's Jobs did, what its tasks say and what they produced, with nothing said twice. */
export function stepDetails(step: StepStatus, jobs: JobRecord[]): Detail[] {
  const ended = jobs.filter((job) => job.result);
  const details = ended.map(jobDetail);
  if (step.lastFailure && !isToldBy(ended, step.lastFailure)) {
    details.push({ text: `attempt ${(step.attempt ?? 2) - 1} failed: ${step.lastFailure}`, style: 'yellow' });
  }
  for (const task of step.tasks) {
    details.push(...taskDetails(task, step.tasks.length > 1 ? `${task.name}: ` : '', ended));
  }
  const { message } = step;
  if (message && step.state !== 'SKIPPED' && !step.tasks.some((task) => repeats(message, task, step))) {
    const waiting = isActive(step.state) ? { task: '' } : undefined;
    details.push({ text: message, waiting, style: step.state === 'FAILED' ? 'red' : undefined });
  }
  return details;
}

/** A step's message is usually one of its tasks', but a timeout adds to it. */
function repeats(message: string, task: TaskStatus, step: StepStatus): boolean {
  if (task.stopping && isActive(step.state)) return true;
  if (!task.message) return false;
  return task.message.includes(message) || (task.state === step.state && message.endsWith(task.message));
}
