// One command's dealings with an Instance: it executes the runs itself, or follows a controller that does.
import { abortable, pause } from '../kube/abort.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden, isTransient, LeaseLostError } from '../kube/errors.ts';
import { ExecutorLease } from '../kube/lease.ts';
import { NotYetError, retrying } from '../objects/retry.ts';
import type { Package } from '../package/package.ts';
import { messageOf } from '../values/errors.ts';
import type { Instance, PlanRun } from '../values/kplan-objects.ts';
import type { KubeObject } from '../values/kube-object.ts';
import { Annotation } from '../values/labels.ts';
import { controllerFor, controllersOf } from './controller-presence.ts';
import { type Executor, instanceRef } from './executor.ts';
import type { Ending, Goal } from './goals.ts';
import { localChildRunner, localExecutor, whenFree } from './local-executor.ts';
import { DEFAULT_CLUSTER_DOMAIN } from './platform.ts';
import { listRuns } from './runs.ts';
import { accountNameOf, ensureAccount } from './service-account.ts';
import { Sightings } from './sightings.ts';
import { watchOneInstance } from './watch-instance.ts';
import { type Turn, workOn } from './work-on.ts';

export interface RunOptions {
  /** Execute here, even if a controller serves the namespace. */
  local?: boolean;
  /** False: return once the run exists. Default: true. */
  wait?: boolean;
  /** Stops waiting. A run that is executed here is left as it is, to be resumed. */
  signal?: AbortSignal;
  /** Default: cluster.local. */
  clusterDomain?: string;
  /** After each change of a run, also of a child Instance's. The object may be edited afterwards. */
  onRun?(run: PlanRun): void;
  onNote?(note: string): void;
}

export interface Outcome extends Ending {
  /** The runs that it concerned, oldest first. The last one decided it. */
  runs: PlanRun[];
}

// How long something that no executor attends to is waited for. Its own CLI may be just about to claim it.
const UNATTENDED = 10_000;
const LOOK_AGAIN = 3000;

