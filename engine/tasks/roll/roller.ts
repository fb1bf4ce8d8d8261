// This module performs the moves of a Roll: it runs the commands, evicts pods and stores the marks.
import { shortHash } from '../../api/derived-name.ts';
import { refOf } from '../../api/kube-object.ts';
import type { Pod, StatefulSet } from '../../health/built-in-kinds.ts';
import { describeDeletion } from '../../health/deletion.ts';
import { isObserved, UNOBSERVED } from '../../health/status/generation.ts';
import { availabilityLag, troubleOfMembers } from '../../health/kinds/stateful-set.ts';
import { membersOf } from '../../health/kinds/stateful-set-pods.ts';
import { isReady } from '../../health/pods/pod-trouble.ts';
import { prefixed, type Trouble } from '../../health/trouble.ts';
import { because, podCount } from '../../health/verdict.ts';
import { ApiError, isConflict } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { podsOf, withCauses } from '../../objects/observing/gather-evidence.ts';
import { pause } from '../../util/abort.ts';
import { counted } from '../../util/counted.ts';
import { DEFAULT_INTERVAL_MS, Repeater } from '../commands/pod-command.ts';
import { CommandRunner } from '../commands/runner.ts';
import { findOwnSet, missingSet } from '../common/own-stateful-set.ts';
import type { TaskContext, TaskResult } from '../task.ts';
import { marksOf, marksPatch, type Mark } from './marks.ts';
import { duePods, liveMarks, nextMove, otherPods, type Move, type RollState } from './next-move.ts';
import { progressOf, storeProgress } from './progress.ts';
import { Questions } from './questions.ts';
import type { RollSpec } from './spec.ts';

/** A budget's status lags behind its pods, so a refused eviction is tried this often before `before` runs again. */
const EVICTION_TRIES = 10;
const EVICTION_PAUSE_MS = 500;

/** A roller performs the moves that next-move.ts chooses. It keeps no state that a crash could lose. */
export class Roller {
  private readonly repeater: Repeater;
  private readonly commands: CommandRunner;
  private readonly questions: Questions;

  constructor(
    private readonly spec: RollSpec,
    private readonly context: TaskContext,
  ) {
    this.repeater = new Repeater(context);
    this.commands = new CommandRunner(context, true);
    this.questions = new Questions(spec, context, this.commands, this.repeater);
  }

  /** Makes one move. It returns a result when none is left, or when a plan must run first. */
  async advance(): Promise<TaskResult | void> {
    const { state, move } = await this.awaitMove();
    if (!state) throw missingSet(this.spec.name);
    switch (move.kind) {
      case 'done':
        return this.finish(state);
      case 'wait':
        return pause(move.recheckIn ?? DEFAULT_INTERVAL_MS, [this.context.signal]);
      case 'choose':
        return this.choose(state, move.candidates);
      case 'evict':
        return this.replace(state, move.pod);
      case 'delete-broken':
        return this.deleteBroken(state.set, move.pod);
      case 'after':
        return this.prove(state.set, move.pod);
    }
  }

  private awaitMove(): Promise<{ state?: RollState; move: Move }> {
    return this.context.cluster.until(
      async (view) => {
        const state = await this.observe(view);
        const move: Move = state ? nextMove(state) : { kind: 'done' };
        if (!state || move.kind !== 'wait') return { state, move };
        const { reason, problem } = move.trouble ?? (await this.describe(state, view));
        this.context.report(reason, problem);
        return move.timed ? { state, move } : undefined;
      },
      { confirm: true },
    );
  }

  private async observe(view: View): Promise<RollState | undefined> {
    const { context } = this;
    const { originals = [] } = progressOf(context);
    const set = await findOwnSet(this.spec.name, view, context);
    if (!set) return undefined;
    const pods = await podsOf(set, view);
    return { set, pods, originals, execution: context.run.executionId, now: context.cluster.now() };
  }

  private async describe(state: RollState, view: View): Promise<Trouble> {
    const { set, pods } = state;
    const subject = `StatefulSet ${this.spec.name}`;
    if (set.metadata.deletionTimestamp) return { reason: because(subject, describeDeletion(set)) };
    if (!isObserved(set)) return { reason: because(subject, UNOBSERVED.reason) };
    const members = membersOf(set, pods);
    const cause = troubleOfMembers(set, members, await withCauses(set, pods, view));
    const due = duePods(state);
    const done = members.present.filter((pod) => isReady(pod) && !due.includes(pod)).length;
    const summary = `${subject}: ${podCount(done, members.replicas)} done`;
    return cause
      ? prefixed(`${summary}: `, cause)
      : { reason: because(summary, availabilityLag(set, members.replicas)) };
  }

  private async finish(state: RollState): Promise<TaskResult | void> {
    const { set } = state;
    if (!(await this.questions.needNoRestart(otherPods(state)))) return undefined;
    if (marksOf(set).length > 0) await this.store(set, []);
    const pods = counted(set.spec.replicas ?? 1, 'pod');
    return { message: `StatefulSet ${this.spec.name}: ${pods} ${this.spec.all ? 'replaced' : 'up to date'}` };
  }

