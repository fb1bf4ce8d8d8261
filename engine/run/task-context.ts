// Builds the TaskContext: all that one execution of a task may use of its run.
import { shortHash } from '../api/derived-name.ts';
import { isFinished, type JobRecord, type Problem } from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import { callsOf, ownSteps, type PlanStatus } from '../api/run-steps.ts';
import { AppliedObjects } from '../objects/still-live/applied-objects.ts';
import { secretsOfPods } from '../objects/secrets/pod-secrets.ts';
import { reachableTasks } from '../package/calls/call-graph.ts';
import { tasksOfPlan } from '../package/outline.ts';
import type { Task } from '../package/package.ts';
import { positionsOf } from '../plan/frame.ts';
import type { ActiveTask } from '../plan/pass.ts';
import type { TaskContext } from '../tasks/task.ts';
import { evaluate } from '../template/cel/evaluate.ts';
import { InputError } from '../util/errors.ts';
import { beforeApply } from './before-apply.ts';
import { evaluateForRecord } from '../template/cel/derived-secrets.ts';
import { retryAndReport } from './problems.ts';
import type { RunContext } from './run-context.ts';
import { unfinishedCommands } from './unfinished-commands.ts';

const LONGEST_NOTES = 8192;

/**
 * Once `signal` has aborted, nothing that the task still does changes the status.
 * `pendingWrites` collects the writes that must end before the task cleans up.
 */
export function taskContext(
  run: RunContext,
  active: ActiveTask,
  signal: AbortSignal,
  pendingWrites: Set<Promise<unknown>>,
): TaskContext {
  const { record, status, secrets } = run;
  const { name, uid = '' } = run.object.metadata;
  const executionId = shortHash([uid, active.key], 12);
  const beforeWrite = (): void => run.pause.beforeWrite(signal);
  const ofTask = { signal, beforeWrite, onWarning: (text: string) => run.warn(text) };
  const cluster = run.cluster.with(ofTask);
  const report = (message: string, problem?: Problem): void => {
    if (signal.aborted) return;
    run.report(active.status, message, problem);
    record.taskWaits(active.key);
  };
  const scope = run.scopeAt(active.frame);
  return {
    cluster,
    signal,
    package: run.package,
    scope,
    owner: run.owner,
    progress: () => active.status.progress,
    checkpoint: async (progress) => {
      signal.throwIfAborted();
      active.status.progress = structuredClone(progress);
      await record.save();
    },
    setProgress: (progress) => void (active.status.progress = structuredClone(progress)),
    unfinishedCommands: unfinishedCommands(active.status.name, run),
    report,
    warn: (message) => run.warn(message),
    redact: secrets.redact,
    secrets: {
      async learn(pods) {
        const found = await secretsOfPods(pods, cluster);
        secrets.add(found.values);
        return found.unknown;
      },
      mask: (texts) => secrets.add(texts),
      holds: (text) => secrets.holds(text),
      evaluate: (expression, names) =>
        evaluateForRecord((text, at) => evaluate(text, at, names), expression, scope, secrets),
      distrust: (outputs) => secrets.addDoubtful(outputs),
    },
    retrying: (action) => retryAndReport(action, signal, report),
    run: {
      name,
      executionId,
      timeout: active.timeout,
      applied: new AppliedObjects(status),
      prunable: status.inputs?.lifecycle === true,
      instance: run.instance,
      forced: run.forced,
      beforeApply: async (objects) => {
        const prepared = await beforeApply(run, active.key, objects);
        return { ...prepared, cluster: prepared.cluster.with(ofTask) };
      },
      jobs: () => jobsOf(run, executionId),
      makeRoomForJob: () => {
        if ((status.jobs?.length ?? 0) < Limits.jobsPerRun) return;
        throw new InputError(`the run has started ${Limits.jobsPerRun} Jobs, which is the limit`);
      },
      recordJob: async (facts) => {
        const outputs = facts.outputs && secrets.conceal(facts.outputs);
        if (outputs) await secrets.stored();
        signal.throwIfAborted();
        const place = { step: active.stepPath, task: active.status.name, attempt: active.step.attempt ?? 1 };
        const item = positionsOf(active.frame) || undefined;
        putJob(run, { ...facts, ...place, outputs, item, execution: executionId });
        await record.save();
      },
      addNotes: (text) => {
        const notes = secrets.redact(text).trim().slice(0, LONGEST_NOTES);
        if (notes && !status.notes?.includes(notes))
          status.notes = [status.notes ?? [], notes]
            .flat()
            .join('\n\n')
            .slice(0, 2 * LONGEST_NOTES);
      },
      hasCalled: (id) =>
        (active.status.calls ?? []).some((call) => call.id === id && call.state === 'COMPLETE'),
      upcomingTasks: () => upcomingTasks(run, active),
      uninterrupted: (action) => {
        const promise = action(run.cluster.with({ beforeWrite }));
        pendingWrites.add(promise);
        return promise.finally(() => pendingWrites.delete(promise));
      },
      approved: () => {
        active.status.approval = executionId;
        run.wake();
        // A user can approve only what the stored status asks for.
        setImmediate(() => signal.aborted || record.saveSoon());
        return run.whenApproved(executionId, signal);
      },
    },
  };
}

/** The Jobs that one execution has started, with their outputs unmasked. */
function jobsOf({ status, secrets }: RunContext, executionId: string): JobRecord[] {
  return (status.jobs ?? [])
    .filter(({ execution }) => execution === executionId)
    .map((job) => ({ ...job, outputs: job.outputs && secrets.revealOutputs(job.outputs, job.task) }));
}

/** Adds the Job's record to the status, or replaces the one that is there. */
function putJob(run: RunContext, job: JobRecord): void {
  const safe = { ...job, reason: job.reason && run.safeMessage(job.reason) };
  const jobs = run.status.jobs ?? [];
  const index = jobs.findIndex(({ uid }) => uid === job.uid);
  run.status.jobs = index < 0 ? [...jobs, safe] : jobs.with(index, safe);
  run.wake();
}

/** A call that has not begun, or that may be repeated, counts with every task that it can reach. */
function upcomingTasks(run: RunContext, active: ActiveTask): Task[] {
  const { operator } = run.package;
  const inPlan = (plan: string, status: PlanStatus): Task[] => {
    const steps = ownSteps(status).filter(({ state }) => !isFinished(state));
    const nodes = steps.flatMap(({ tasks }) => tasks);
    const names = new Set(
      nodes.filter((node) => node !== active.status && !isFinished(node.state)).map(({ name }) => name),
    );
    const called = steps.flatMap((step) => [
      ...(step.plan !== undefined && (!step.call || step.loop) ? reachableTasks(operator, step.plan) : []),
      ...callsOf('', step).flatMap(([, call]) => inPlan(call.plan, call)),
    ]);
    return [...tasksOfPlan(operator, plan).filter(({ name }) => names.has(name)), ...called];
  };
  return [...new Set(inPlan(run.object.spec.plan, run.status))];
}
