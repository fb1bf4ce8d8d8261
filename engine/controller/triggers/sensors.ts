// Keeps asking one trigger's condition: after each change of its watched objects, or at each interval of its probe.
import pLimit from 'p-limit';
import { shortHash } from '../../api/derived-name.ts';
import { isForbidden } from '../../kube/errors.ts';
import { Slots } from '../../kube/http/slots.ts';
import { foundIn, type Target } from '../../tasks/common/target.ts';
import { type Answer, askTrigger, judgeObjects, located, unknownAfter } from '../../triggers/ask.ts';
import type { RenderedTrigger } from '../../triggers/render.ts';
import { backOff } from '../../util/abort.ts';
import { LONGEST_TIMER } from '../../util/duration.ts';
import type { Tenant } from '../idle/tenant-watches.ts';
import type { TargetWatches, WatchedTarget } from './target-watches.ts';

/** What a sensor asks, as whom, and who hears the answers. */
export interface SensorOwner {
  readonly trigger: RenderedTrigger;
  readonly tenant: Tenant;
  answered(answer: Answer): void;
}

/** A source of answers to one trigger's condition. */
export interface Sensor {
  /** The values that the condition reads may have changed. */
  refresh(): void;
  /** Returns an answer that comes from no cache. */
  confirm(): Promise<Answer>;
  close(): void;
}

/** Judges a shared watch's copy of the objects. */
export class WatchSensor implements Sensor {
  private watched?: WatchedTarget;
  private retry?: NodeJS.Timeout;
  private pending?: NodeJS.Immediate;
  private isClosed = false;

  constructor(
    private readonly owner: SensorOwner,
    private target: Target,
    private readonly watches: TargetWatches,
  ) {
    void this.start(1);
  }

  /** Changes come in bursts, so the rest of this one may arrive first. */
  readonly refresh = (): void => {
    if (!this.isClosed) this.pending ??= setImmediate(() => this.judge());
  };

  confirm(): Promise<Answer> {
    return askTrigger(this.owner.trigger, this.owner.tenant.cluster);
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.retry);
    clearImmediate(this.pending);
    this.watched?.release();
  }

  private async start(attempt: number): Promise<void> {
    try {
      this.target = await located(this.target, this.owner.tenant.cluster);
      if (!this.isClosed) this.follow({ narrow: false });
    } catch (error) {
      if (this.isClosed) return;
      this.retry = setTimeout(() => void this.start(attempt + 1), backOff(attempt, 1000, 30_000)).unref();
      this.owner.answered(unknownAfter(error));
    }
  }

  private follow({ narrow }: { narrow: boolean }): void {
    this.watched?.release();
    this.watched = this.watches.follow(this.owner.tenant, this.target, this.refresh, narrow);
    this.refresh();
  }

  private judge(): void {
    const { owner, watched, target } = this;
    this.pending = undefined;
    try {
      const objects = watched?.read();
      if (objects) owner.answered(judgeObjects(owner.trigger, foundIn(target, objects)));
    } catch (error) {
      if (watched?.isWide && isForbidden(error)) this.follow({ narrow: true });
      else owner.answered(unknownAfter(error));
    }
  }
}

const PROBES_AT_ONCE = { inAll: 32, inANamespace: 8 };

/** Limits the probes that run at once. Probes that hang in one namespace leave room for the others. */
export class ProbeSlots {
  private readonly all = pLimit(PROBES_AT_ONCE.inAll);
  private readonly namespaces = new Slots(PROBES_AT_ONCE.inANamespace);

  run<T>(namespace: string, probe: () => Promise<T>): Promise<T> {
    return this.namespaces.run(namespace, () => this.all(probe));
  }
}

/** Each trigger has its own place in the interval, which spreads a fleet's probes and outlasts a change of leader. */
export function untilNextProbe(identity: string[], every: number, now: number): number {
  const offset = Number.parseInt(shortHash(identity), 16) % every;
  return every - ((now + every - offset) % every);
}

/** Runs a trigger's probe at its interval, one at a time. */
export class ProbeSensor implements Sensor {
  private timer?: NodeJS.Timeout;
  private running?: Promise<Answer>;
  private isClosed = false;

  constructor(
    private readonly owner: SensorOwner,
    private readonly every: number,
    private readonly slots: ProbeSlots,
  ) {
    this.schedule(0);
  }

  /** The next probe reads the new values. */
  refresh(): void {}

  confirm(): Promise<Answer> {
    return (this.running ??= this.probe());
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  /** A timer may fire a little early, so `leastPause` keeps one place in the interval from being used twice. */
  private schedule(leastPause: number): void {
    const { scope, declared } = this.owner.trigger;
    const identity = [scope.instance.namespace, scope.instance.name, declared.name];
    const delay = leastPause + untilNextProbe(identity, this.every, Date.now() + leastPause);
    this.timer = setTimeout(() => void this.confirm(), Math.min(delay, LONGEST_TIMER)).unref();
  }

  private async probe(): Promise<Answer> {
    const { owner } = this;
    clearTimeout(this.timer);
    const ask = async (): Promise<Answer> =>
      this.isClosed ? { is: 'false' } : askTrigger(owner.trigger, owner.tenant.cluster);
    const answer = await this.slots.run(owner.trigger.scope.instance.namespace, ask).catch(unknownAfter);
    if (this.isClosed) return answer;
    this.schedule(this.every / 4);
    // While the owner hears it, `confirm` still returns this answer, so a firing costs no second probe.
    owner.answered(answer);
    this.running = undefined;
    return answer;
  }
}
