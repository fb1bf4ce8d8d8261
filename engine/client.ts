import type { PlanRun } from './api/kplan-objects.ts';
import { Cluster } from './kube/cluster.ts';
import { loadConnection } from './kube/config/kubeconfig.ts';
import { applyChange } from './operations/apply-change.ts';
import { prepareInstall, prepareUpdate } from './operations/change.ts';
import { historyOf, requireInstance } from './operations/lookup.ts';
import type { Outcome, RunOptions, UninstallOutcome } from './operations/outcome.ts';
import { resumeRun } from './operations/resume.ts';
import { cancelRun } from './operations/run-control.ts';
import { triggerPlan } from './operations/trigger.ts';
import { uninstall } from './operations/uninstall.ts';
import { loadPackage } from './sources/load.ts';
import type { JsonObject } from './util/json.ts';

/** As kubectl's flags of the same names. */
export interface ConnectOptions {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
}

/** The CLI's commands, for one namespace. `package` is anything that `kplan install` takes. */
export interface Client {
  install(
    request: { package: string; instance?: string; parameters?: JsonObject },
    options?: RunOptions,
  ): Promise<Outcome>;
  /** With `package`, an upgrade. */
  update(
    request: { instance: string; package?: string; parameters?: JsonObject },
    options?: RunOptions,
  ): Promise<Outcome>;
  trigger(
    request: { instance: string; plan: string; args?: JsonObject },
    options?: RunOptions,
  ): Promise<Outcome>;
  resume(request: { instance: string; run?: string }, options?: RunOptions): Promise<Outcome>;
  cancel(
    request: { instance: string; run?: string; force?: boolean },
    options?: RunOptions,
  ): Promise<Outcome>;
  uninstall(
    request: { instance: string; purge?: boolean; operator?: string; force?: boolean },
    options?: RunOptions,
  ): Promise<UninstallOutcome>;
  /** Newest first. */
  history(request: { instance: string }): Promise<PlanRun[]>;
  /** Closes its connections, so that the process can end. */
  close(): void;
}

export async function connect(options: ConnectOptions = {}): Promise<Client> {
  const cluster = Cluster.connect(await loadConnection(options));
  return {
    async install({ package: reference, instance, parameters }, run) {
      const request = { instance, parameters, clusterDomain: run?.clusterDomain };
      return applyChange(cluster, await prepareInstall(cluster, await loadPackage(reference), request), run);
    },
    async update({ instance, package: reference, parameters }, run) {
      const pkg = reference === undefined ? undefined : await loadPackage(reference);
      const request = { package: pkg, parameters, clusterDomain: run?.clusterDomain };
      return applyChange(cluster, await prepareUpdate(cluster, instance, request), run);
    },
    trigger: (request, run) => triggerPlan(cluster, request, run),
    resume: (request, run) => resumeRun(cluster, request, run),
    cancel: (request, run) => cancelRun(cluster, request, run),
    uninstall: (request, run) => uninstall(cluster, request, run),
    history: async ({ instance }) => historyOf(cluster, await requireInstance(cluster, instance)),
    close: () => cluster.close(),
  };
}
