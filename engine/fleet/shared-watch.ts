// Lets many rollouts share one watch while a controller executes them. Following each on its own would cost the API
// server as many requests as the rollout itself.
import { LRUCache } from 'lru-cache';
import { hasNewSpec, type Instance } from '../api/kplan-objects.ts';
import { controllerFor, controllersOf } from '../executor/controller-presence.ts';
import { accountNameOf, isAccountMissing } from '../executor/service-account.ts';
import { conditionOf } from '../instance/conditions.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ListQuery } from '../kube/view.ts';
import type { Informer } from '../kube/watch/informer.ts';
import { writeChange } from '../operations/changes/apply-change.ts';
import type { Change } from '../operations/changes/change.ts';
import type { Ending } from '../operations/outcome.ts';
import { rolloutGoal } from '../operations/waiting/goals.ts';
import { storeOperatorVersion, toOperatorVersion } from '../records/operator-versions.ts';
import { pause } from '../util/abort.ts';

// A longer rollout is followed on its own, which also notices a controller that has died.
const FOLLOW_FOR = 10_000;

function isBlocked({ status }: Instance): boolean {
  return conditionOf(status, 'Ready')?.reason === 'Waiting';
}

/** The watch of a fleet's Instances, and what is known of the controllers that serve them. */
export class SharedWatch {
  private readonly instances: Informer<Instance>;
  private readonly recent = new LRUCache<string, Promise<unknown>>({ max: 10_000, ttl: FOLLOW_FOR });

  constructor(
    cluster: Cluster,
    private readonly query: ListQuery,
  ) {
    this.instances = cluster.informer<Instance>(query);
    // Without the watch, every rollout is followed on its own.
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

  /** Writes the change. Returns no ending if its rollout has yet to end, or if the spec was the same already. */
  async apply(cluster: Cluster, change: Change): Promise<{ instance: Instance; ending?: Ending }> {
    const { before, package: pkg } = change;
    if (change.isPackageGiven) {
      await this.remember(`version/${cluster.namespace}`, () =>
        storeOperatorVersion(cluster, toOperatorVersion(pkg, cluster.namespace)),
      );
    }
    const written = await writeChange(cluster, change);
    if (!hasNewSpec(written)) return { instance: written };
    const { generation = 0, uid } = written.metadata;
    const goal = rolloutGoal({ generation, isNew: true, failedEarlier: before?.status?.failedRun });
    const over = new AbortController();
    const ended = new Promise<{ instance: Instance; ending?: Ending }>((resolve) => {
      const look = (): void => {
        const instance = this.latest(written);
        if (!instance || instance.metadata.uid !== uid) return;
        const ending = goal.reached(instance, []);
        if (ending) resolve({ instance, ending });
        // Following it on its own shows why it waits, and stores its OperatorVersion again if that was cleaned up.
        else if (instance.metadata.generation === generation && isBlocked(instance))
          resolve({ instance: written });
      };
      over.signal.addEventListener('abort', this.instances.subscribe(look, written.metadata));
      look();
    });
    const late = pause(FOLLOW_FOR, [...cluster.signals, over.signal]).then(() => ({ instance: written }));
    try {
      return await Promise.race([ended, late]);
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
