// This module turns a step's status into the lines below its name: its Jobs, its waits, its failures and its outputs.
import {
  type CallStatus,
  isActive,
  type JobRecord,
  type PlanRun,
  type StepStatus,
  type TaskStatus,
} from '../../../engine/api/kplan-objects.ts';
import { isSerious } from '../../../engine/api/explain/run-cause.ts';
import { ownSteps } from '../../../engine/api/run-steps.ts';
import type { Json, JsonObject } from '../../../engine/util/json.ts';
import type { Style } from '../line.ts';
import { durationOf } from '../states.ts';
import { normalStart, shownOutputs, showsSucceededJobs, type View } from './detail-level.ts';

/** A detail is one thing that is said about a step, below its name. */
export interface Detail {
  text: string;
  style?: Style;
  /** These lines of a container or command belong to it. */
  log?: string[];
  /** It is about the Job of this name. */
  job?: string;
  /** It is set while a task is waiting for this. `urgent` says that the user must act. */
  waiting?: { task: string; since?: string; urgent?: boolean };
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
  // The reason of a failed Job has its exit code already.
  const facts = [
    exitCode === undefined || result === 'Failed' ? '' : `exit code ${exitCode}`,
    job.finishedAt ? durationOf(job, 0) : '',
  ].filter(Boolean);
  const ending = result === 'Succeeded' ? ' succeeded' : `: ${reason ?? result.toLowerCase()}`;
  return `Job ${name}${ending}${facts.length > 0 ? ` (${facts.join(', ')})` : ''}`;
}

export function jobsOf(run: PlanRun, path: string): JobRecord[] {
  return (run.status?.jobs ?? []).filter((job) => job.step === path);
}

function jobDetail(job: JobRecord): Detail {
  const text = describeJob(job);
  if (job.result === 'Succeeded') return { text, job: job.name, log: job.log?.slice(-SUCCESS_LOG_LINES) };
  return { text, job: job.name, log: job.log, style: job.result === 'Stopped' ? 'yellow' : 'red' };
}

/** Says what an active task or the final check is waiting for. */
export function waitDetail(
  waiter: Pick<TaskStatus, 'message' | 'problem' | 'log' | 'since' | 'startedAt' | 'approval'>,
  task: string,
  view: View,
): Detail[] {
  const { message, problem, log, since, startedAt, approval } = waiter;
  const waiting = { task, since: since ?? startedAt, urgent: isSerious(problem) || approval !== undefined };
  const style = isSerious(problem) ? 'yellow' : undefined;
  return message ? [{ text: normalStart(waiter, view) ?? message, log, style, waiting }] : [];
}

/** Whether one of a called plan's steps says what the plan's own message does. */
function isExplained(call: CallStatus): boolean {
  return isActive(call.state) || ownSteps(call).some(({ state }) => state === call.state);
}

/** A step repeats the message of the task or called step that is in the same state. It has its own only if none is. */
function ownEnding({ state, message, tasks, call }: StepStatus): Detail[] {
  if (!message || (state !== 'FAILED' && state !== 'CANCELLED')) return [];
  if (tasks.some((task) => task.state === state) || (call && isExplained(call))) return [];
  return [{ text: message, style: state === 'FAILED' ? 'red' : undefined }];
}

/** `hasFailedJob` says that the record of a Job already tells why the task failed. */
function taskDetails(task: TaskStatus, hasFailedJob: boolean, view: View): Detail[] {
  const { state, message, stopping, log } = task;
  // The steps of a plan that the task has asked for say what it waits for, or why it failed.
  if (task.calls?.some((call) => call.state !== 'COMPLETE' && isExplained(call))) return [];
  if (isActive(state) && !stopping) return waitDetail(task, task.name, view);
  if (hasFailedJob) return [];
  if (stopping && isActive(state)) {
    const text = stopping.state === 'FAILED' ? `stopping: ${stopping.message}` : stopping.message;
    return [{ text, log, waiting: { task: task.name } }];
  }
  if (!message || (state === 'COMPLETE' && !view.verbose)) return [];
  return [{ text: message, log, style: state === 'FAILED' ? 'red' : undefined }];
}

/** Returns what a step's Jobs did, what its tasks say and what they produced, with nothing said twice. */
export function stepDetails(run: PlanRun, path: string, step: StepStatus, view: View): Detail[] {
  const { lastFailure, tasks, attempt = 1 } = step;
  const ended = jobsOf(run, path).filter(({ result }) => result);
  const failed = ended.filter(({ result }) => result === 'Failed');
  const details = ended
    .filter(({ result }) => result !== 'Succeeded' || showsSucceededJobs(run, view))
    .map(jobDetail);
  if (lastFailure && !failed.some((job) => job.attempt === attempt - 1))
    details.push({ text: `attempt ${attempt - 1} failed: ${lastFailure}`, style: 'yellow' });
  for (const task of tasks) {
    const last = ended.findLast((job) => job.task === task.name && job.attempt === attempt);
    const outputs = describeOutputs(shownOutputs(run, task, view)).map((text) => ({ text }));
    const prefix = tasks.length > 1 && view.verbose ? `${task.name}: ` : '';
    const own = [...taskDetails(task, last?.result === 'Failed', view), ...outputs];
    details.push(...own.map((detail) => ({ ...detail, text: prefix + detail.text })));
  }
  return [...details, ...ownEnding(step)];
}
