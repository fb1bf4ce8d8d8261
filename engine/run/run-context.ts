// Holds the state of one run in progress. The driver, the tasks and the final check all work on it.
import {
  type FinalCheckStatus,
  isFinished,
  type PlanRun,
  type PlanRunStatus,
  type Problem,
  type Stop,
  type TaskStatus,
} from '../api/kplan-objects.ts';
import { Limits } from '../api/limits.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { ExecutorLease } from '../kube/lease.ts';
import type { Owner } from '../objects/owner.ts';
import { planOf } from '../package/offline-scope.ts';
import { tasksOfPlan } from '../package/outline.ts';
import type { Package, Plan, Task } from '../package/package.ts';
import { endRun } from '../plan/conclude.ts';
import { stopRequested } from '../plan/events.ts';
import {
  calledPlanAt,
  type Frame,
  itemOf,
  planStatusAt,
  visibleOutputs,
  visibleStates,
} from '../plan/frame.ts';
import { type ActiveTask, timestamp } from '../plan/pass.ts';
import type { InstanceServices } from '../tasks/run-services.ts';
import type { Scope } from '../template/scope.ts';
import { abortable } from '../util/abort.ts';
import { calledScope } from './call-arguments.ts';
import { RunPause } from './pause/run-pause.ts';
import { noteProblem } from './problems.ts';
import { safeMessage } from './redact.ts';
import { RunInventory } from './run-inventory.ts';
import { RunRecord } from './run-record.ts';
import type { RunSecrets } from './run-secrets.ts';
import { dropBulk, shrinkToFit } from './size/status-size.ts';

const MOST_WARNINGS = 20;

type Given = 'records' | 'cluster' | 'package' | 'owner' | 'scope' | 'secrets' | 'instance';

/** One run, as the executor that holds its Instance's lock sees it. */
export class RunContext {
  /** Acts as the executor, and writes the PlanRun. It still works after `signal` aborts, for one last write. */
  readonly records: Cluster;
  /** Acts as the Instance's account. Each write first waits until the run's progress is stored. */
  readonly cluster: Cluster;
  /** As `cluster`, for passive objects: a write does not wait for the progress of replayable tasks. */
  readonly passiveCluster: Cluster;
  readonly package: Package;
  readonly plan: Plan;
  readonly owner: Owner;
  /** The values that were frozen when the run began. `scopeAt` adds the outputs and the forEach item. */
  readonly scope: Scope;
  readonly secrets: RunSecrets;
  readonly instance: InstanceServices;
  readonly record: RunRecord;
  readonly inventory: RunInventory;

  private readonly leaving = new AbortController();
  private readonly forcing = new AbortController();
  /** Aborts when this executor stops executing the run, whether or not the run has finished. */
  readonly signal = this.leaving.signal;
  /** Aborts when the run is cancelled by force. */
  readonly forced = this.forcing.signal;
  readonly pause = new RunPause(this.signal, () => this.wake());
  private readonly approvals = new Map<string, () => void>();
  private wakeDriver = (): void => {};

  /** `status` is edited in place from now on, and `record` stores it. */
  constructor(
    run: PlanRun,
    readonly status: PlanRunStatus,
    lease: ExecutorLease,
    given: Pick<RunContext, Given>,
  ) {
    this.records = given.records;
    this.package = given.package;
    this.plan = planOf(given.package, run.spec.plan);
    this.owner = given.owner;
    this.scope = given.scope;
    this.secrets = given.secrets;
    this.instance = given.instance;
    status.executor = lease.name;
    this.record = new RunRecord(given.records, run, status, {
      specChanged: () => this.applySpec(),
      saveSecrets: () => this.secrets.stored(),
      beforeSave: () => this.enforceSizeLimit(),
      saveInstance: () => given.instance.inventory.add([], { prunable: false }),
      failed: (error) => this.leave(error),
    });
    this.inventory = new RunInventory(given.instance.inventory, status.inputs?.lifecycle === true);
    const writingAfter = (stored: () => Promise<void>): Cluster =>
      given.cluster.with({
        signal: this.signal,
        beforeWrite: async () => {
          await stored();
          lease.assertHeld();
        },
      });
    this.cluster = writingAfter(() => this.record.durable());
    this.passiveCluster = writingAfter(() => this.record.essentialsDurable());
  }

  /** The PlanRun, with the status as it is in memory. */
  get object(): PlanRun {
    return this.record.store.object;
  }

