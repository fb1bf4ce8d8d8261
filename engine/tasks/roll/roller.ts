// This module performs the moves of a Roll: it runs the commands, evicts pods and stores the marks.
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
import { DEFAULT_INTERVAL_MS, Repeater } from '../commands/pod-command.ts';
import { CommandRunner } from '../commands/runner.ts';
import { findOwnSet, missingSet } from '../common/own-stateful-set.ts';
import type { TaskContext } from '../task.ts';
import { marksOf, marksPatch, type Mark } from './marks.ts';
import { duePods, liveMarks, nextMove, type Move, type RollState } from './next-move.ts';

/** This is a Roll task's spec, with its templates rendered. */
export interface RollSpec {
  name: string;
  container?: string;
  before?: string[];
  after?: string[];
  last?: string[];
  all: boolean;
}

/** A budget's status lags behind its pods, so a refused eviction is tried this often before `before` runs again. */
const EVICTION_TRIES = 10;
const EVICTION_PAUSE_MS = 500;

/** A roller performs the moves that next-move.ts chooses. It keeps no state that a crash could lose. */
export class Roller {
  private readonly repeater: Repeater;
  private readonly commands: CommandRunner;

  constructor(
    private readonly spec: RollSpec,
    private readonly originals: string[],
    private readonly context: TaskContext,
  ) {
    this.repeater = new Repeater(context);
    this.commands = new CommandRunner(context, true);
  }

  /** Makes one move. When none is left, it returns the number of pods. */
  async advance(): Promise<number | undefined> {
    const { state, move } = await this.awaitMove();
    if (!state) throw missingSet(this.spec.name);
    const { set } = state;
    switch (move.kind) {
      case 'done':
        if (marksOf(set).length > 0) await this.store(set, []);
        return set.spec.replicas ?? 1;
      case 'wait':
        await pause(DEFAULT_INTERVAL_MS, [this.context.signal]);
        break;
      case 'choose':
        await this.choose(set, move.candidates);
        break;
      case 'evict':
        if (await this.passes('before', move.pod)) await this.evict(state, move.pod);
        break;
      case 'delete-broken':
        await this.deleteBroken(set, move.pod);
        break;
      case 'after':
        if (await this.passes('after', move.pod)) await this.unmark(move.pod);
        break;
    }
    return undefined;
  }

  private awaitMove(): Promise<{ state?: RollState; move: Move }> {
    return this.context.cluster.until(
      async (view) => {
        const state = await this.observe(view);
        const move: Move = state ? nextMove(state) : { kind: 'done' };
        if (!state || move.kind !== 'wait') return { state, move };
        const { reason, problem } = await this.describe(state, view);
        this.context.report(reason, problem);
        return move.timed ? { state, move } : undefined;
      },
      { confirm: true },
    );
  }

  private async observe(view: View): Promise<RollState | undefined> {
    const { context, originals } = this;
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

  /** Marks the first pod that does not ask to be last. After an exit code other than 0 or 1, the pod is asked again. */
  private async choose(set: StatefulSet, candidates: Pod[]): Promise<void> {
    const { last, container } = this.spec;
    let [chosen] = candidates;
    for (const pod of last && candidates.length > 1 ? candidates : []) {
      const result = await this.commands.run(pod, { container, command: last ?? [] });
      if (result.exitCode === 0) continue;
      if (result.exitCode !== 1) {
        const summary = `Pod ${pod.metadata.name}: last exited with ${result.exitCode}, not 0 (yes) or 1 (no)`;
        return this.repeater.again(summary, result);
      }
      chosen = pod;
      break;
    }
    if (chosen) await this.mark(set, chosen, this.context.run.executionId);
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
