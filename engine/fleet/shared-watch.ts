// Follows a fleet's work while a controller executes it. A command for one Instance lists that Instance's runs again
// and again, and the API server may read all runs of the namespace for each list. So this only reads objects by name.
import { LRUCache } from 'lru-cache';
import { hasNewSpec, type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { isOlder, refOf } from '../api/kube-object.ts';
import { controllerFor, controllersOf } from '../executor/controller-presence.ts';
import { accountNameOf, isAccountMissing } from '../executor/service-account.ts';
import { conditionOf } from '../instance/conditions.ts';
import { hasStarted } from '../instance/run-queue.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isTransient } from '../kube/errors.ts';
import type { ListQuery } from '../kube/view.ts';
import type { Informer } from '../kube/watch/informer.ts';
import { writeChange } from '../operations/changes/apply-change.ts';
import type { Change } from '../operations/changes/change.ts';
import type { Ending } from '../operations/outcome.ts';
import { type Goal, rolloutGoal } from '../operations/waiting/goals.ts';
import { watchRun } from '../operations/waiting/watch-run.ts';
import { storeOperatorVersion, toOperatorVersion } from '../records/operator-versions.ts';
import { runRef } from '../records/runs.ts';
import { pause, throwIfAborted } from '../util/abort.ts';

// A read this often finds what the watch cannot show: why a run waits, or that the controller has died.
const READ_AGAIN = 5000;

/** The Instance as it was last seen. With no `ending`, the caller must follow the rollout in the ordinary way. */
interface Followed {
  instance: Instance;
  ending?: Ending;
}

type RunListener = (run: PlanRun) => void;

function isBlocked({ status }: Instance): boolean {
  return conditionOf(status, 'Ready')?.reason === 'Waiting';
}

/** The watch of a fleet's Instances, and what is known of the controllers that serve them. */
export class SharedWatch {
  private readonly instances: Informer<Instance>;
  private readonly recent = new LRUCache<string, Promise<unknown>>({ max: 10_000, ttl: READ_AGAIN });

  constructor(
    cluster: Cluster,
    private readonly query: ListQuery,
  ) {
    this.instances = cluster.informer<Instance>(query);
    // Without the watch, the reads still find each result.
    this.instances.ready.catch(() => {});
  }

  close(): void {
    this.instances.release();
  }

  /** This may lag behind the server. */
  latest({ metadata }: Instance): Instance | undefined {
    return this.instances.get(metadata.name, metadata.namespace);
  }

  /** Reads the Instance from the server. Returns undefined if it is gone, or if the selector no longer matches it. */
  async readSelected(cluster: Cluster, { metadata }: Instance): Promise<Instance | undefined> {
    const { namespace, name, uid } = metadata;
    const query = { ...this.query, namespace, fieldSelector: `metadata.name=${name}` };
    return (await cluster.list<Instance>(query)).find((live) => live.metadata.uid === uid);
  }

  /** Whether a controller is going to execute this Instance's runs. */
  async isServed(cluster: Cluster, instance: Instance): Promise<boolean> {
    const { namespace } = cluster;
    const account = accountNameOf(instance);
    const [controllers, isMissing] = await Promise.all([
      this.remember(`controllers/${namespace}`, () => controllersOf(cluster, namespace)),
      this.remember(`account/${namespace}/${account}`, () => isAccountMissing(cluster, namespace, account)),
    ]);
    return !isMissing && controllerFor(controllers, instance.metadata) !== undefined;
  }

  /** Writes the change, and follows its rollout for as long as a controller works on it. */
  async apply(cluster: Cluster, change: Change, onRun: RunListener): Promise<Followed> {
    const { before, package: pkg } = change;
    if (change.isPackageGiven) {
      await this.remember(`version/${cluster.namespace}`, () =>
        storeOperatorVersion(cluster, toOperatorVersion(pkg, cluster.namespace)),
      );
    }
    const written = await writeChange(cluster, change);
    if (!hasNewSpec(written)) return { instance: written };
    const { generation = 0 } = written.metadata;
    const goal = rolloutGoal({ generation, isNew: true, failedEarlier: before?.status?.failedRun });
    return this.followRollout(cluster, written, goal, onRun);
  }

  private async followRollout(
    cluster: Cluster,
    written: Instance,
    goal: Goal,
    onRun: RunListener,
  ): Promise<Followed> {
    const { uid } = written.metadata;
    const judge = (instance: Instance | undefined): Followed | undefined => {
      if (!instance || instance.metadata.uid !== uid || isOlder(instance, written)) return undefined;
      const ending = goal.reached(instance, []);
      if (ending) return { instance, ending };
      // The ordinary way shows why it waits, and stores its OperatorVersion again if that was cleaned up.
      return isBlocked(instance) ? { instance: written } : undefined;
    };
    try {
      for (;;) {
        const seen = await this.watchBriefly(cluster, written, judge);
        if (seen) return seen;
        const live = await cluster.get<Instance>(refOf(written));
        if (!live || live.metadata.uid !== uid || !(await this.isServed(cluster, live))) break;
        const read = judge(live);
        if (read) return read;
        const name = live.status?.activeRun;
        const run = name && (await cluster.get<PlanRun>(runRef(cluster.namespace, name)));
        if (run) onRun(run);
      }
    } catch (error) {
      // The ordinary way waits for an outage to end.
      if (!isTransient(error)) throw error;
    }
    return { instance: written };
  }

  /** Returns the run when it has ended, or earlier if no controller is executing it. */
  async followRun(
    cluster: Cluster,
    instance: Instance,
    first: PlanRun,
    onRun: RunListener,
  ): Promise<PlanRun> {
    let latest = first;
    const hasEnded = (run: PlanRun): boolean => {
      onRun((latest = run));
      return isFinished(run.status?.state);
    };
    for (;;) {
      const signal = AbortSignal.timeout(READ_AGAIN);
      try {
        return await watchRun(cluster.with({ signal }), first, hasEnded);
      } catch (error) {
        throwIfAborted(cluster.signals);
        if (!signal.aborted) throw error;
      }
      const isServed = await this.isServed(cluster, instance).catch(() => false);
      // A run with a message that has not begun is queued, and the ordinary way says behind what.
      if (!isServed || (!hasStarted(latest) && latest.status?.message)) return latest;
    }
  }

  private async watchBriefly(
    cluster: Cluster,
    instance: Instance,
    judge: (seen: Instance | undefined) => Followed | undefined,
  ): Promise<Followed | undefined> {
    const over = new AbortController();
    const decided = new Promise<Followed>((resolve) => {
      const look = (): void => {
        const result = judge(this.latest(instance));
        if (result) resolve(result);
      };
      over.signal.addEventListener('abort', this.instances.subscribe(look, instance.metadata));
      look();
    });
    const late = pause(READ_AGAIN, [...cluster.signals, over.signal]).then(() => undefined);
    try {
      return await Promise.race([decided, late]);
    } finally {
      over.abort();
    }
  }

  private remember<T>(key: string, read: () => Promise<T>): Promise<T> {
    const known = this.recent.get(key) as Promise<T> | undefined;
    if (known) return known;
    const answer = read();
    this.recent.set(key, answer);
    answer.catch(() => this.recent.delete(key));
    return answer;
  }
}
