// Takes one Instance of a fleet through its change or plan, its check and, after a failure, its rollback.
import { needsSuccessor } from '../api/interruption.ts';
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { causeOf } from '../api/explain/run-cause.ts';
import { isTransient } from '../kube/errors.ts';
import { applyChange } from '../operations/changes/apply-change.ts';
import { type Change, prepareRollback } from '../operations/changes/change.ts';
import { findInstance } from '../operations/lookup.ts';
import type { Ending, Outcome } from '../operations/outcome.ts';
import { resumeRun } from '../operations/resume.ts';
import { triggerPlan } from '../operations/trigger.ts';
import type { WriteOptions } from '../operations/write-options.ts';
import { removalsSince } from '../reconcile/pruning/removal-log.ts';
import { runRef } from '../records/runs.ts';
import { InputError, messageOf } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import { type FleetWork, type Member, type MemberReader, reasonToSkip } from './members.ts';
import {
  asksForChange,
  hasPassedCheck,
  isInPlace,
  isSpecRolledOut,
  reasonNotReady,
  rollbackUndoesOnly,
  runsOnCurrentRollout,
} from './proof.ts';
import type { SharedWatch } from './shared-watch.ts';
import type { FleetItem, FleetRunOptions } from './types.ts';

/** What the work on all Instances of one fleet shares. */
export interface FleetContext {
  work: FleetWork;
  reader: MemberReader;
  /** Absent if the fleet is one named Instance. */
  watch?: SharedWatch;
  options: FleetRunOptions;
  /** False once the caller has interrupted the work, or too many Instances have failed. */
  mayBegin(): boolean;
  /** Called as soon as an Instance is known not to pass, which is before its rollback. */
  onFailure(): void;
}

/** Says why an Instance did not pass. */
type Failure = Pick<FleetItem, 'message' | 'run'> & {
  state: 'failed' | 'unfinished';
  /** Why a rollback would be wrong, if it would. */
  noRollback?: string;
};

/** An approval's own message is the package's question, which does not say that someone must answer it. */
function describeCause(run: PlanRun): string | undefined {
  const message = causeOf(run)?.message;
  return run.status?.state === 'AWAITING_APPROVAL' ? `it waits for approval: ${message}` : message;
}

function failureOf({ state, message, runs, failedRun }: Outcome): Failure | undefined {
  if (state === 'complete') return undefined;
  const last = runs.at(-1);
  const cause = last && describeCause(last);
  return {
    state: state === 'failed' ? 'failed' : 'unfinished',
    message: state === 'failed' ? (cause ?? message) : (message ?? cause),
    run: failedRun ?? last?.metadata.name,
    noRollback: last?.status?.stop?.reason === 'Superseded' ? 'a newer rollout has replaced it' : undefined,
  };
}

function failureFrom(error: unknown, signal: AbortSignal | undefined): Failure {
  if (signal?.aborted) return { state: 'unfinished' };
  return { state: isTransient(error) ? 'unfinished' : 'failed', message: messageOf(error) };
}

/** The work on one Instance. It reports through the member's item, and never rejects. */
export class MemberWork {
  private readonly options: WriteOptions;
  /** Whether this call has changed the spec or run a plan of the rollout. */
  private hasRolledOut = false;

  constructor(
    private member: Member,
    private readonly context: FleetContext,
  ) {
    const { options } = context;
    const { namespace, instance } = member.item;
    this.options = {
      ...options,
      clusterDomain: context.work.clusterDomain,
      beforeWrite: () => options.signal?.throwIfAborted(),
      onNote: (note) => options.onNote?.(context.watch ? `${namespace}/${instance}: ${note}` : note),
      onRun: (run) => {
        if (run.spec.instance === instance && !isFinished(run.status?.state))
          this.report({ message: describeCause(run) });
        options.onRun?.(run);
      },
    };
  }

  async run(): Promise<void> {
    const { work, options } = this.context;
    const failure = await this.attempt().catch((error: unknown) => ({
      ...failureFrom(error, options.signal),
      noRollback: 'the request itself failed',
    }));
    const { state: reached } = this.member.item;
    if (reached === 'skipped' || (reached === 'notBegun' && !this.context.mayBegin())) return;
    if (!failure) return this.report({ state: 'passed', step: undefined, message: undefined });
    this.context.onFailure();
    const { state, message, run } = failure;
    const { step } = this.member.item;
    const rollsBack = state === 'failed' && work.action === 'update' && work.rollbackOnFailure;
    const rollback = rollsBack
      ? await this.rollBack(failure, [...(work.reset ?? []), ...(work.regenerate ?? [])])
      : undefined;
    this.report({ state, step, message, run, rollback });
  }

