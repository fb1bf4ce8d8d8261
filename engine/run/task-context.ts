import { shortHash } from '../api/derived-name.ts';
import { isFinished, type JobRecord } from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import type { Cluster } from '../kube/cluster.ts';
import { retrying } from '../kube/retry.ts';
import { AppliedObjects } from '../objects/applied-objects.ts';
import { secretsOfPods } from '../objects/pod-secrets.ts';
import type { Task } from '../package/package.ts';
import { allSteps } from '../plan/conclude.ts';
import { positionsOf } from '../plan/frame.ts';
import { type ActiveTask, timestamp } from '../plan/pass.ts';
import type { RunServices } from '../tasks/run-services.ts';
import type { TaskContext } from '../tasks/task.ts';
import { InputError } from '../util/errors.ts';
import { safeMessage } from './redact.ts';
import { type RunHost, trueScopeAt } from './run-host.ts';
import type { RunRecord } from './run-record.ts';
import { unfinishedCommands } from './unfinished-commands.ts';

const MOST_WARNINGS = 20;

/** The run, as its tasks and its final check see it. */
export interface RunEnvironment {
  host: RunHost;
  record: RunRecord;
  /** The Instance's identity. Each write waits until the run's progress is stored. */
  cluster: Cluster;
  /** Aborts when this executor lets go of the run. */
  signal: AbortSignal;
  forced: AbortSignal;
  /** Lets the state machine look again. */
  wake(): void;
  whenApproved(approval: string, signal: AbortSignal): Promise<void>;
}

export function report(
  node: { message?: string; since?: string },
  text: string,
  environment: RunEnvironment,
): void {
  const message = safeMessage(text, environment.host.redact);
  if (node.message === message) return;
  node.message = message;
  node.since = timestamp(environment.cluster.now());
  environment.wake();
}

export function warn(text: string, { host, record }: RunEnvironment): void {
  const warning = safeMessage(text, host.redact);
  const { warnings = [] } = record.status;
  if (warnings.length < MOST_WARNINGS && !warnings.includes(warning))
    record.status.warnings = [...warnings, warning];
}

interface Execution {
  active: ActiveTask;
  /** Once it has aborted, whatever the task still does leaves the status alone. */
  signal: AbortSignal;
  /** Writes that must have ended before the task is wound down. */
  pending: Set<Promise<unknown>>;
}

export function taskContext(execution: Execution, environment: RunEnvironment): TaskContext {
  const { active, signal } = execution;
  const { host, record } = environment;
  const show = (message: string): void => {
    if (!signal.aborted) report(active.status, message, environment);
  };
  const cluster = environment.cluster.with({ signal, onWarning: (text) => warn(text, environment) });
  return {
    cluster,
    signal,
    package: host.package,
    scope: trueScopeAt(host, record.status, active.frame),
    owner: host.owner,
    progress: () => active.status.progress,
    checkpoint: async (progress) => {
      signal.throwIfAborted();
      active.status.progress = structuredClone(progress);
      await record.save();
    },
    setProgress: (progress) => void (active.status.progress = structuredClone(progress)),
    unfinishedCommands: unfinishedCommands(active.status.name, host),
    report: show,
    warn: (message) => warn(message, environment),
    redact: host.redact,
    secrets: {
      async learn(pods) {
        const found = await secretsOfPods(pods, cluster);
        host.secrets.add(found.values);
        return found.unknown;
      },
      distrust: (outputs) => host.secrets.addDoubtful(outputs),
    },
    retrying: (action) => retrying(action, { signals: [signal], report: show }),
    run: runServices(execution, environment),
  };
}

function runServices({ active, signal, pending }: Execution, environment: RunEnvironment): RunServices {
  const { host, record } = environment;
  const { status } = record;
  const { name, uid = '' } = record.store.object.metadata;
  const executionId = shortHash([uid, active.key], 12);
  return {
    name,
    executionId,
    timeout: active.timeout,
    applied: new AppliedObjects(status),
    prunable: status.inputs?.lifecycle === true,
    instance: host.instance,
    forced: environment.forced,
    progressStored: () => record.durable(),
    jobs: () =>
      (status.jobs ?? [])
        .filter(({ execution }) => execution === executionId)
        .map((job) => ({
          ...job,
          outputs: job.outputs && host.secrets.revealOutputs(job.outputs, job.task),
        })),
    makeRoomForJob: () => {
      if ((status.jobs?.length ?? 0) < Limits.jobsPerRun) return;
      throw new InputError(`the run has started ${Limits.jobsPerRun} Jobs, which is the limit`);
    },
    recordJob: async (facts) => {
      const outputs = facts.outputs && host.secrets.conceal(facts.outputs);
      if (outputs) await host.secrets.stored();
      signal.throwIfAborted();
      const place = { step: active.stepPath, task: active.status.name, attempt: active.step.attempt ?? 1 };
      const item = positionsOf(active.frame) || undefined;
      storeJob({ ...facts, ...place, outputs, item, execution: executionId }, environment);
      await record.save();
    },
    upcomingTasks: () => upcomingTasks(active, environment),
    uninterrupted: (action) => {
      const promise = action(environment.cluster.with({ beforeWrite: () => signal.throwIfAborted() }));
      pending.add(promise);
      return promise.finally(() => pending.delete(promise));
    },
    approved: () => {
      active.status.approval = executionId;
      environment.wake();
      // It can be given only once the record asks for it.
      setImmediate(() => signal.aborted || record.saveSoon());
      return environment.whenApproved(executionId, signal);
    },
  };
}

function storeJob(job: JobRecord, environment: RunEnvironment): void {
  const { redact } = environment.host;
  const { status } = environment.record;
  const safe = { ...job, reason: job.reason && safeMessage(job.reason, redact) };
  const jobs = status.jobs ?? [];
  const index = jobs.findIndex(({ uid }) => uid === job.uid);
  status.jobs = index < 0 ? [...jobs, safe] : jobs.with(index, safe);
  environment.wake();
}

function upcomingTasks(active: ActiveTask, { host, record }: RunEnvironment): Task[] {
  const nodes = allSteps(record.status).flatMap(({ tasks }) => tasks);
  const names = new Set(
    nodes.filter((node) => node !== active.status && !isFinished(node.state)).map(({ name }) => name),
  );
  return host.package.operator.tasks.filter(({ name }) => names.has(name));
}
