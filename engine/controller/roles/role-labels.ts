// Keeps the role labels of an Instance's pods right while the controller runs no plan for it. A run keeps them itself.
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import type { Executor } from '../../executor/executor.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { StaleError } from '../../kube/stored-status.ts';
import type { View } from '../../kube/view.ts';
import { ownerOf } from '../../objects/owner.ts';
import { labelPods } from '../../objects/roles/label-pods.ts';
import type { Package } from '../../package/package.ts';
import type { Target } from '../../tasks/common/target.ts';
import type { Scope } from '../../template/scope.ts';
import { triggerScope } from '../../triggers/render.ts';
import { backOff } from '../../util/abort.ts';
import { messageOf } from '../../util/errors.ts';
import { canonicalJson } from '../../util/json.ts';
import type { Tenant } from '../idle/tenant-watches.ts';
import type { LeaderSession } from '../leader-session.ts';
import { userOf } from '../records.ts';
import type { WatchedTarget } from '../triggers/target-watches.ts';

/** A watch has yet to list its objects, and will wake the worker when it has. */
class NotListed extends Error {}

function inputsOf({ status }: Instance): string {
  return canonicalJson([status?.target, status?.previous, status?.state]);
}

/** The worker calls `check` between its reconciles, so it never writes beside one. */
export class RoleLabels {
  private watched = new Map<string, WatchedTarget>();
  private cached?: { inputs: string; scope: Scope };
  private retry?: NodeJS.Timeout;
  private failure?: { count: number; message: string };

  constructor(
    private readonly session: LeaderSession,
    private readonly wake: () => void,
  ) {}

  close(): void {
    clearTimeout(this.retry);
    for (const target of this.watched.values()) target.release();
    this.watched.clear();
  }

  /** It never rejects: a failure is reported, and tried again later. */
  async check(instance: Instance, pkg: Package, executor: Executor): Promise<void> {
    clearTimeout(this.retry);
    try {
      await this.label(instance, pkg, executor);
      this.failure = undefined;
    } catch (error) {
      if (error instanceof NotListed || this.session.signal.aborted) return;
      const message = `the role labels of its pods cannot be kept: ${messageOf(error)}`;
      const isNews = !(error instanceof StaleError) && message !== this.failure?.message;
      if (isNews) this.session.reporter.warn(instance, 'RolesNotKept', message);
      this.failure = { count: (this.failure?.count ?? 0) + 1, message };
      this.retry = setTimeout(this.wake, backOff(this.failure.count, 500, 30_000)).unref();
    }
  }

  private async label(instance: Instance, pkg: Package, executor: Executor): Promise<void> {
    const cluster = await executor.actAs(instance);
    const inputs = inputsOf(instance);
    if (this.cached?.inputs !== inputs)
      this.cached = { inputs, scope: await triggerScope(instance, pkg, { executor, cluster }) };
    const used = new Set<string>();
    await labelPods({
      cluster: cluster.with({ beforeWrite: () => assertCurrent(instance, executor.cluster) }),
      view: this.view({ cluster, user: userOf(instance) }, used),
      pkg,
      scope: this.cached.scope,
      owner: ownerOf(instance, pkg.operator),
    });
    for (const [key, target] of this.watched) {
      if (!used.has(key) && this.watched.delete(key)) target.release();
    }
  }

  private view(tenant: Tenant, used: Set<string>): View {
    const read = (target: Target): KubeObject[] => {
      const key = canonicalJson([tenant.user, target]);
      const watched =
        this.watched.get(key) ?? this.session.targetWatches.follow(tenant, target, () => this.wake(), false);
      this.watched.set(key, watched);
      used.add(key);
      const objects = watched.read();
      if (!objects) throw new NotListed();
      return objects;
    };
    return {
      get: async <T>(ref: Target) => read(ref)[0] as T | undefined,
      list: async <T>(query: Target) => read(query) as T[],
      resource: (apiVersion, kind) => tenant.cluster.resource(apiVersion, kind),
      now: () => tenant.cluster.now(),
    };
  }
}

/** A command may have begun a run, whose change of a label a watch can show before its change of the state. */
async function assertCurrent(instance: Instance, cluster: Cluster): Promise<void> {
  const live = await cluster.get<Instance>(instanceRef(instance.metadata));
  if (!live || inputsOf(live) !== inputsOf(instance)) throw new StaleError('the Instance has changed');
}
