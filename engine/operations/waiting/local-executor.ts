// The executor inside a CLI or a program: it acts with the user's own credentials.
import { type InstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Claim, Instance, PlanRun } from '../../api/kplan-objects.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { readLeases } from '../../executor/controller-presence.ts';
import { type Executor } from '../../executor/executor.ts';
import { listRuns } from '../../records/runs.ts';
import { readPackage } from '../../records/operator-versions.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { type ExecutorLease, whenLapsed } from '../../kube/lease.ts';
import { NotYetError } from '../../kube/retry.ts';
import { ownedSelector } from '../../objects/owner.ts';
import type { Package } from '../../package/package.ts';
import type { ChildRunner } from '../../reconcile/children/children.ts';
import { reconcile } from '../../reconcile/reconcile.ts';
import { TaskFailure } from '../../tasks/task.ts';
import { pause } from '../../util/abort.ts';
import { sameJson } from '../../util/json.ts';
import { watchOneInstance } from './watch-instance.ts';

// A run that is over by then is spared two watches. It learns of a cancel from its next write anyway.
const WATCH_AFTER = 1500;
const RESERVATION_RECHECK = 5000;

export interface LocalOptions {
  clusterDomain: string;
  /** By the OperatorVersion's name. Those that are not here are read, and added. */
  packages: Map<string, Package>;
  onRun(run: PlanRun): void;
  onNote(instance: Instance, note: string): void;
}

export function localExecutor(cluster: Cluster, lease: ExecutorLease, options: LocalOptions): Executor {
  const { packages } = options;
  return {
    ...options,
    cluster,
    lease,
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
  };
}

/** Resolves when the other executor has let go of the Instance, or has died. */
export async function whenFree(cluster: Cluster, instance: InstanceName, claim: Claim): Promise<void> {
  const over = new AbortController();
  const scoped = cluster.with({ signal: over.signal });
  const released = scoped.until(
    async (view) =>
      !sameJson((await view.get<Instance>(instanceRef(instance)))?.status?.claim, claim) || undefined,
    { confirm: true },
  );
  const lapsed = readLeases(scoped, instance.namespace, (reader) =>
    whenLapsed(reader, { namespace: claim.namespace, name: claim.lease }),
  ).then((seen) => (seen === null ? pause(RESERVATION_RECHECK, scoped.signals) : undefined));
  try {
    // A reservation is no claim, so it would count as released at once.
    await Promise.race([
      Promise.all([released, pause(50, scoped.signals)]),
      lapsed,
      pause(RESERVATION_RECHECK, scoped.signals),
    ]);
  } finally {
    over.abort(new Error('no longer needed'));
  }
}

/** Works on child Instances with the parent's Lease, one turn at a time for each. */
export function localChildRunner(executor: Executor): ChildRunner {
  const queues = new Map<string, Promise<unknown>>();
  const runChild: ChildRunner = (child, signal, { recheck = false } = {}) => {
    const result = (queues.get(child.name) ?? Promise.resolve()).then(() =>
      workUntilIdle(child, signal, recheck),
    );
    queues.set(
      child.name,
      result.catch(() => {}),
    );
    return result;
  };
  const workUntilIdle = async (child: InstanceName, signal: AbortSignal, recheck: boolean): Promise<void> => {
    const cluster = executor.cluster.with({ signal });
    for (let instance; (instance = await cluster.get<Instance>(instanceRef(child)));) {
      const leaving = instance.metadata.deletionTimestamp !== undefined;
      const result = await reconcile(executor, instance, {
        signal,
        runChild,
        recheck,
        mayRun: ({ lifecycle }) => lifecycle || leaving,
      });
      if (result.state === 'blocked') throw result.error;
      if (result.state === 'busy') await whenFree(cluster, child, result.claim);
      else return assertThrough(result.instance, result.state === 'declined' ? result.run : undefined);
    }
  };
  return runChild;
}

function assertThrough(child: Instance | undefined, declined: string | undefined): void {
  const { name } = child?.metadata ?? {};
  const { owed = [], failedRun, deleting, activeRun } = child?.status ?? {};
  if (deleting && failedRun)
    throw new TaskFailure(`Instance ${name}: ${conditionOf(child?.status, 'Ready')?.message}`);
  if (declined && (owed.length > 0 || activeRun === declined) && !failedRun) {
    throw new NotYetError(
      `Instance ${name} waits for its run ${declined}, which nothing executes: resume or cancel that run`,
    );
  }
}