  /** The Instance as it was last read. */
  get instance(): Instance {
    return this.member.instance;
  }

  private report(changes: Partial<FleetItem>): void {
    const item = Object.assign(this.member.item, changes);
    this.context.options.onItem?.(item);
  }

  private async attempt(): Promise<Failure | undefined> {
    const { work } = this.context;
    const skipped = await this.refresh();
    if (skipped) {
      this.report({ state: 'skipped', message: skipped });
      return undefined;
    }
    if (!this.context.mayBegin()) return undefined;
    this.report({ state: 'running', step: work.action === 'update' ? 'rollout' : 'plan' });
    const { change } = this.member;
    const failure =
      work.action === 'trigger' ? await this.trigger(work.plan) : change && (await this.rollOut(change));
    return failure ?? (work.check === undefined ? undefined : this.check(work.check));
  }

  /** Its wave may begin long after the fleet was prepared. Returns why the Instance is now skipped, if it is. */
  private async refresh(): Promise<string | undefined> {
    const { work, watch, reader } = this.context;
    const { instance, cluster } = this.member;
    if (!watch || watch.latest(instance)?.metadata.resourceVersion === instance.metadata.resourceVersion)
      return undefined;
    const live = await watch.readSelected(cluster.with({ signal: this.options.signal }), instance);
    if (!live) return 'it has been deleted, or the selector no longer matches it';
    this.member = { ...this.member, instance: live };
    const skipped = reasonToSkip(live, work);
    if (!skipped && work.action === 'update') this.member = await reader.withChange(this.member, work);
    return skipped;
  }

  private async live(): Promise<Instance> {
    const { cluster, instance } = this.member;
    const live = await findInstance(cluster, instance.metadata.name);
    if (!live || live.metadata.uid !== instance.metadata.uid)
      throw new InputError('the Instance was deleted');
    return live;
  }

  private async rollOut(change: Change): Promise<Failure | undefined> {
    const { instance: before, checks } = this.member;
    // With no controller, the check of an interrupted command would hold the rollout up for ever.
    const leftover = checks.find(({ metadata }) => metadata.name === before.status?.activeRun);
    if (leftover && !isInPlace(change)) {
      const earlier = await this.finish(leftover);
      if (earlier.state === 'unfinished') return failureOf(earlier);
    }
    const { instance, outcome } = await this.apply(change);
    this.member = { ...this.member, instance };
    this.hasRolledOut = outcome.runs.length > 0 || instance.status?.revision !== before.status?.revision;
    const failure = failureOf(outcome);
    if (failure?.state === 'unfinished') return failure;
    if (!asksForChange(instance, change)) {
      const message = 'someone else changed the Instance during its rollout';
      return { state: 'failed', message, noRollback: 'that would undo their change' };
    }
    const noRollback = 'its rollout had completed before this command';
    // With the change in place, only a repair of drifted objects can have run.
    if (failure) return isInPlace(change) ? { ...failure, noRollback } : failure;
    if (this.hasRolledOut) return undefined;
    const cause = reasonNotReady(instance, this.context.work.check);
    return cause ? { state: 'failed', message: `it is not Ready: ${cause}`, noRollback } : undefined;
  }

  private async apply(change: Change): Promise<{ instance: Instance; outcome: Outcome }> {
    const { watch, options } = this.context;
    const { cluster, instance: before } = this.member;
    const stoppable = cluster.with({ signal: options.signal });
    const { failedRun } = before.status ?? {};
    let remaining = change;
    if (watch && !options.local && (await watch.isServed(stoppable, change.instance))) {
      const { instance, ending } = await watch.apply(stoppable, change, (run) => this.options.onRun?.(run));
      // The command names everything that a rollout deletes.
      for (const line of removalsSince(before.status, instance.status)) this.options.onNote?.(line);
      if (ending && (!failedRun || ending.failedRun !== failedRun))
        return { instance, outcome: { ...ending, runs: await this.failedRunOf(ending) } };
      if (instance.metadata.generation !== before.metadata.generation)
        remaining = { ...change, before: instance, instance, secrets: {} };
    }
    const first = await applyChange(cluster, { ...remaining, notes: [] }, this.options);
    // The same spec had failed before this command. Running the command again asks for another try.
    const outcome = failedRun && first.failedRun === failedRun ? await this.tryAgain(first) : first;
    return { instance: outcome.state === 'unfinished' ? before : await this.live(), outcome };
  }

