// Describes a run for its page. It is pure.
import { adviceForRun, openApprovals } from '../../../engine/api/explain/advice.ts';
import { causeOf } from '../../../engine/api/explain/run-cause.ts';
import { isFinished, type JobRecord, type PlanRunStatus } from '../../../engine/api/kplan-objects.ts';
import type { Instance, PackageInfo, PlanRun } from '../../../engine/index.ts';
import type { JobView, ProofView, RunView } from '../../api/run-view.ts';
import { adviceViews, type ServerContext } from '../context.ts';
import { entryOf } from './history.ts';
import { nodesOf, outputViews } from './run-tree.ts';

/** What a run's view needs besides the run. */
export interface RunFacts {
  instance: Instance;
  /** All runs of the Instance, newest first. */
  runs: PlanRun[];
  /** The run's package, if it could be read. */
  pkg?: Pick<PackageInfo, 'plans'>;
  executor: RunView['executor'];
}

function jobViewOf(job: JobRecord): JobView {
  const { uid, name, step, task, attempt, result, startedAt, finishedAt, exitCode, reason } = job;
  return {
    uid,
    name,
    step,
    task,
    attempt,
    result,
    startedAt,
    finishedAt,
    exitCode,
    reason,
    outputs: outputViews(job.outputs),
  };
}

/** An object counts only if the final check passed, and not if the run has only scaled it: its health was not judged. */
function proofOf({ jobs = [], applied = [], finalCheck }: PlanRunStatus): ProofView {
  const isChecked = finalCheck?.state === 'COMPLETE';
  const healthy = (isChecked ? applied : []).flatMap(({ kind, namespace, objects }) =>
    Object.entries(objects).flatMap(([name, stamp]) => {
      const [, generation, fields] = stamp.split('/');
      return fields === '-' ? [] : [{ kind, name, namespace, generation: Number(generation) || undefined }];
    }),
  );
  return {
    jobs: jobs.filter(({ result }) => result === 'Succeeded').map(jobViewOf),
    healthy,
    checkedAt: healthy.length > 0 ? finalCheck?.finishedAt : undefined,
  };
}

function actionsOf(run: PlanRun, { instance, runs, executor }: RunFacts): RunView['actions'] {
  const { state, inputs } = run.status ?? {};
  if (!isFinished(state))
    return [
      ...(openApprovals(run).length > 0 ? (['approve'] as const) : []),
      'cancel',
      ...(executor === 'nobody' ? (['resume'] as const) : []),
    ];
  // Back leads to the page of a run that was resumed, and its button must not run the plan once more.
  const isReplaced = inputs?.lifecycle
    ? instance.status?.failedRun !== run.metadata.name
    : runs.find(({ spec }) => spec.plan === run.spec.plan) !== run;
  const endedBadly = state === 'FAILED' || state === 'CANCELLED';
  return endedBadly && !run.spec.trigger && !isReplaced ? ['resume'] : [];
}

export function runViewOf(
  run: PlanRun,
  facts: RunFacts,
  context: Pick<ServerContext, 'readOnly' | 'clusterFlags'>,
): RunView {
  const { metadata, spec, status = { state: 'PENDING' } } = run;
  const { runs, executor, pkg: { plans } = { plans: [] } } = facts;
  const cause = causeOf(run);
  return {
    ...entryOf(run, runs),
    namespace: metadata.namespace,
    instance: spec.instance,
    cause: cause && { message: cause.message, step: cause.step, since: cause.since, log: cause.log ?? [] },
    advice: adviceViews(adviceForRun(run, { hasExecutor: executor !== 'nobody' }), context),
    warnings: status.warnings ?? [],
    deadline: status.deadline,
    trigger: spec.trigger && { name: spec.trigger.name, saw: spec.trigger.saw },
    strategy: plans.find(({ name }) => name === spec.plan)?.strategy ?? 'serial',
    nodes: nodesOf(run, plans),
    jobs: (status.jobs ?? []).map(jobViewOf),
    outputs: Object.entries(status.outputs ?? {})
      .map(([task, values]) => ({ task, values: outputViews(values) }))
      .filter(({ values }) => values.length > 0),
    proof: status.state === 'COMPLETE' ? proofOf(status) : undefined,
    executor,
    actions: context.readOnly ? [] : actionsOf(run, facts),
  };
}
