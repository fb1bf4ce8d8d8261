// Waits for a goal: takes turns at the Instance where it may, and watches others at work in between.
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { type InstanceListener } from '../../executor/executor.ts';
import { listRuns } from '../../records/runs.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden, isTransient } from '../../kube/errors.ts';
import { retrying } from '../../kube/retry.ts';
import type { ReconcileResult, ReconcileOptions } from '../../reconcile/reconcile.ts';
import { abortable, pause } from '../../util/abort.ts';
import { messageOf } from '../../util/errors.ts';
import type { Ending } from '../outcome.ts';
import type { Goal } from './goals.ts';
import { whenFree } from './local-executor.ts';
import type { RunObserver } from './run-observer.ts';
import { watchOneInstance } from './watch-instance.ts';

export type ReconcileRequest = { instance: Instance } & Pick<ReconcileOptions, 'recheck' | 'prepareOnly'>;

export interface WaiterDeps {
  cluster: Cluster;
  signal: AbortSignal;
  observer: RunObserver;
  /** Undefined if a controller executes. */
  reconcileOnce(request: ReconcileRequest): Promise<ReconcileResult | undefined>;
  /** Asks again whether there is a controller. */
  reconsider(): Promise<void>;
}

// How long something that no executor attends to is waited for. Its own CLI may be just about to claim it.
const UNATTENDED = 10_000;
// Progress comes through watches. This is for what they cannot tell, such as a controller that has died.
const LOOK_AGAIN = 5000;
// How long a cluster that does not answer is waited for.
const OUTAGE = 120_000;

export function obstacleIn(result: ReconcileResult | undefined): string | undefined {
  if (result?.state === 'blocked') return messageOf(result.error);
  if (result?.state === 'declined')
    return `queued behind run ${result.run}, which nothing executes: resume or cancel that run first`;
  if (result?.state !== 'idle') return undefined;
  return result.instance?.status?.specError ?? 'nothing more can be done from here';
}

export class GoalWaiter {
  private attendedAt = Date.now();

  constructor(
    private readonly first: Instance,
    private readonly goal: Goal,
    private readonly deps: WaiterDeps,
  ) {}

  /** Sees to it that there is a run to show, and waits no longer. */
  async start(): Promise<Ending> {
    const { observer, signal } = this.deps;
    const result = await this.deps.reconcileOnce({ instance: this.first, prepareOnly: true });
    if (!result && !this.goal.queue)
      await this.watch(() => observer.all().length > 0, pause(UNATTENDED, [signal]));
    const hint = 'no controller serves this namespace, so nothing executes it yet';
    return (
      observer.ending() ?? { state: 'started', message: result && result.state !== 'busy' ? hint : undefined }
    );
  }

  async follow(recheck = false): Promise<Ending> {
    const { observer, signal, cluster } = this.deps;
    for (;;) {
      const result = await this.retryTransient(() =>
        this.deps.reconcileOnce({ instance: observer.instance ?? this.first, recheck }),
      );
      if (result?.state !== 'busy') recheck = false;
      const ending = this.endingAfter(result);
      if (ending) return ending;
      await this.waitAfter(result);
      const seen = await this.retryTransient(() => this.look(cluster.with({ signal })));
      if (seen) return seen;
      if (!result) await this.retryTransient(() => this.deps.reconsider());
    }
  }

  /** Someone else may have got there while we stopped waiting. */
  lastLook(): Promise<Ending | undefined> {
    return this.look(this.deps.cluster.with({ signal: AbortSignal.timeout(LOOK_AGAIN) })).catch(
      () => undefined,
    );
  }

  /** Rides out an outage of the API server. */
  retryTransient<T>(action: () => Promise<T>): Promise<T> {
    const { signal, observer } = this.deps;
    let [outageSince, failedAt] = [0, 0];
    const when = (error: unknown): boolean => {
      if (Date.now() - failedAt > OUTAGE) outageSince = Date.now();
      failedAt = Date.now();
      return isTransient(error) && failedAt - outageSince < OUTAGE;
    };
    return retrying(action, { signals: [signal], when, report: (message) => observer.note(message) });
  }

  private endingAfter(result: ReconcileResult | undefined): Ending | undefined {
    const { observer } = this.deps;
    const obstacle = obstacleIn(result);
    if (obstacle === undefined) {
      this.attendedAt = Date.now();
      return undefined;
    }
    // Runs that others executed, or that failed earlier, have yet to be read.
    const ending = observer.ending();
    if (ending) return observer.isComplete() ? ending : undefined;
    if (Date.now() - this.attendedAt > UNATTENDED) return { state: 'unfinished', message: obstacle };
    if (result?.state === 'blocked') observer.note(obstacle);
    return undefined;
  }

  private async waitAfter(result: ReconcileResult | undefined): Promise<void> {
    const { signal, observer } = this.deps;
    const over = new AbortController();
    const cluster = this.deps.cluster.with({ signal }).with({ signal: over.signal });
    const later = (): Promise<void> => pause(LOOK_AGAIN, cluster.signals);
    const version = result?.instance?.metadata.resourceVersion;
    const changed = (): boolean =>
      result !== undefined && observer.instance?.metadata.resourceVersion !== version;
    try {
      if (result?.state === 'busy')
        await this.watch(() => false, whenFree(cluster, this.first.metadata, result.claim).catch(later));
      else await this.watch(changed, later());
    } finally {
      over.abort(new Error('no longer needed'));
    }
  }

  /** Shows what happens until the goal seems reached, `enough` holds, or `limit` resolves. */
  private async watch(enough: () => boolean, limit: Promise<void>): Promise<void> {
    const { cluster, signal, observer } = this.deps;
    let unwatch = (): void => {};
    const done = new Promise<void>((resolve, reject) => {
      const check = (): void => (observer.ending() || enough() ? resolve() : undefined);
      const listener: InstanceListener = {
        instance(instance) {
          observer.sawInstance(instance);
          check();
        },
        run(run) {
          observer.saw(run);
          check();
        },
      };
      const onError = (error: unknown): void => (isForbidden(error) ? reject(error) : undefined);
      unwatch = watchOneInstance(cluster, this.first.metadata, listener, onError);
      check();
    });
    try {
      await abortable(Promise.race([done, limit]), [signal]);
    } finally {
      unwatch();
    }
  }

  /** The server's own word on the goal. */
  private async look(cluster: Cluster): Promise<Ending | undefined> {
    const { observer } = this.deps;
    const instance = await cluster.get<Instance>(instanceRef(this.first.metadata));
    const runs = await listRuns(cluster, this.first.metadata);
    observer.read(instance, runs);
    return observer.ending() ?? observer.endingIfDeleted(runs);
  }
}