  /** The failed run may have been deleted. Then `resumeRun` finds its plan in the status. */
  private tryAgain({ earlierRun }: Outcome): Promise<Outcome> {
    const { cluster, item } = this.member;
    this.options.signal?.throwIfAborted();
    return resumeRun(cluster, { instance: item.instance, run: earlierRun?.metadata.name }, this.options);
  }

  /** The shared watch sees no runs, and a failed one has the cause. */
  private async failedRunOf({ failedRun }: Ending): Promise<PlanRun[]> {
    const { cluster } = this.member;
    const run = failedRun && (await cluster.get<PlanRun>(runRef(cluster.namespace, failedRun)));
    if (run) this.options.onRun?.(run);
    return run ? [run] : [];
  }

  private async trigger(plan: string): Promise<Failure | undefined> {
    const { values, earlier } = this.member;
    const outcome = await (earlier ? this.finish(earlier) : this.runPlan(plan, values));
    this.member = { ...this.member, earlier: outcome.runs.at(-1) };
    return failureOf(outcome);
  }

  private async runPlan(plan: string, args?: JsonObject): Promise<Outcome> {
    const { watch, options } = this.context;
    const { cluster, instance, item } = this.member;
    const request = { instance: item.instance, plan, args };
    const stoppable = cluster.with({ signal: options.signal });
    // The run of an owed plan is followed by the rest of its rollout, and only `triggerPlan` waits for that.
    if (!watch || options.local || !isSpecRolledOut(instance) || !(await watch.isServed(stoppable, instance)))
      return triggerPlan(cluster, request, this.options);
    const outcome = await triggerPlan(cluster, request, { ...this.options, wait: false });
    const [run] = outcome.runs;
    if (outcome.state !== 'started' || !run) return outcome;
    return this.finish(await watch.followRun(stoppable, instance, run, (each) => this.options.onRun?.(each)));
  }

  /** Waits for a run that exists already, or for its successor, and never starts another in its place. */
  private async finish(known: PlanRun): Promise<Outcome> {
    const { cluster, item } = this.member;
    const run = isFinished(known.status?.state) ? known : await cluster.get<PlanRun>(refOf(known));
    if (!run) return { state: 'failed', message: `run ${known.metadata.name} was deleted`, runs: [] };
    if (isFinished(run.status?.state) && !needsSuccessor(run))
      return { state: run.status?.state === 'COMPLETE' ? 'complete' : 'failed', runs: [run] };
    return resumeRun(cluster, { instance: item.instance, run: run.metadata.name }, this.options);
  }

  private async check(plan: string): Promise<Failure | undefined> {
    const { instance, earlier } = this.member;
    const { signal } = this.options;
    this.report({ step: 'check', message: undefined });
    const checks: PlanRun[] = [];
    for (const known of this.member.checks) {
      signal?.throwIfAborted();
      const outcome = await this.finish(known);
      if (outcome.state === 'unfinished') return failureOf(outcome);
      checks.push(...outcome.runs);
    }
    if (!this.hasRolledOut && hasPassedCheck(instance, checks, plan, earlier)) return undefined;
    const failure = failureOf(await this.runPlan(plan));
    const hadPassed =
      !this.hasRolledOut &&
      runsOnCurrentRollout(instance, checks, plan).some(({ status }) => status?.state === 'COMPLETE');
    return failure && hadPassed
      ? { ...failure, noRollback: 'this rollout had passed the check before' }
      : failure;
  }

  private async rollBack({ noRollback }: Failure, cleared: string[]): Promise<FleetItem['rollback']> {
    const { cluster, item, change, values } = this.member;
    const { signal } = this.options;
    if (noRollback || !change) return { state: 'notBegun', message: noRollback };
    try {
      signal?.throwIfAborted();
      const live = await this.live();
      if (!asksForChange(live, change))
        return { state: 'notBegun', message: 'someone else has changed the Instance since' };
      if (!rollbackUndoesOnly(live, change, [...Object.keys(values), ...cleared]))
        return { state: 'notBegun', message: 'that would undo an earlier change, and not this one' };
      this.report({ step: 'rollback', message: undefined });
      const back = await prepareRollback(cluster, item.instance, this.options);
      const failure = failureOf(await applyChange(cluster, back, this.options));
      return failure ? { state: failure.state, message: failure.message } : { state: 'complete' };
    } catch (error) {
      if (signal?.aborted) return { state: 'notBegun', message: 'the command was interrupted' };
      const { state, message } = failureFrom(error, signal);
      return { state: error instanceof InputError ? 'notBegun' : state, message };
    }
  }
}
