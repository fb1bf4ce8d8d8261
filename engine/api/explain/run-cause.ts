// This module finds the deepest cause of a stuck or failed run in its status. It is pure.
import { errorLine } from '../../util/error-line.ts';
import {
  isActive,
  type JobRecord,
  type PlanRun,
  type Problem,
  type StepStatus,
  type TaskStatus,
} from '../kplan-objects.ts';
import { callsOf, stepsIn } from '../run-steps.ts';

/** A run's cause is what it waits for, or why it failed. */
export interface RunCause {
  /** It includes the error that the container printed, if that is known. */
  message: string;
  /** This is the path of the step that waits or that failed. */
  step?: string;
  problem?: Problem;
  /** The Job whose failure ended the run. */
  failedJob?: JobRecord;
  /** The last lines of the container or command. */
  log?: string[];
  /** Another attempt with the same spec would fail in the same way. */
  permanent?: boolean;
  /** The time since which the run has been waiting for this. */
  since?: string;
}

type Waiter = Pick<TaskStatus, 'state' | 'message' | 'problem' | 'log' | 'since'> & { step: string };

/** This stands for a step's path where the final check is meant. */
export const FINAL_CHECK = 'final check';

/** Pods that start normally also fail their probes and wait for their volumes, for a while. */
export function isSerious(problem: Problem | undefined): boolean {
  return problem !== undefined && problem.type !== 'Probe' && problem.type !== 'Volume';
}

/** Returns each step with its path, such as `main/app`. */
export function stepsByPath({ status }: PlanRun): [string, StepStatus][] {
  return status ? stepsIn(status) : [];
}

function withError(message: string, log: string[] | undefined): string {
  const line = log && errorLine(log);
  return line ? `${message}: ${line}` : message;
}

function causeOfWait(run: PlanRun): RunCause | undefined {
  const { finalCheck } = run.status ?? {};
  const all: Waiter[] = [
    ...stepsByPath(run).flatMap(([step, { state, tasks }]) =>
      // A task that waits for a plan only repeats the message of one of that plan's tasks.
      isActive(state)
        ? tasks.flatMap((task) => (isActive(task.calls?.at(-1)?.state) ? [] : { ...task, step }))
        : [],
    ),
    ...(finalCheck ? [{ ...finalCheck, step: FINAL_CHECK }] : []),
  ];
  const waiters = all.filter(({ state, message }) => isActive(state) && message);
  const deepest = waiters.find(({ problem }) => isSerious(problem)) ?? waiters[0];
  if (!deepest?.message) return run.status?.message ? { message: run.status.message } : undefined;
  const { message, problem, log, since, step } = deepest;
  return {
    message: problem?.type === 'CrashLoop' ? withError(message, log) : message,
    step,
    problem,
    log,
    since,
  };
}

/** Returns the step and the task at which an unsuccessful run ended. */
function placeOfEnd(run: PlanRun): {
  path?: string;
  step?: StepStatus;
  task?: TaskStatus;
  failedJob?: JobRecord;
} {
  const { jobs = [], stop } = run.status ?? {};
  // The plan's timeout and a user's cancel stop the step that was stuck, which is then CANCELLED.
  const ended = !stop || stop.reason === 'Failed' ? 'FAILED' : 'CANCELLED';
  const steps = stepsByPath(run).filter(
    ([at, each]) =>
      each.state === ended && (at === stop?.step || callsOf(at, each).at(-1)?.[1].state !== ended),
  );
  const [path, step] = steps.find(([each]) => each === stop?.step) ?? steps[0] ?? [];
  const task = step?.tasks.find(({ state }) => state === ended);
  const own = jobs.filter(
    (job) => job.step === path && job.task === task?.name && job.attempt === step?.attempt,
  );
  return { path, step, task, failedJob: own.findLast(({ result }) => result === 'Failed') };
}

function causeOfEnd(run: PlanRun): RunCause {
  const { message = '', finalCheck } = run.status ?? {};
  const { path, step, task, failedJob } = placeOfEnd(run);
  const waiter = task ?? finalCheck;
  const problem = failedJob ? undefined : waiter?.problem;
  const log = failedJob?.log ?? waiter?.log;
  // The message of a failed command has its error already.
  const lacksError = failedJob !== undefined || problem?.type === 'CrashLoop';
  return {
    message: lacksError ? withError(message, log) : message,
    problem,
    step: path ?? (finalCheck && FINAL_CHECK),
    failedJob,
    log,
    permanent: step?.permanent,
  };
}

/** Returns nothing for a run that is COMPLETE, or that has not said yet what it waits for. */
export function causeOf(run: PlanRun): RunCause | undefined {
  const { state, pause, message = 'paused' } = run.status ?? {};
  if (state === 'COMPLETE') return undefined;
  if (state === 'FAILED' || state === 'CANCELLED') return causeOfEnd(run);
  return pause ? { message } : causeOfWait(run);
}
