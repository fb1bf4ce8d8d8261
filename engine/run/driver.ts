import {
  type FinalCheckStatus,
  isFinished,
  type PlanRun,
  type PlanRunStatus,
  type Stop,
} from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import type { Plan } from '../package/package.ts';
import { advance, type Next } from '../plan/advance.ts';
import { endRun } from '../plan/conclude.ts';
import { checkEnded, stopRequested } from '../plan/events.ts';
import { TOP_FRAME } from '../plan/frame.ts';
import type { ActiveTask } from '../plan/pass.ts';
import { scopeForMessage } from '../tasks/task.ts';
import { abortable, onAbort } from '../util/abort.ts';
import { LONGEST_TIMER } from '../util/duration.ts';
import { evaluatorOf } from './evaluator.ts';
import { failureText, TaskExecution } from './execute-task.ts';
import { runFinalCheck } from './final-check.ts';
import { safeMessage } from './redact.ts';
import { type RunHost, trueScopeAt } from './run-host.ts';
import { RunRecord } from './run-record.ts';
import { dropBulk, shrinkToFit } from './status-size.ts';
import type { RunEnvironment } from './task-context.ts';

const LAST_WRITE = 3000;

/** Drives one run: asks the state machine what should be going on, makes it so, and records the outcome. */
export class RunDriver {
  private readonly record: RunRecord;
  private readonly environment: RunEnvironment;
  private readonly leaving = new AbortController();
  private readonly forcing = new AbortController();
  private readonly executions = new Map<string, TaskExecution>();
  private readonly approvals = new Map<string, () => void>();
  private check?: { status: FinalCheckStatus; control: AbortController };
  private resume = (): void => {};

  constructor(
    run: PlanRun,
    private readonly status: PlanRunStatus,
    private readonly plan: Plan,
    private readonly host: RunHost,
  ) {
    status.executor = host.executor;
    this.record = new RunRecord(host.records, run, status, {
      specChanged: () => this.obeySpec(),
      beforeSave: () => this.keepSmall(),
      failed: (error) => this.leaving.abort(error),
    });
    this.environment = {
      host,
      record: this.record,
      cluster: host.cluster.with({
        signal: this.leaving.signal,
        beforeWrite: async () => {
          await this.record.durable();
          host.assertClaim();
        },
      }),
      signal: this.leaving.signal,
      forced: this.forcing.signal,
      wake: () => this.resume(),
      whenApproved: (approval, signal) => this.whenApproved(approval, signal),
    };
  }

  /** Takes in what a watch saw of the PlanRun; undefined if it was deleted. */
  seen(run: PlanRun | undefined): void {
    this.record.store.seen(run);
  }

  stop(stop: Stop): void {
    if (isFinished(this.status.state)) return;
    if (stop.force) this.forcing.abort(new Error('the run was cancelled by force'));
    if (!stopRequested(this.status, stop)) return;
    this.record.progressed();
    this.resume();
  }

  /** Ends the run where it stands, for when there is nothing left to wind down or clean up with. */
  abandon(message: string): void {
    if (!isFinished(this.status.state)) endRun(this.status, 'CANCELLED', this.host.cluster.now(), message);
    this.resume();
  }

  /** Resolves with the finished run once that is stored. */
  async drive(): Promise<PlanRun> {
    const { host, record, leaving } = this;
    const stopListening = onAbort([host.signal], (reason) => leaving.abort(reason));
    try {
      host.signal.throwIfAborted();
      this.obeySpec();
      while (!isFinished(this.status.state)) await this.turn();
      await abortable(record.save(), [leaving.signal]);
      host.onChange(record.store.object);
      return record.store.object;
    } catch (error) {
      this.release(error);
      await abortable(record.save(), [AbortSignal.timeout(LAST_WRITE)]).catch(() => {});
      throw error;
    } finally {
      stopListening();
      this.release(new Error('the run has ended'));
    }
  }

