// Runs the leader election for one namespace, or for the whole cluster.
import { labelValue } from '../api/derived-name.ts';
import { API_VERSION, Label } from '../api/labels.ts';
import { leaderLease } from '../executor/controller-presence.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isNotFound, UnservedKindError } from '../kube/errors.ts';
import { ExecutorLease, LEASE, whenLapsed } from '../kube/lease.ts';
import { backOff, pause } from '../util/abort.ts';
import { messageOf } from '../util/errors.ts';
import { type ControllerDeps, LeaderSession } from './leader-session.ts';
import type { Records, WatchScope } from './records.ts';
import { startWorkers } from './workers.ts';

/** A LeaderState says where this replica stands in the election for one scope. */
export type LeaderState =
  { state: 'starting' | 'standby' | 'loading' | 'leading' } | { state: 'troubled'; message: string };

/** A Leadership tries to become the leader of one scope, serves it while it leads, and then tries again. */
export class Leadership {
  leaderState: LeaderState = { state: 'starting' };
  private session?: LeaderSession;
  private failures = 0;
  private lastTrouble?: string;

  constructor(
    private readonly deps: ControllerDeps,
    readonly scope: WatchScope,
  ) {}

  /** The watched objects, but only while this replica leads and they are complete and current. */
  get records(): Records | undefined {
    const { session, leaderState } = this;
    return leaderState.state === 'leading' && !session?.signal.aborted ? session?.records : undefined;
  }

  /** Resolves when the signal has aborted and the Leases are released. */
  async contend(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await this.lead(await this.elected(signal), signal);
      } catch (error) {
        if (signal.aborted) break;
        const needsInit = error instanceof UnservedKindError || isNotFound(error);
        this.become({
          state: 'troubled',
          message: `${messageOf(error)}${needsInit ? '; has kplan init been run?' : ''}`,
        });
        await pause(backOff(++this.failures, 200, 3000), [signal]).catch(() => {});
      }
    }
  }

  private become(leaderState: LeaderState): void {
    const trouble = leaderState.state === 'troubled' ? leaderState.message : undefined;
    const isNew = trouble ? trouble !== this.lastTrouble : leaderState.state !== this.leaderState.state;
    this.leaderState = leaderState;
    if (leaderState.state === 'loading') return;
    this.lastTrouble = trouble;
    if (!trouble) this.failures = 0;
    if (isNew) this.deps.reporter.leaderState(this.scope, leaderState.state, trouble);
  }

  private async elected(signal: AbortSignal): Promise<ExecutorLease> {
    const { cluster } = this.deps;
    const { namespace, shard } = this.scope;
    const scoped = cluster.with({ signal });
    // A replica that cannot list Instances must not win the election, or report that it is ready.
    await scoped.list({
      apiVersion: API_VERSION,
      kind: 'Instance',
      namespace,
      fieldSelector: 'metadata.name=-',
    });
    const options = leaderLease(namespace, shard);
    for (;;) {
      signal.throwIfAborted();
      try {
        return await ExecutorLease.acquire(cluster, options);
      } catch (error) {
        if (!isConflict(error)) throw error;
      }
      this.become({ state: 'standby' });
      await whenLapsed(scoped, options);
      // Without the right to delete the expired Lease, this loop would otherwise spin.
      await pause(backOff(1, 50, 50), [signal]);
    }
  }

  /**
   * Locks on Instances name a second Lease, which is new after each election. If they named the leader's Lease, the
   * next leader would take the last one's locks for its own, while a CLI might be taking them over as expired.
   */
  private async lead(leader: ExecutorLease, signal: AbortSignal): Promise<void> {
    const { cluster } = this.deps;
    const labels = { [Label.executorOf]: labelValue(leader.name) };
    let lease: ExecutorLease | undefined;
    try {
      this.become({ state: 'loading' });
      lease = await ExecutorLease.acquire(cluster, { namespace: leader.namespace, labels });
      void sweep(cluster.with({ signal: lease.lost }), lease, labels);
      const session = (this.session = new LeaderSession(this.deps, this.scope, lease));
      for (const informer of session.records.all) {
        informer.onFailure((error) => {
          if (error) this.become({ state: 'troubled', message: messageOf(error) });
          else if (session.records.all.every(({ synced }) => synced)) this.become({ state: 'leading' });
        });
      }
      await session.serve([signal, leader.lost, lease.lost], () => {
        startWorkers(session);
        this.become({ state: 'leading' });
      });
      leader.lost.throwIfAborted();
      lease.lost.throwIfAborted();
    } finally {
      this.session = undefined;
      await lease?.release();
      await leader.release();
    }
  }
}

/** Removes the Leases of earlier leaders that crashed. The next leader removes any that this misses. */
async function sweep(cluster: Cluster, own: ExecutorLease, labels: Record<string, string>): Promise<void> {
  const { namespace } = own;
  const labelSelector = `${Label.executorOf}=${labels[Label.executorOf]}`;
  const leases = await cluster.list({ ...LEASE, namespace, labelSelector }).catch(() => []);
  const earlier = leases.map(({ metadata }) => metadata.name).filter((name) => name !== own.name);
  await Promise.allSettled(earlier.map((name) => whenLapsed(cluster, { namespace, name })));
}
