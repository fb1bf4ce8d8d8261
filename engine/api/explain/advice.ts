// This module chooses the next commands for a stuck or failed run or Instance. It is pure, and reads no message.
// In each list the command that most likely helps comes last, because that is the line that people see.
import { needsSuccessor } from '../interruption.ts';
import { sameJson } from '../../util/json.ts';
import {
  hasNewSpec,
  type Instance,
  isActive,
  isFinished,
  type PlanRun,
  type Problem,
} from '../kplan-objects.ts';
import { Label } from '../labels.ts';
import { recordedRequester } from './requester.ts';
import { causeOf, isSerious, type RunCause, stepsByPath } from './run-cause.ts';
import type { Advice } from './command.ts';
import { createMissing, lookInto } from './problem-advice.ts';

interface Subject {
  name: string;
  namespace: string;
}

/** A change to the cluster can also fix these, with no change to the spec. */
const CLUSTER_FIXES: Partial<Record<Problem['type'], string>> = {
  Unschedulable: 'If you make room on a node instead',
  CannotCreatePod: 'If you change the quota or the policy instead',
  Volume: 'If you fix the storage instead',
  Probe: 'If it only needs more time',
};

function kplan(text: string, { name, namespace }: Subject, ...words: string[]): Advice {
  return { text, command: { program: 'kplan', words: [...words, '--instance', name], namespace } };
}

function subjectOf({ spec, metadata }: PlanRun): Subject {
  return { name: spec.instance, namespace: metadata.namespace };
}

function isRollout({ metadata, status }: PlanRun): boolean {
  return status?.inputs?.lifecycle === true || metadata.labels?.[Label.cause] === 'lifecycle';
}

/** Returns the approvals that the run waits for and that nobody has given yet. */
export function openApprovals(run: PlanRun): string[] {
  return stepsByPath(run)
    .flatMap(([, { tasks }]) => tasks)
    .flatMap(({ state, approval }) => (isActive(state) && approval) || [])
    .filter((approval) => !run.spec.approved?.includes(approval));
}

export function approve(run: PlanRun): Advice {
  return kplan(
    'To continue',
    subjectOf(run),
    'plan',
    'approve',
    ...(run.status?.pause ? ['--run', run.metadata.name] : []),
  );
}

/** A rollout resumes as a whole. Any other run is named, because `plan resume` might choose another one. */
function resume(text: string, run: PlanRun): Advice {
  // A trigger's run that has ended is never resumed.
  if (run.spec.trigger && isFinished(run.status?.state))
    return kplan('To see when the trigger can fire again', subjectOf(run), 'get', 'triggers');
  return kplan(
    text,
    subjectOf(run),
    'plan',
    'resume',
    ...(isRollout(run) ? [] : ['--run', run.metadata.name]),
  );
}

/** A rollback helps only if this rollout changed the spec of an Instance that had been rolled out before. */
function rollback(run: PlanRun): Advice[] {
  const { values, previous } = run.status?.inputs ?? {};
  const changedSpec = previous && !sameJson(values, previous) && recordedRequester(run)?.via !== 'source';
  if (!isRollout(run) || !changedSpec) return [];
  return [kplan('To go back to the last good rollout', subjectOf(run), 'rollback')];
}

function correctSpec(subject: Subject): Advice[] {
  return [
    kplan('To use a corrected package', subject, 'upgrade', 'PACKAGE'),
    kplan('To correct a parameter', subject, 'update', '-p', 'NAME=VALUE'),
  ];
}

function changeSpec(run: PlanRun): Advice[] {
  const back = rollback(run);
  const corrections = correctSpec(subjectOf(run));
  if (back.length > 0) return [...corrections.slice(1), ...back];
  if (isRollout(run)) return corrections;
  // A new spec replaces a rollout that is stuck, but it queues behind any other run.
  if (isFinished(run.status?.state)) return [...corrections, resume('Then run it again', run)];
  const cancel = kplan('First stop this run', subjectOf(run), 'plan', 'cancel', '--run', run.metadata.name);
  return [cancel, ...corrections];
}

function adviceForProblem(run: PlanRun, problem: Problem, hasExecutor: boolean): Advice[] {
  const ended = isFinished(run.status?.state);
  const carryOn = (text: string): Advice[] => (hasExecutor && !ended ? [] : [resume(text, run)]);
  const afterwards = carryOn(ended ? 'Then run it again' : 'Then continue');
  if (problem.type === 'MissingObject') return [createMissing(problem), ...afterwards];
  if (problem.type === 'Forbidden')
    return [kplan('To see which permissions to grant', subjectOf(run), 'doctor'), ...afterwards];
  // A Job that was stopped has been deleted with its pods.
  const podIsGone = run.status?.jobs?.some(({ result }) => result === 'Stopped');
  const look = podIsGone ? [] : lookInto(problem);
  if (!ended && !isSerious(problem)) return [...look, ...carryOn('To continue')];
  const instead = isRollout(run) ? CLUSTER_FIXES[problem.type] : undefined;
  return [...look, ...(instead ? carryOn(instead) : []), ...changeSpec(run)];
}