export class Operation {
  /** By the OperatorVersion's name. */
  readonly packages = new Map<string, Package>();
  private readonly sightings: Sightings;
  private readonly signal: AbortSignal;
  private controllers?: Promise<KubeObject[]>;
  private executing?: Promise<Executor>;
  private local = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly namespace: string,
    private readonly options: RunOptions,
  ) {
    this.sightings = new Sightings(options);
    this.signal = options.signal ?? new AbortController().signal;
  }

  /** Runs `action`, and gives up the Lease afterwards. */
  async within<T>(action: (operation: this) => Promise<T>): Promise<T> {
    try {
      return await action(this);
    } finally {
      await (await this.executing?.catch(() => undefined))?.lease.release();
    }
  }

  note(text: string): void {
    this.sightings.note(text);
  }

  /** Decides who executes, and readies that. Returns the annotations that keep a controller from taking the work. */
  async begin(instance: Instance): Promise<Record<string, string> | undefined> {
    await this.chooseExecutor(instance);
    if (!this.local || this.options.wait === false) return undefined;
    const { lease } = await this.executor();
    return this.options.local ? { [Annotation.executor]: lease.name } : undefined;
  }

  private async chooseExecutor(instance: Instance): Promise<void> {
    this.controllers ??= this.options.local
      ? Promise.resolve([])
      : controllersOf(this.cluster, this.namespace);
    this.local = !controllerFor(await this.controllers, instance.metadata);
    const account = accountNameOf(instance);
    if (this.local || !(await ensureAccount(this.cluster, this.namespace, account))) return;
    this.note(
      `created ServiceAccount ${account}, with the admin role in namespace ${this.namespace}, for the controller to act as`,
    );
  }

  private executor(): Promise<Executor> {
    const { cluster, namespace, packages, sightings } = this;
    this.executing ??= ExecutorLease.acquire(cluster, { namespace }).then((lease) =>
      localExecutor(cluster, lease, {
        clusterDomain: this.options.clusterDomain ?? DEFAULT_CLUSTER_DOMAIN,
        packages,
        onRun: (run) => sightings.executed(run),
        onNote: (_instance, note) => sightings.note(note),
      }),
    );
    return this.executing;
  }

  /** `recheck` reads the spec again though it is the same. `run` is one that the command has just created. */
  async pursue(
    instance: Instance,
    goal: Goal,
    extra: { recheck?: boolean; run?: PlanRun } = {},
  ): Promise<Outcome> {
    const { sightings } = this;
    sightings.aimAt(instance, goal);
    if (extra.run) sightings.saw(extra.run);
    try {
      const ending =
        this.options.wait === false
          ? await this.start(instance, goal)
          : await this.follow(instance, goal, extra.recheck);
      return { ...ending, runs: sightings.all() };
    } catch (error) {
      if (!this.signal.aborted && !(error instanceof LeaseLostError)) throw error;
      const cluster = this.cluster.with({ signal: AbortSignal.timeout(LOOK_AGAIN) });
      const ending = await this.look(cluster, instance).catch(() => undefined);
      const message = error instanceof LeaseLostError ? error.message : undefined;
      return { ...(ending ?? { state: 'unfinished', message }), runs: sightings.all() };
    }
  }

  /** Sees to it that there is a run to show. */
  private async start(instance: Instance, goal: Goal): Promise<Ending> {
    const { sightings } = this;
    if (this.local && !goal.queue) await this.takeTurn(instance, goal, { prepareOnly: true });
    else if (!goal.queue)
      await this.watch(instance, () => sightings.all().length > 0, pause(UNATTENDED, [this.signal]));
    const ending = sightings.ending();
    if (ending) return ending;
    const hint = `no controller serves this namespace, so nothing runs until: ${resumeCommand(instance)}`;
    return { state: 'started', message: this.local ? hint : undefined };
  }

  private async follow(first: Instance, goal: Goal, recheck = false): Promise<Ending> {
    const cluster = this.cluster.with({ signal: this.signal });
    const patiently = <T>(action: () => Promise<T>): Promise<T> =>
      retrying(action, {
        signals: [this.signal],
        when: isTransient,
        report: (message) => this.note(message),
      });
    let attendedAt = Date.now();
    for (let round = 0; ; round += 1) {
      const instance = this.sightings.instance ?? first;
      const turn = this.local ? await patiently(() => this.takeTurn(instance, goal, { recheck })) : undefined;
      const ending =
        turn && turn.state !== 'busy' && !turn.instance?.status?.failedRun && this.sightings.ending();
      if (ending) return ending;
      if (turn?.state !== 'busy') recheck = false;
      if (!turn || turn.state === 'busy' || round === 0) attendedAt = Date.now();
      const obstacle = turn && obstacleIn(turn);
      if (obstacle && Date.now() - attendedAt > UNATTENDED) return { state: 'unfinished', message: obstacle };
      if (turn?.state === 'blocked' && obstacle) this.note(obstacle);
      await this.waitAfter(instance, turn);
      const seen = await patiently(() => this.look(cluster, instance));
      if (seen) return seen;
      if (!this.local && !this.sightings.instance?.status?.claim)
        await patiently(() => this.reconsider(instance));
    }
  }

  private async reconsider(instance: Instance): Promise<void> {
    this.controllers = undefined;
    await this.chooseExecutor(instance);
  }

  private async takeTurn(
    instance: Instance,
    goal: Goal,
    extra: { recheck?: boolean; prepareOnly?: boolean },
  ): Promise<Turn> {
    const { sightings, signal } = this;
    const executor = await this.executor();
    const turn = await workOn(executor, instance, {
      ...extra,
      signal,
      queue: goal.queue,
      mayRun: (run) => goal.mayRun(run, sightings.all()),
      runChild: localChildRunner(executor),
    });
    sightings.sawInstance(turn.instance);
    if (turn.state === 'blocked' && !(turn.error instanceof NotYetError) && !isTransient(turn.error))
      throw turn.error;
    return turn;
  }

  private async waitAfter(instance: Instance, turn: Turn | undefined): Promise<void> {
    const over = new AbortController();
    const cluster = this.cluster.with({ signal: this.signal }).with({ signal: over.signal });
    const version = turn?.instance?.metadata.resourceVersion;
    const changed = (): boolean =>
      turn !== undefined &&
      turn.state !== 'busy' &&
      this.sightings.instance?.metadata.resourceVersion !== version;
    const limit =
      turn?.state === 'busy'
        ? whenFree(cluster, instance.metadata, turn.claim)
        : pause(LOOK_AGAIN, cluster.signals);
    try {
      await this.watch(
        instance,
        changed,
        limit.catch(() => pause(LOOK_AGAIN, cluster.signals)),
      );
    } finally {
      over.abort(new Error('no longer needed'));
    }
  }

  /** Shows what happens until the goal seems reached, `enough` holds, or `limit` resolves. */
  private async watch(instance: Instance, enough: () => boolean, limit: Promise<void>): Promise<void> {
    const { sightings } = this;
    let unwatch = (): void => {};
    const done = new Promise<void>((resolve, reject) => {
      const check = (): void => void ((sightings.ending() || enough()) && resolve());
      const listener = {
        instance: (seen: Instance | undefined) => (sightings.sawInstance(seen), check()),
        run: (run: PlanRun) => (sightings.saw(run), check()),
      };
      unwatch = watchOneInstance(
        this.cluster,
        instance.metadata,
        listener,
        (error) => isForbidden(error) && reject(error),
      );
      check();
    });
    try {
      await abortable(Promise.race([done, limit]), [this.signal]);
    } finally {
      unwatch();
    }
  }

  /** The server's own word on the goal. */
  private async look(cluster: Cluster, { metadata }: Instance): Promise<Ending | undefined> {
    const { sightings } = this;
    sightings.sawInstance(await cluster.get<Instance>(instanceRef(metadata)));
    const runs = await listRuns(cluster, metadata);
    for (const run of runs) sightings.saw(run);
    return sightings.ending() ?? sightings.endingIfDeleted(runs);
  }
}

export function resumeCommand({ metadata }: Instance): string {
  return `kplan plan resume --instance ${metadata.name} -n ${metadata.namespace}`;
}

function obstacleIn(turn: Turn): string | undefined {
  if (turn.state === 'blocked') return messageOf(turn.error);
  if (turn.state === 'declined')
    return `queued behind run ${turn.run}, which nothing executes: resume or cancel that run first`;
  return turn.state === 'idle'
    ? (turn.instance?.status?.specError ?? 'nothing more can be done from here')
    : undefined;
}
