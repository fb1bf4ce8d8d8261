// Approves the tasks of a run that are waiting for approval.
import type { PlanRun } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { allSteps } from '../plan/conclude.ts';
import { InputError } from '../util/errors.ts';
import { hasExecutor, requireInstance, requireRun, type RunRequest } from './lookup.ts';

export async function approveRun(
  cluster: Cluster,
  request: RunRequest & { approvals?: string[] },
): Promise<{ run: PlanRun; tasks: string[]; hasExecutor: boolean }> {
  const instance = await requireInstance(cluster, request.instance);
  let asked: { name: string; approval?: string }[] | undefined;
  const approve = async (): Promise<PlanRun> => {
    const { metadata, spec, status, ...type } = await requireRun(cluster, instance, request.run);
    // After a conflict, still only what was awaiting approval when the user asked.
    asked ??= (status ? allSteps(status) : [])
      .flatMap(({ tasks }) => tasks)
      .filter(({ approval }) => approval && (request.approvals?.includes(approval) ?? true));
    if (asked.length === 0)
      throw new InputError(
        `run ${metadata.name} is ${status?.state ?? 'PENDING'}, and awaits no ${request.approvals ? 'such ' : ''}approval`,
      );
    const approved = [...new Set([...(spec.approved ?? []), ...asked.map(({ approval }) => approval)])];
    const patch = { metadata: { resourceVersion: metadata.resourceVersion }, spec: { approved } };
    return cluster.patch<PlanRun>(refOf({ ...type, metadata }), patch);
  };
  const run = await retrying(approve, { signals: cluster.signals, when: isConflict });
  return {
    run,
    tasks: (asked ?? []).map(({ name }) => name),
    hasExecutor: await hasExecutor(cluster, instance),
  };
}
