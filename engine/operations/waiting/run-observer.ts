// Collects what a command has seen of its Instance and runs, and passes the news to the user.
import { isInterrupted, needsSuccessor } from '../../api/interruption.ts';
import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { isOlder } from '../../api/kube-object.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { reasonToQueue } from '../../instance/next-work.ts';
import { belongsTo, hasStarted, isPreempting, newestFirst } from '../../instance/run-queue.ts';
import { stateOf } from '../../instance/state.ts';
import { removalsSince } from '../../reconcile/pruning/removal-log.ts';
import type { Ending, RunOptions } from '../outcome.ts';
import { shownRun } from '../shown-run.ts';
import type { Goal } from './goals.ts';
import { heldByOthers } from './obstacles.ts';

/** Says how a run ended that was only in the command's way. */
function describeEnd(run: PlanRun): string {
  const { metadata, spec, status } = run;
  if (!isInterrupted(run))
    return `run ${metadata.name} of trigger ${spec.trigger?.name} ended as ${status?.state}`;
  const again = needsSuccessor(run) ? 'starts again after the rollout' : 'does not start again by itself';
  return `run ${metadata.name} ended as ${status?.state}: ${status?.message}. Its plan ${again}`;
}

/** It accepts updates from the command's own executor, from watches and from reads, in any order. */
export class RunObserver {
  instance: Instance | undefined;
  private first?: Instance;
  private goal?: Goal;
  private readonly byName = new Map<string, PlanRun>();
  private readonly concerned = new Set<string>();
  private readonly noted = new Set<string>();
  private lastNote?: string;

  constructor(private readonly options: Pick<RunOptions, 'onRun' | 'onNote'>) {}

  setGoal(instance: Instance, goal: Goal): void {
    this.first = instance;
    this.goal = goal;
    this.concerned.clear();
    this.sawInstance(instance);
  }

  note(text: string): void {
    if (text !== this.lastNote) this.options.onNote?.(text);
    this.lastNote = text;
    this.noted.add(text);
  }

  sawInstance(instance: Instance | undefined): void {
    if (instance && isOlder(instance, this.instance)) return;
    this.instance = instance?.metadata.uid === this.first?.metadata.uid ? instance : undefined;
    this.noteRemovals();
    this.noteWaiting();
    this.noteQueue();
  }

  /** Takes a run that this process executes. That is always at least as new as the server's copy. */
  executed(run: PlanRun): void {
    if (run.spec.instance !== this.first?.metadata.name) return this.options.onRun?.(shownRun(run));
    // The command executes a preempting or an interrupted run only to get past it. That run is no part of its outcome.
    const isInTheWay = isPreempting(run) || isInterrupted(run);
    if (!isInTheWay || this.goal?.concerns(run, this.instance)) return this.keep(run);
    if (isFinished(run.status?.state)) this.note(describeEnd(run));
  }

  sawRun(run: PlanRun): void {
    const { name, resourceVersion } = run.metadata;
    const known = this.byName.get(name);
    if (!this.first || !belongsTo(this.first, run) || isOlder(run, known)) return;
    if (known?.metadata.resourceVersion === resourceVersion && this.concerned.has(name)) return;
    if (this.concerned.has(name) || this.goal?.concerns(run, this.instance)) this.keep(run);
    this.noteQueue();
  }

  /** Takes what the server has just answered. That counts even if its versions are lower, as after a restore of etcd. */
  read(instance: Instance | undefined, runs: PlanRun[]): void {
    this.instance = undefined;
    this.sawInstance(instance);
    for (const run of runs) {
      if (isOlder(run, this.byName.get(run.metadata.name))) this.byName.delete(run.metadata.name);
      this.sawRun(run);
    }
  }

  /** The runs that have concerned the command, oldest first. */
  runs(): PlanRun[] {
    return newestFirst([...this.byName.values()]).reverse();
  }

  ending(): Ending | undefined {
    return this.goal?.reached(this.instance, this.current());
  }

  /** Whether the runs that decided the ending have been seen to finish. */
  hasSeenAllRuns(): boolean {
    const failedRun = this.instance?.status?.failedRun;
    if (failedRun && !this.goal?.queue && !this.byName.has(failedRun)) return false;
    return this.runs().every(({ status }) => isFinished(status?.state));
  }

  /** `existing` are all runs that the server has. */
  endingIfDeleted(existing: PlanRun[]): Ending | undefined {
    const [run] = this.current();
    if (!this.goal?.queue || this.instance?.metadata.deletionTimestamp) return undefined;
    // A successor that exists has been seen by now.
    const name = run?.metadata.name ?? this.goal.successor;
    if (!name || isFinished(run?.status?.state)) return undefined;
    if (existing.some(({ metadata }) => metadata.uid === run?.metadata.uid)) return undefined;
    return { state: 'failed', message: `PlanRun ${name} was deleted` };
  }

  private current(): PlanRun[] {
    return this.runs().filter(({ metadata }) => this.concerned.has(metadata.name));
  }

  private keep(run: PlanRun): void {
    this.byName.set(run.metadata.name, run);
    this.concerned.add(run.metadata.name);
    this.options.onRun?.(shownRun(run));
    const { pause, message = '' } = run.status ?? {};
    const paused = `run ${run.metadata.name} is ${message}`;
    if (pause && !this.noted.has(paused)) this.note(paused);
  }

  /** The command lists what was deleted, whichever executor deleted it. */
  private noteRemovals(): void {
    const removals = removalsSince(this.first?.status, this.instance?.status);
    for (const line of removals) if (!this.noted.has(line)) this.note(line);
  }

  /** Shows what the executor waits for, or who else keeps a deleted Instance from going. */
  private noteWaiting(): void {
    const { instance } = this;
    const held = instance && stateOf(instance).is === 'Released' && heldByOthers(instance);
    if (held) return this.note(held);
    const { reason, message = '' } = conditionOf(instance?.status, 'Reconciling') ?? {};
    if (reason === 'Waiting' || reason === 'RemovalWaiting') this.note(message);
  }

  private noteQueue(): void {
    const { instance } = this;
    const { activeRun, preemption, owed = [] } = instance?.status ?? {};
    const isOurs = [activeRun, preemption?.pausedRun].some((name) => name && this.concerned.has(name));
    if (!instance || !activeRun || isOurs || instance.metadata.deletionTimestamp) return;
    // A rollout does not queue behind the run of an owed plan: that is its own, or one that it supersedes.
    const waits = this.goal?.queue ? this.current().some((run) => !hasStarted(run)) : owed.length === 0;
    if (waits) this.note(reasonToQueue(instance, undefined));
  }
}
