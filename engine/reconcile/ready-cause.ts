// This module decides when the cause of a rollout's wait is copied into the Instance's Ready condition.
import { isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { causeOf, isSerious, type RunCause } from '../api/explain/run-cause.ts';

/** A wait must last this many milliseconds before it costs a write. */
const LASTING = { serious: 2000, ordinary: 15_000 };

/** This is the Instance whose Ready condition shows the cause. */
export interface CauseTarget {
  /** Puts the cause into the status, in memory. */
  note(cause: string | undefined): void;
  save(): Promise<void>;
}

/** A run that goes well causes no write here: a cause is stored once it has lasted, and again only if it changes. */
export class ReadyCause {
  private stored?: RunCause;
  private latest?: RunCause;
  private hasEnded = false;
  private timer?: { id: NodeJS.Timeout; delay: number };

  constructor(private readonly target: CauseTarget) {}

  /** Call it after each change of the run. */
  seen(run: PlanRun): void {
    this.hasEnded = isFinished(run.status?.state);
    const [before, cause] = [this.latest, this.hasEnded ? undefined : causeOf(run)];
    this.latest = cause;
    if (this.hasEnded || cause?.message === this.stored?.message) return this.stopTimer();
    if (cause?.message !== before?.message) this.startTimer(cause);
  }

  /** Call it when something else has replaced the cause in Ready. */
  forget(): void {
    this.stopTimer();
    this.stored = this.latest = undefined;
  }

  private startTimer(cause: RunCause | undefined): void {
    // A serious cause must appear soon, and must also go soon once it is fixed.
    const isUrgent = isSerious(cause?.problem) || isSerious(this.stored?.problem);
    const delay = isUrgent ? LASTING.serious : LASTING.ordinary;
    // A stored cause is out of date from the first change on, so further changes do not postpone its replacement.
    if ((isUrgent || this.stored) && this.timer?.delay === delay) return;
    this.stopTimer();
    this.timer = { id: setTimeout(() => this.store(), delay), delay };
  }

  /** If the executor leaves the run unfinished, the write that releases the lock carries the latest cause. */
  close(): void {
    this.stopTimer();
    if (!this.hasEnded && this.latest) this.target.note(this.latest.message);
  }

  private store(): void {
    this.stopTimer();
    this.stored = this.latest;
    this.target.note(this.latest?.message);
    // A write that fails ends the reconcile, which reports it.
    this.target.save().catch(() => {});
  }

  private stopTimer(): void {
    clearTimeout(this.timer?.id);
    this.timer = undefined;
  }
}
