// Waits for a goal: takes turns at the Instance where it may, and watches others at work in between.
import { instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import { type InstanceListener } from '../../instance/executor.ts';
import { listRuns } from '../../instance/runs.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden, isTransient } from '../../kube/errors.ts';
import { retrying } from '../../kube/retry.ts';
import type { Turn, TurnOptions } from '../../reconcile/reconcile.ts';
import { abortable, pause } from '../../util/abort.ts';
import { messageOf } from '../../util/errors.ts';
import type { Ending } from '../outcome.ts';
import type { Goal } from './goals.ts';
import { whenFree } from './local-executor.ts';
import type { Sightings } from './run-observer.ts';
import { watchOneInstance } from './watch-instance.ts';

export type TurnRequest = { instance: Instance } & Pick<TurnOptions, 'recheck' | 'prepareOnly'>;

export interface Means {
  cluster: Cluster;
  signal: AbortSignal;
  sightings: Sightings;
  /** Undefined if a controller executes. */
  takeTurn(request: TurnRequest): Promise<Turn | undefined>;
  /** Asks again whether there is a controller. */
  reconsider(): Promise<void>;
}

// How long something that no executor attends to is waited for. Its own CLI may be just about to claim it.
const UNATTENDED = 10_000;
// Progress comes through watches. This is for what they cannot tell, such as a controller that has died.
const LOOK_AGAIN = 5000;
// How long a cluster that does not answer is waited for.
const OUTAGE = 120_000;

export function obstacleIn(turn: Turn | undefined): string | undefined {
  if (turn?.state === 'blocked') return messageOf(turn.error);
  if (turn?.state === 'declined')
    return `queued behind run ${turn.run}, which nothing executes: resume or cancel that run first`;
  if (turn?.state !== 'idle') return undefined;
  return turn.instance?.status?.specError ?? 'nothing more can be done from here';
}

export class Pursuit {
  private attendedAt = Date.now();

  constructor(
    private readonly first: Instance,
    private readonly goal: Goal,
    private readonly means: Means,
  ) {}

  /** Sees to it that there is a run to show, and waits no longer. */
  async start(): Promise<Ending> {
    const { sightings, signal } = this.means;
    const turn = await this.means.takeTurn({ instance: this.first, prepareOnly: true });
    if (!turn && !this.goal.queue)
      await this.watch(() => sightings.all().length > 0, pause(UNATTENDED, [signal]));
    const hint = 'no controller serves this namespace, so nothing executes it yet';
    return (
      sightings.ending() ?? { state: 'started', message: turn && turn.state !== 'busy' ? hint : undefined }
    );
  }

  async follow(recheck = false): Promise<Ending> {
    const { sightings, signal, cluster } = this.means;
    for (;;) {
      const turn = await this.patiently(() =>
        this.means.takeTurn({ instance: sightings.instance ?? this.first, recheck }),
      );
      if (turn?.state !== 'busy') recheck = false;
      const ending = this.endingAfter(turn);
      if (ending) return ending;
      await this.waitAfter(turn);
      const seen = await this.patiently(() => this.look(cluster.with({ signal })));
      if (seen) return seen;
      if (!turn) await this.patiently(() => this.means.reconsider());
    }
  }

  /** Someone else may have got there while we stopped waiting. */
  lastLook(): Promise<Ending | undefined> {
    return this.look(this.means.cluster.with({ signal: AbortSignal.timeout(LOOK_AGAIN) })).catch(
      () => undefined,
    );
  }

  /** Rides out an outage of the API server. */
  patiently<T>(action: () => Promise<T>): Promise<T> {
    const { signal, sightings } = this.means;
    let [outageSince, failedAt] = [0, 0];
    const when = (error: unknown): boolean => {
      if (Date.now() - failedAt > OUTAGE) outageSince = Date.now();
      failedAt = Date.now();
      return isTransient(error) && failedAt - outageSince < OUTAGE;
    };
    return retrying(action, { signals: [signal], when, report: (message) => sightings.note(message) });
  }

  private endingAfter(turn: Turn | undefined): Ending | undefined {
    const { sightings } = this.means;
    const obstacle = obstacleIn(turn);
    if (obstacle === undefined) {
      this.attendedAt = Date.now();
      return undefined;
    }
    // Runs that others executed, or that failed earlier, have yet to be read.
    const ending = sightings.ending();
    if (ending) return sightings.isComplete() ? ending : undefined;
    if (Date.now() - this.attendedAt > UNATTENDED) return { state: 'unfinished', message: obstacle };
    if (turn?.state === 'blocked') sightings.note(obstacle);
    return undefined;
  }

  private async waitAfter(turn: Turn | undefined): Promise<void> {
    const { signal, sightings } = this.means;
    const over = new AbortController();
    const cluster = this.means.cluster.with({ signal }).with({ signal: over.signal });
    const later = (): Promise<void> => pause(LOOK_AGAIN, cluster.signals);
    const version = turn?.instance?.metadata.resourceVersion;
    const changed = (): boolean =>
      turn !== undefined && sightings.instance?.metadata.resourceVersion !== version;
    try {
      if (turn?.state === 'busy')
        await this.watch(() => false, whenFree(cluster, this.first.metadata, turn.claim).catch(later));
      else await this.watch(changed, later());
    } finally {
      over.abort(new Error('no longer needed'));
    }
  }

  /** Shows what happens until the goal seems reached, `enough` holds, or `limit` resolves. */
  private async watch(enough: () => boolean, limit: Promise<void>): Promise<void> {
    const { cluster, signal, sightings } = this.means;
    let unwatch = (): void => {};
    const done = new Promise<void>((resolve, reject) => {
      const check = (): void => (sightings.ending() || enough() ? resolve() : undefined);
      const listener: InstanceListener = {
        instance(instance) {
          sightings.sawInstance(instance);
          check();
        },
        run(run) {
          sightings.saw(run);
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
    const { sightings } = this.means;
    const instance = await cluster.get<Instance>(instanceRef(this.first.metadata));
    const runs = await listRuns(cluster, this.first.metadata);
    sightings.read(instance, runs);
    return sightings.ending() ?? sightings.endingIfDeleted(runs);
  }
}