  private release(reason: unknown): void {
    this.leaving.abort(reason);
    this.check?.control.abort(reason);
    for (const execution of this.executions.values()) execution.interrupt();
  }

  private async turn(): Promise<void> {
    const { host, status, record } = this;
    const woken = new Promise<void>((resolve) => (this.resume = resolve));
    const next = advance(this.plan, status, host.cluster.now(), evaluatorOf(host, status));
    if (status.state === 'COMPLETE') this.renderMessage();
    if (isFinished(status.state)) return;
    record.touched();
    for (const task of next.tasks) this.attend(task);
    this.attendCheck(next);
    host.onChange(record.store.object);
    const delay = next.wakeAt === undefined ? LONGEST_TIMER : next.wakeAt - host.cluster.now();
    const timer = setTimeout(this.resume, Math.min(Math.max(delay, 1), LONGEST_TIMER));
    try {
      await abortable(woken, [this.leaving.signal]);
    } finally {
      clearTimeout(timer);
    }
  }

  private attend(active: ActiveTask): void {
    const running = this.executions.get(active.key);
    if (running && !active.status.stopping) return;
    this.record.progressed();
    if (running) return running.interrupt();
    const task = this.host.package.operator.tasks.find(({ name }) => name === active.status.name);
    if (!task) throw new Error(`the package has no task ${active.status.name}`);
    const execution = new TaskExecution(task, active, this.environment);
    this.executions.set(active.key, execution);
    const ended = (): void => {
      this.executions.delete(active.key);
      this.record.progressed();
      // Every other kind looks before it acts, so only this one would do its work again after a crash.
      if (task.kind === 'Exec') this.record.saveSoon();
      this.resume();
    };
    execution.run().then(ended, (error: unknown) => this.leaving.abort(error));
  }

  private attendCheck({ finalCheck }: Next): void {
    if (this.check?.status === finalCheck) return;
    this.check?.control.abort(new Error('the final check was stopped'));
    this.check = finalCheck && { status: finalCheck, control: new AbortController() };
    if (!this.check) return;
    const { signal } = this.check.control;
    const ended = (failure?: string): void => {
      if (signal.aborted || this.leaving.signal.aborted) return;
      checkEnded(this.status, failure, this.host.cluster.now());
      this.resume();
    };
    runFinalCheck(this.check.status, signal, this.environment).then(
      () => ended(),
      (error: unknown) => ended(safeMessage(failureText(error), this.host.redact)),
    );
  }

  private renderMessage(): void {
    const { host, status, plan } = this;
    if (plan.message === undefined) return;
    const now = host.cluster.now();
    try {
      const text = host.package.templates.renderText(
        plan.message,
        scopeForMessage(trueScopeAt(host, status, TOP_FRAME)),
      );
      endRun(status, 'COMPLETE', now, host.redact(text).trimEnd().slice(0, 4096));
    } catch (error) {
      endRun(status, 'FAILED', now, safeMessage(`the plan's message: ${failureText(error)}`, host.redact));
    }
  }

  private obeySpec(): void {
    const { gone, object } = this.record.store;
    const { cancel, approved = [] } = object.spec;
    if (gone) this.stop({ reason: 'Cancelled', message: 'the PlanRun was deleted' });
    const how = { force: cancel !== 'graceful', includesFinally: cancel === 'abandon' };
    if (cancel) this.stop({ reason: 'Cancelled', message: 'cancelled', ...how });
    for (const approval of approved) this.approvals.get(approval)?.();
  }

  private whenApproved(approval: string, signal: AbortSignal): Promise<void> {
    const approved = new Promise<void>((resolve) => this.approvals.set(approval, resolve));
    this.obeySpec();
    return abortable(approved, [signal]);
  }

  private keepSmall(): void {
    if (shrinkToFit(this.status)) return;
    const message = `the run's status would pass ${Limits.runStatusBytes / 1024} KiB; it has too many objects, Jobs, outputs or parameter values`;
    this.stop({ reason: 'Failed', message });
    dropBulk(this.status);
  }
}
