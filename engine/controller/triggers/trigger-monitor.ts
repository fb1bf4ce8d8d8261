// Follows one trigger of one Instance: it counts how long the condition has held, and fires when that is due.
import type { Firing, Instance, PlanRun } from '../../api/kplan-objects.ts';
import { type Answer, unknownAfter } from '../../triggers/ask.ts';
import {
  isOver,
  nextInARow,
  notBefore,
  recordOf,
  REPAIRED_AFTER,
  type TriggerRecord,
  unrecordedFiring,
} from '../../triggers/pacing.ts';
import type { RenderedTrigger } from '../../triggers/render.ts';
import { backOff, pause } from '../../util/abort.ts';
import { LONGEST_TIMER } from '../../util/duration.ts';
import type { Tenant } from '../idle/tenant-watches.ts';
import type { Sensor, SensorOwner } from './sensors.ts';

/** What a monitor needs from the triggers of its Instance. */
export interface MonitorDeps {
  /** The API server's time. */
  now(): number;
  openSensor(owner: SensorOwner): Sensor;
  /** Whether the Instance on the server still has the values and the state that the trigger was rendered with. */
  isCurrent(): Promise<boolean>;
  createRun(trigger: RenderedTrigger, firing: Firing & { number: number }): Promise<void>;
  recordChanged(): void;
}

/** A trigger that can be asked, and the account that asks. */
export interface Armed {
  trigger: RenderedTrigger;
  tenant: Tenant;
}

/** Trouble is reported only if it lasts this long, so that a pod's restart or a short outage costs no writes. */
const REPORT_AFTER = { problem: 2000, outage: 10_000 };
const RETRY = { first: 1000, most: 10_000 };
/** The server is asked this long before a firing is due, so that the firing need not wait for its answer. */
const CONFIRM_AHEAD = 25;

/** Whether two messages differ in more than their numbers, which often are times. */
function saysMore(a: string, b: string | undefined): boolean {
  return a.replaceAll(/\d+/g, '0') !== b?.replaceAll(/\d+/g, '0');
}

/** A timer may end a fraction of a millisecond early. */
async function waitUntil(time: number): Promise<void> {
  while (performance.now() < time) await pause(time - performance.now(), []);
}

function identityOf({ trigger, tenant }: Armed): string {
  return `${tenant.user}\n${trigger.digest}`;
}

/** The monitor lasts as long as the package has a trigger of its name, whatever that trigger looks at. */
export class TriggerMonitor {
  private armed?: Armed;
  private sensor?: Sensor;
  /** The latest answer, and since when the answers have been of that kind, by `performance.now()`. */
  private seen?: { answer: Answer; since: number };
  /** The firing whose run is pending or active. */
  private open?: PlanRun;
  private timer?: NodeJS.Timeout;
  private isFiring = false;
  /** Set after a firing that did not succeed. */
  private retry?: { count: number; at: number };
  private wasRepaired = false;
  /** It is not meant to be active now, as while the Instance is suspended. */
  private isPaused = false;

  constructor(
    public record: TriggerRecord,
    private readonly deps: MonitorDeps,
  ) {}

  /** `for` goes on counting if the trigger still looks at the same thing. */
  arm(armed: Armed): void {
    if (!this.armed || identityOf(this.armed) !== identityOf(armed)) this.stop();
    this.armed = armed;
    this.isPaused = false;
    this.retry = undefined;
    this.sensor?.refresh();
  }

  /** Stops asking. With an error, the trigger says that it cannot see. */
  disarm(error?: unknown): void {
    if (this.armed || error === undefined) this.stop();
    this.armed = undefined;
    this.isPaused = error === undefined;
    if (error === undefined) this.report(undefined);
    else this.answered(unknownAfter(error));
  }

  /** Follows the trigger's own runs. It asks nothing while one is pending or active, and starts afresh after it. */
  sync(instance: Instance, runs: PlanRun[]): void {
    const firing = unrecordedFiring(instance, runs, this.record);
    const ended = firing ? isOver(instance, firing) && firing : this.open;
    this.open = ended ? undefined : firing;
    if (this.armed && (ended || this.open)) this.stop();
    if (ended) {
      const { problem, off } = this.armed ? { problem: undefined, off: undefined } : this.record;
      this.record = { ...recordOf(ended, this.armed?.trigger.cooldown ?? 0, this.deps.now()), problem, off };
      this.wasRepaired = false;
      this.deps.recordChanged();
    }
    // Nothing else could end its back-off, and so the Instance's condition.
    if (this.isPaused) this.repaired();
    if (this.armed && !this.open) this.sensor ??= this.openSensor(this.armed);
  }