  /** Marks the pod to replace next, or asks for `beforeLast`. After that plan, the pods are asked again. */
  private async choose(state: RollState, candidates: Pod[]): Promise<TaskResult | void> {
    const { context, spec } = this;
    if (!(await this.questions.needNoRestart(otherPods(state)))) return undefined;
    const choice = await this.questions.choose(candidates);
    if (!choice) return undefined;
    const stateChange = context.run.instance.state.lastChangeByOthers();
    // A failover may have undone the plan's work, so the plan runs again if another run has changed the state.
    const id = `beforeLast-${shortHash([choice.pod.metadata.uid ?? '', stateChange], 8)}`;
    if (choice.isLast && spec.beforeLast && !context.run.hasCalled(id))
      return { call: { id, ...spec.beforeLast } };
    if (stateChange !== (progressOf(context).stateChange ?? ''))
      await storeProgress(context, { stateChange });
    return this.mark(state.set, choice.pod, context.run.executionId);
  }

  private async replace(state: RollState, pod: Pod): Promise<void> {
    const { context } = this;
    // If a failover came between the choice and now, the pod may have become the one that goes last.
    const isStale =
      context.run.instance.state.lastChangeByOthers() !== (progressOf(context).stateChange ?? '');
    if (isStale && isReady(pod)) await this.unmark(pod);
    else if (await this.passes('before', pod)) await this.evict(state, pod);
  }

  /** The pod's mark stays until both its `after` command and the `afterEach` plan have passed. */
  private async prove(set: StatefulSet, pod: Pod): Promise<TaskResult | void> {
    const { context, spec } = this;
    const { name, uid = '' } = pod.metadata;
    const id = `afterEach-${shortHash([uid], 8)}`;
    if (!context.run.hasCalled(id)) {
      await context.run.instance.state.labelPods(context.cluster);
      if (!(await this.passes('after', pod))) return undefined;
      if (spec.afterEach) return { call: { id, ...spec.afterEach } };
    }
    const { replaced = [] } = progressOf(context);
    const isOwn = liveMarks(set).some(
      (mark) => mark.name === name && mark.execution === context.run.executionId,
    );
    if (spec.needsRestart && isOwn && !replaced.includes(name))
      await storeProgress(context, { replaced: [...replaced, name] });
    return this.unmark(pod);
  }

  private async passes(hook: 'before' | 'after', pod: Pod): Promise<boolean> {
    const command = this.spec[hook];
    if (!command) return true;
    const running = this.commands.run(pod, { container: this.spec.container, command });
    const result = await this.repeater.announceIfSlow(
      `Pod ${pod.metadata.name}: running its ${hook} command`,
      running,
    );
    if (result.exitCode === 0) return true;
    await this.repeater.again(`Pod ${pod.metadata.name}: ${hook} exited with ${result.exitCode}`, result);
    return false;
  }

  private async evict(observed: RollState, pod: Pod): Promise<void> {
    const { cluster } = this.context;
    for (let tries = 1; ; tries++) {
      // `before` and a refusal both take time, in which another pod may have gone down.
      const state = tries === 1 && !this.spec.before ? observed : await this.observe(cluster);
      const move = state && nextMove(state);
      if (move?.kind !== 'evict' || move.pod.metadata.uid !== pod.metadata.uid) return;
      try {
        return await cluster.evict(refOf(pod), pod.metadata.uid ?? '');
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 429)) throw error;
        if (tries === EVICTION_TRIES) {
          const cause = error.causes[0]?.message ?? error.serverMessage;
          return this.context.report(`Pod ${pod.metadata.name}: cannot be evicted yet: ${cause}`);
        }
      }
      await pause(EVICTION_PAUSE_MS, [this.context.signal]);
    }
  }

  // The pod is deleted, not evicted: a budget does not count an unready pod as healthy, but may still refuse to evict
  // it.
  private async deleteBroken(set: StatefulSet, pod: Pod): Promise<void> {
    await this.mark(set, pod);
    const { uid, resourceVersion } = pod.metadata;
    await this.context.cluster.delete(refOf(pod), { uid, resourceVersion });
    this.context.report(`Pod ${pod.metadata.name} is outdated and broken, so it is replaced first`);
  }

  private mark(set: StatefulSet, { metadata: { name, uid = '' } }: Pod, execution?: string): Promise<void> {
    return this.store(set, [
      ...liveMarks(set).filter((mark) => mark.name !== name),
      { name, uid, execution },
    ]);
  }

  /** Retries on a conflict, because a mark that stayed would make `after` run a second time. */
  private async unmark(pod: Pod): Promise<void> {
    for (;;) {
      const set = await findOwnSet(this.spec.name, this.context.cluster, this.context);
      if (!set) return;
      try {
        return await this.store(
          set,
          liveMarks(set).filter(({ name }) => name !== pod.metadata.name),
        );
      } catch (error) {
        if (!isConflict(error)) throw error;
      }
    }
  }

  private async store(set: StatefulSet, marks: Mark[]): Promise<void> {
    const { cluster, owner } = this.context;
    await cluster.patch(refOf(set), marksPatch(set, marks), { fieldManager: owner.fieldManager });
  }
}