  taskOf({ status, frame }: ActiveTask): Task {
    const { plan } = calledPlanAt(this.status, frame) ?? this.object.spec;
    const task = tasksOfPlan(this.package.operator, plan).find(({ name }) => name === status.name);
    if (!task) throw new Error(`the package has no task ${status.name}`);
    return task;
  }

  /** The scope of the plan that a place belongs to, with that plan's name and arguments. */
  planScopeAt(frame: Frame, status = this.status): Scope {
    const called = calledPlanAt(status, frame);
    return called ? calledScope(this, called, this.scope) : this.scope;
  }

  /** The scope at one place in the plan. Its outputs and item are the true values, which the status may mask. */
  scopeAt(frame: Frame, status = this.status): Scope {
    const scope = this.planScopeAt(frame, status);
    const states = Object.entries(visibleStates(status, frame));
    const item = itemOf(frame);
    return this.secrets.revealScope({
      ...scope,
      run: frame.inFinally
        ? { ...scope.run, failed: planStatusAt(status, frame).stop !== undefined }
        : scope.run,
      steps: Object.fromEntries(states.map(([name, state]) => [name, { state }])),
      outputs: visibleOutputs(status, frame),
      ...(item === undefined ? {} : { item }),
    });
  }

  /** Masks secret values and shortens the text, so that the status may hold it. */
  safeMessage(text: string): string {
    return safeMessage(text, this.secrets.redact);
  }

  /** Sets what a task or the final check is waiting for. */
  report(node: TaskStatus | FinalCheckStatus, text: string, problem?: Problem): void {
    const message = this.safeMessage(text);
    if (node.message === message) return;
    node.message = message;
    noteProblem(node, problem, this);
    node.since = timestamp(this.cluster.now());
    this.wake();
  }

  warn(text: string): void {
    const warning = this.safeMessage(text);
    const { warnings = [] } = this.status;
    if (warnings.length < MOST_WARNINGS && !warnings.includes(warning))
      this.status.warnings = [...warnings, warning];
  }

  /** Tells the driver that the status has changed, so that it asks the state machine again. */
  wake(): void {
    this.wakeDriver();
  }

  /** Resolves at the next `wake`. Only the driver calls this. */
  whenWoken(): Promise<void> {
    return new Promise((resolve) => (this.wakeDriver = resolve));
  }

  whenApproved(approval: string, signal: AbortSignal): Promise<void> {
    const approved = new Promise<void>((resolve) => this.approvals.set(approval, resolve));
    this.applySpec();
    return abortable(approved, [signal]);
  }

  /** Takes the PlanRun as a watch saw it, or undefined if it was deleted. */
  seen(run: PlanRun | undefined): void {
    this.record.store.seen(run);
  }

  /** Acts on what the PlanRun asks for: a cancel, its own deletion, or approvals. */
  applySpec(): void {
    const { cancel, approved = [] } = this.object.spec;
    if (this.record.store.gone) this.stop({ reason: 'Cancelled', message: 'the PlanRun was deleted' });
    const how = { force: cancel !== 'graceful', includesFinally: cancel === 'abandon' };
    if (cancel) this.stop({ reason: 'Cancelled', message: 'cancelled', ...how });
    for (const approval of approved) this.approvals.get(approval)?.();
  }

  /** Ends the run in order: its tasks stop and clean up, and then its finally steps run. */
  stop(stop: Stop): void {
    if (isFinished(this.status.state)) return;
    if (stop.force) this.forcing.abort(new Error('the run was cancelled by force'));
    if (!stopRequested(this.status, stop)) return;
    this.record.progressed();
    this.wake();
  }

  /** Ends the run at once, with no cleanup and no finally steps. This is for a run whose Instance is gone. */
  abandon(message: string): void {
    if (!isFinished(this.status.state)) endRun(this.status, 'CANCELLED', this.cluster.now(), message);
    this.wake();
  }

  /** Stops executing the run here. Its status stays as it is, so that any executor can resume it. */
  leave(reason: unknown): void {
    this.leaving.abort(reason);
  }

  private enforceSizeLimit(): void {
    if (shrinkToFit(this.status)) return;
    const message = `the run's status would pass ${Limits.runStatusBytes / 1024} KiB; it has too many objects, Jobs, outputs or parameter values`;
    this.stop({ reason: 'Failed', message });
    dropBulk(this.status);
  }
}