  stop(): void {
    clearTimeout(this.timer);
    this.sensor?.close();
    this.sensor = undefined;
    this.seen = undefined;
  }

  private openSensor(first: Armed): Sensor {
    const current = (): Armed => this.armed ?? first;
    return this.deps.openSensor({
      get trigger() {
        return current().trigger;
      },
      get tenant() {
        return current().tenant;
      },
      answered: (answer) => this.answered(answer),
    });
  }

  private answered(answer: Answer): void {
    if (this.seen?.answer.is === answer.is) this.seen.answer = answer;
    else this.seen = { answer, since: performance.now() };
    this.review();
  }

  /** Does what the latest answer calls for, or sets a timer for when it will. */
  private review(): void {
    clearTimeout(this.timer);
    if (!this.seen) return;
    const { answer, since } = this.seen;
    const lasting = (time: number): number => since + time - performance.now();
    if (answer.is === 'unknown') {
      const time = answer.outage ? REPORT_AFTER.outage : REPORT_AFTER.problem;
      return this.after(lasting(time), () => this.report(answer.problem));
    }
    if (answer.is === 'false') {
      this.retry = undefined;
      this.report(undefined);
      if (this.record.inARow && !this.wasRepaired) this.after(lasting(REPAIRED_AFTER), () => this.repaired());
      return;
    }
    if (!this.armed || this.isFiring) return;
    // After a firing that failed, the problem stays until the next one succeeds.
    if (!this.retry) this.report(undefined);
    const { holdFor, cooldown } = this.armed.trigger;
    const waits = [lasting(holdFor), notBefore(this.record, cooldown) - this.deps.now()];
    const due = Math.max(performance.now() + Math.max(...waits), this.retry?.at ?? 0);
    this.after(due - CONFIRM_AHEAD - performance.now(), () => void this.fire(due));
  }

  private after(delay: number, action: () => void): void {
    if (delay <= 0) action();
    else this.timer = setTimeout(() => this.review(), Math.min(Math.ceil(delay), LONGEST_TIMER)).unref();
  }

  /** A watch may lag behind, so the server must confirm the objects and the Instance's state. */
  private async fire(due: number): Promise<void> {
    const { armed, sensor, seen, deps } = this;
    if (!armed || !sensor) return;
    this.isFiring = true;
    try {
      const [answer, isCurrent] = await Promise.all([sensor.confirm(), deps.isCurrent()]);
      await waitUntil(due);
      if (this.seen !== seen || this.armed !== armed) return;
      if (answer.is === 'unknown' && !answer.outage) this.report(answer.problem);
      // The watch's next event tells when it holds again.
      if (answer.is === 'false') this.seen = { answer: seen?.answer ?? answer, since: performance.now() };
      if (answer.is !== 'true' || !isCurrent) return this.retryLater();
      await deps.createRun(armed.trigger, this.nextFiring(armed.trigger, answer.saw));
      this.retry = undefined;
    } catch (error) {
      const answer = unknownAfter(error);
      this.retryLater();
      if (this.sensor && !answer.outage) this.report(`its run cannot be created: ${answer.problem}`);
    } finally {
      this.isFiring = false;
      this.review();
    }
  }

  private retryLater(): void {
    const count = (this.retry?.count ?? 0) + 1;
    this.retry = { count, at: performance.now() + backOff(count, RETRY.first, RETRY.most) };
  }

  private nextFiring(trigger: RenderedTrigger, saw: string): Firing & { number: number } {
    const { declared, source, holdFor, cooldown, digest } = trigger;
    const reaction = holdFor + ('probe' in source ? source.probe.every : 0);
    return {
      name: declared.name,
      saw,
      preempt: declared.preempt || undefined,
      digest,
      number: (this.record.firings ?? 0) + 1,
      inARow: this.wasRepaired ? 1 : nextInARow(this.record, { cooldown, reaction }, this.deps.now()),
    };
  }

  /** Only the end of a back-off is worth a write. */
  private repaired(): void {
    this.wasRepaired = true;
    if (!this.record.backsOffUntil) return;
    this.record = { ...this.record, inARow: 0, backsOffUntil: undefined };
    this.deps.recordChanged();
  }

  private report(problem: string | undefined): void {
    if (problem === undefined ? !this.record.problem : !saysMore(problem, this.record.problem)) return;
    this.record = { ...this.record, problem };
    this.deps.recordChanged();
  }
}
