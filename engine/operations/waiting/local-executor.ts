// The Executor inside the CLI or a program that uses the library. It acts with the user's own credentials.
import { type InstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Instance, Lock } from '../../api/kplan-objects.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { stateOf } from '../../instance/state.ts';
import { readLeases } from '../../executor/controller-presence.ts';
import type { Executor } from '../../executor/executor.ts';
import { listRuns } from '../../records/runs.ts';
import { readPackage } from '../../records/operator-versions.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { whenLapsed } from '../../kube/lease.ts';
import { NotYetError } from '../../kube/retry.ts';
import { ownedSelector } from '../../objects/owner.ts';
import type { Package } from '../../package/package.ts';
import { reconcile } from '../../reconcile/reconcile.ts';
import { Retries, RetryPolicies } from '../../reconcile/retries.ts';
import { TaskFailure } from '../../tasks/task.ts';
import { pause } from '../../util/abort.ts';
import { sameJson } from '../../util/json.ts';
import { watchOneInstance } from './watch-instance.ts';

/** A run that ends sooner needs no watches. It would learn of a cancel from its next write anyway. */
const WATCH_AFTER = 1500;
/** No watch shows that a reservation has ended, so a locked Instance is tried again at least this often. */
const LOCK_RECHECK = 5000;

/** `packages` is a cache by the OperatorVersion's name. Those that are not in it are read, and added. */
export function localExecutor(
  packages: Map<string, Package>,
  given: Pick<Executor, 'cluster' | 'lease' | 'clusterDomain' | 'onRun' | 'onNote'>,
): Executor {
  const { cluster } = given;
  /** The latest reconcile of each child. They share the parent's Lease, so the lock does not keep them apart. */
  const children = new Map<string, Promise<unknown>>();
  const executor: Executor = {
    ...given,
    actAs: async () => cluster,
    async packageOf(namespace, name) {
      const pkg = packages.get(name) ?? (await readPackage(cluster, namespace, name));
      packages.set(name, pkg);
      return pkg;
    },
    runsOf: (instance) => listRuns(cluster, instance),
    watchSelector: ownedSelector,
    watch(instance, listener) {
      let unwatch: (() => void) | undefined;
      const timer = setTimeout(
        () => (unwatch = watchOneInstance(cluster, instance, listener, () => {})),
        WATCH_AFTER,
      );
      return () => {
        clearTimeout(timer);
        unwatch?.();
      };
    },
    runChild(child, signal, { recheck = false } = {}) {
      const earlier = children.get(child.name) ?? Promise.resolve();
      const result = earlier.then(() => reconcileChild(executor, child, signal, recheck));
      children.set(
        child.name,
        result.catch(() => {}),
      );
      return result;
    },
  };
  return executor;
}

/** Resolves when the other executor has released the lock or has died, or after a few seconds. */
export async function whenUnlocked(cluster: Cluster, instance: InstanceName, lock: Lock): Promise<void> {
  const over = new AbortController();
  const scoped = cluster.with({ signal: over.signal });
  const released = scoped.until(
    async (view) =>
      !sameJson((await view.get<Instance>(instanceRef(instance)))?.status?.claim, lock) || undefined,
    { confirm: true },
  );
  const expired = readLeases(scoped, instance.namespace, (reader) =>
    whenLapsed(reader, { namespace: lock.namespace, name: lock.lease }),
  ).then((seen) => (seen === null ? pause(LOCK_RECHECK, scoped.signals) : undefined));
  try {
    // A reservation is not in the status, so it looks released at once. The short pause prevents a busy loop.
    await Promise.race([
      Promise.all([released, pause(50, scoped.signals)]),
      expired,
      pause(LOCK_RECHECK, scoped.signals),
    ]);
  } finally {
    over.abort(new Error('no longer needed'));
  }
}

/** Rolls out or removes a child Instance with the parent's Lease. */
async function reconcileChild(
  executor: Executor,
  child: InstanceName,
  signal: AbortSignal,
  recheck: boolean,
): Promise<void> {
  const cluster = executor.cluster.with({ signal });
  const retries = new Retries(RetryPolicies.child);
  for (let instance; (instance = await cluster.get<Instance>(instanceRef(child)));) {
    const isDeleted = instance.metadata.deletionTimestamp !== undefined;
    const result = await reconcile(executor, instance, {
      signal,
      recheck,
      mayRun: ({ lifecycle }) => lifecycle || isDeleted,
    });
    const next = retries.after(result);
    if (next.action === 'throw') throw next.error;
    if (next.action !== 'awaitLock')
      return assertNotStuck(result.instance, result.state === 'declined' ? result.run : undefined);
    await whenUnlocked(cluster, child, next.lock);
  }
}

function assertNotStuck(child: Instance | undefined, declined: string | undefined): void {
  if (!child || stateOf(child).is === 'Released') return;
  const { name } = child.metadata;
  const { owed = [], failedRun, deleting, activeRun } = child.status ?? {};
  if (deleting && failedRun)
    throw new TaskFailure(`Instance ${name}: ${conditionOf(child.status, 'Ready')?.message}`);
  if (declined && (owed.length > 0 || activeRun === declined) && !failedRun) {
    throw new NotYetError(
      `Instance ${name} waits for its run ${declined}, which nothing executes: resume or cancel that run`,
    );
  }
}
