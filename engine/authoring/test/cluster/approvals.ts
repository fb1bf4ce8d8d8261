// Approves the gates that a test's runs wait at, or stops the step if the test does not allow that.
import type { PlanRun } from '../../../api/kplan-objects.ts';
import { refOf } from '../../../api/kube-object.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { allSteps } from '../../../plan/conclude.ts';

/** Handles the approval requests of one test step. */
export interface Approvals {
  see(run: PlanRun): void;
  /** Aborts when an approval cannot be given, since nobody else will give it. */
  signal: AbortSignal;
}

export function handleApprovals(cluster: Cluster, approve: boolean): Approvals {
  const controller = new AbortController();
  const givenByRun = new Map<string, string[]>();
  let written: Promise<unknown> = Promise.resolve();
  const see = (run: PlanRun): void => {
    const given = givenByRun.get(run.metadata.name) ?? [];
    const tasks = (run.status ? allSteps(run.status) : []).flatMap((step) => step.tasks);
    const approved = [...new Set([...given, ...tasks.flatMap(({ approval }) => approval ?? [])])];
    if (approved.length === given.length) return;
    if (!approve)
      return controller.abort(new Error(`${run.spec.plan} awaits approval: add approve: true to the step`));
    givenByRun.set(run.metadata.name, approved);
    // approveRun is not used, because it reads the request from a status that may not be written yet.
    const write = (): Promise<unknown> => cluster.patch(refOf(run), { spec: { approved } });
    written = written.then(write).catch((error: unknown) => controller.abort(error));
  };
  return { see, signal: controller.signal };
}