function adviceForEnd(run: PlanRun, { failedJob, permanent }: RunCause): Advice[] {
  if (run.status?.state === 'CANCELLED') return [...rollback(run), resume('To run it again', run)];
  // A run that failed before its first step has arguments or a plan that its package does not accept.
  if (!run.status?.phases && !isRollout(run) && !run.spec.trigger)
    return [
      kplan('To start it with other arguments', subjectOf(run), 'plan', 'trigger', '--name', run.spec.plan),
    ];
  const logs = failedJob
    ? [kplan("To read the Job's log", subjectOf(run), 'plan', 'logs', '--run', run.metadata.name)]
    : [];
  const again = resume('To run it again once the cause is fixed', run);
  if (!isRollout(run)) return [...logs, again];
  return permanent ? [again, ...changeSpec(run)] : [...logs, ...changeSpec(run), again];
}

function afterNewSpec(run: PlanRun): Advice {
  if (isRollout(run)) return kplan('To follow the newer rollout', subjectOf(run), 'plan', 'status', '--wait');
  return isFinished(run.status?.state) && !needsSuccessor(run)
    ? resume('Its plan does not start again by itself. To run it', run)
    : kplan('To find the run that takes its place', subjectOf(run), 'plan', 'history');
}

/** These facts about a run are not in its status. */
export interface Circumstances {
  /** A controller or another command is executing the run now. */
  hasExecutor?: boolean;
  /** The run has failed earlier, and the user has just asked for the same spec again. */
  isRetry?: boolean;
}

export function adviceForRun(run: PlanRun, { hasExecutor = false, isRetry }: Circumstances = {}): Advice[] {
  if (isRetry) return [resume('To run it again', run), ...rollback(run)];
  const { state, stop } = run.status ?? {};
  if (state === 'COMPLETE' || state === 'SKIPPED') return [];
  if (stop?.reason === 'Superseded') return [afterNewSpec(run)];
  const cause = causeOf(run);
  const carryOn = hasExecutor ? [] : [resume('To continue', run)];
  if (openApprovals(run).length > 0) return [approve(run)];
  if (cause?.problem) return adviceForProblem(run, cause.problem, hasExecutor);
  return cause && isFinished(state) ? adviceForEnd(run, cause) : carryOn;
}

/** Returns the advice for a run that nothing executes, and that another run is queued behind. */
export function clearRunAhead(run: PlanRun): Advice[] {
  return [
    kplan('First cancel the run ahead', subjectOf(run), 'plan', 'cancel', '--run', run.metadata.name),
    resume('Or finish it', run),
  ];
}

/** Returns the advice for what keeps all runs of the Instance from starting, if something does. */
export function adviceForBlockedInstance(instance: Instance): Advice[] {
  const { metadata, spec, status = {} } = instance;
  if (metadata.deletionTimestamp) return [kplan('To finish the deletion', metadata, 'uninstall')];
  if (status.activeRun) return [];
  if (status.specError && !hasNewSpec(instance)) {
    const back = status.previous ? [kplan('To go back to the last good rollout', metadata, 'rollback')] : [];
    return [...correctSpec(metadata), ...back];
  }
  return spec.suspend ? [endSuspension(metadata)] : [];
}

export function endSuspension(metadata: Subject): Advice {
  const words = [
    'patch',
    'instances.kplan.dev',
    metadata.name,
    '--type=merge',
    '-p',
    '{"spec":{"suspend":false}}',
  ];
  return {
    text: 'To end the suspension',
    command: { program: 'kubectl', words, namespace: metadata.namespace },
  };
}

/** `run` is the run that the Instance is waiting for, or the one that failed. */
export function adviceFor(instance: Instance, run: PlanRun | undefined, hasExecutor: boolean): Advice[] {
  const { metadata, status = {} } = instance;
  const blocked = adviceForBlockedInstance(instance);
  const hasWork =
    hasNewSpec(instance) || status.specError || status.owed?.length || run?.status?.state !== 'COMPLETE';
  if (blocked.length > 0) return hasWork || metadata.deletionTimestamp ? blocked : [];
  if (awaitsRollout(instance)) return hasExecutor ? [] : [kplan('To roll out the spec', metadata, 'update')];
  return run && !isOutOfDate(run, instance) ? adviceForRun(run, { hasExecutor }) : [];
}

function awaitsRollout(instance: Instance): boolean {
  const { owed = [], activeRun, failedRun } = instance.status ?? {};
  return hasNewSpec(instance) || (owed.length > 0 && !activeRun && !failedRun);
}

/** Advice about a failed rollout is out of date once another rollout has replaced it. */
function isOutOfDate(run: PlanRun, { status }: Instance): boolean {
  return (
    isRollout(run) &&
    isFinished(run.status?.state) &&
    ![status?.failedRun, status?.activeRun].includes(run.metadata.name)
  );
}

/** Returns the advice for an object that has become unhealthy after its rollout, when no run is active. */
export function adviceForUnhealthy({ metadata }: Instance, problem: Problem | undefined): Advice[] {
  if (!problem) return [];
  if (problem.type === 'MissingObject') return [createMissing(problem)];
  return [...(isSerious(problem) ? correctSpec(metadata).slice(1) : []), ...lookInto(problem)];
}

export function fixSchedules(subject: Subject): Advice {
  return kplan('To see and correct the schedules', subject, 'schedule', 'list');
}

export function putBack(subject: Subject): Advice {
  return kplan('To put the objects back', subject, 'update');
}

export function examine(subject: Subject): Advice {
  return kplan('To see what to do', subject, 'doctor');
}
