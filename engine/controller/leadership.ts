import { labelValue } from '../api/derived-name.ts';
import type { Instance } from '../api/kplan-objects.ts';
import { API_VERSION, Label } from '../api/labels.ts';
import { leaderLease } from '../executor/controller-presence.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isNotFound, UnservedKindError } from '../kube/errors.ts';
import { ExecutorLease, LEASE, whenLapsed } from '../kube/lease.ts';
import { backOff, pause } from '../util/abort.ts';
import { messageOf } from '../util/errors.ts';
import { type ControllerDeps, LeaderSession } from './leader-session.ts';
import type { WatchScope } from './records.ts';

export type LeaderState =
  { state: 'starting' | 'standby' | 'loading' | 'leading' } | { state: 'troubled'; message: string };

/** Contends for one territory, serves it while it leads, and contends again whenever a term ends. */
export class Leadership {
  leaderState: LeaderState = { state: 'starting' };
  private session?: LeaderSession;
  private failures = 0;
  private lastTrouble?: string;

  constructor(
    private readonly deps: ControllerDeps,
    readonly scope: WatchScope,
  ) {}

  get instances(): Instance[] {
    return this.session?.records.instances.list() ?? [];
  }

  /** Resolves after the hand-over, once the signal has aborted. */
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
    const isNews = trouble ? trouble !== this.lastTrouble : leaderState.state !== this.leaderState.state;
    this.leaderState = leaderState;
    if (leaderState.state === 'loading') return;
    this.lastTrouble = trouble;
    if (!trouble) this.failures = 0;
    if (isNews) this.deps.reporter.leaderState(this.scope, leaderState.state, trouble);
  }

  private async elected(signal: AbortSignal): Promise<ExecutorLease> {
    const { cluster } = this.deps;
    const { namespace, shard } = this.scope;
    const scoped = cluster.with({ signal });
    // A replica that could not serve must not win, nor pass for ready.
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
      // If we may not delete the lapsed Lease, this keeps us from spinning.
      await pause(backOff(1, 50, 50), [signal]);
    }
  }

  /**
   * Claims name a second Lease, which is this term's alone. Under the leader's one name, the next leader
   * would take the last one's claims for its own just as a CLI took them over as lapsed.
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
      await session.serve([signal, leader.lost, lease.lost], () => this.become({ state: 'leading' }));
      leader.lost.throwIfAborted();
      lease.lost.throwIfAborted();
    } finally {
      this.session = undefined;
      await lease?.release();
      await leader.release();
    }
  }
}

/** Removes the Leases of earlier terms that ended in a crash. One that is missed now goes in the next term. */
async function sweep(cluster: Cluster, own: ExecutorLease, labels: Record<string, string>): Promise<void> {
  const { namespace } = own;
  const labelSelector = `${Label.executorOf}=${labels[Label.executorOf]}`;
  const leases = await cluster.list({ ...LEASE, namespace, labelSelector }).catch(() => []);
  const earlier = leases.map(({ metadata }) => metadata.name).filter((name) => name !== own.name);
  await Promise.allSettled(earlier.map((name) => whenLapsed(cluster, { namespace, name })));
}
