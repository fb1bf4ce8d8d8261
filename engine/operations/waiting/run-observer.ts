import { type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { isOlder } from '../../api/kube-object.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { reasonToQueue } from '../../instance/next-work.ts';
import { belongsTo, hasStarted, newestFirst } from '../../instance/run-queue.ts';
import { removalsSince } from '../../reconcile/pruning/removal-log.ts';
import type { Ending } from '../outcome.ts';
import type { Goal } from './goals.ts';

export interface Audience {
  onRun?(run: PlanRun): void;
  onNote?(note: string): void;
}

/** What a command has seen of its Instance and runs, from its own executor, watches and reads, in any order. */
export class RunObserver {
  instance: Instance | undefined;
  private first?: Instance;
  private goal?: Goal;
  private readonly runs = new Map<string, PlanRun>();
  private readonly concerned = new Set<string>();
  private readonly noted = new Set<string>();
  private lastNote?: string;

  constructor(private readonly audience: Audience) {}

  aimAt(instance: Instance, goal: Goal): void {
    this.first = instance;
    this.goal = goal;
    this.concerned.clear();
    this.sawInstance(instance);
  }

  note(text: string): void {
    if (text !== this.lastNote) this.audience.onNote?.(text);
    this.lastNote = text;
    this.noted.add(text);
  }

  sawInstance(instance: Instance | undefined): void {
    if (instance && isOlder(instance, this.instance)) return;
    this.instance = instance?.metadata.uid === this.first?.metadata.uid ? instance : undefined;
    this.noteRemovals();
    const { reason = '', message = '' } = conditionOf(this.instance?.status, 'Ready') ?? {};
    if (reason === 'Waiting' || (reason === 'Deleting' && message.includes(':'))) this.note(message);
    this.noteQueue();
  }

  /** A run that this process executes: it is always ahead of the server's copy. */
  executed(run: PlanRun): void {
    if (run.spec.instance === this.first?.metadata.name) this.keep(run);
    else this.audience.onRun?.(run);
  }

  saw(run: PlanRun): void {
    const { name, resourceVersion } = run.metadata;
    const known = this.runs.get(name);
    if (!this.first || !belongsTo(this.first, run) || isOlder(run, known)) return;
    if (known?.metadata.resourceVersion === resourceVersion && this.concerned.has(name)) return;
    if (this.concerned.has(name) || this.goal?.concerns(run, this.instance)) this.keep(run);
    this.noteQueue();
  }

  /** What the server has just answered counts even with lower versions, as after a restore of etcd. */
  read(instance: Instance | undefined, runs: PlanRun[]): void {
    this.instance = undefined;
    this.sawInstance(instance);
    for (const run of runs) {
      if (isOlder(run, this.runs.get(run.metadata.name))) this.runs.delete(run.metadata.name);
      this.saw(run);
    }
  }

  /** Oldest first. */
  all(): PlanRun[] {
    return newestFirst([...this.runs.values()]).reverse();
  }

  ending(): Ending | undefined {
    return this.goal?.reached(this.instance, this.current());
  }

  /** Whether the runs that decided the ending have been seen to finish. */
  isComplete(): boolean {
    const failedRun = this.instance?.status?.failedRun;
    if (failedRun && !this.goal?.queue && !this.runs.has(failedRun)) return false;
    return this.all().every(({ status }) => isFinished(status?.state));
  }

  /** `existing` are all runs that the server has. */
  endingIfDeleted(existing: PlanRun[]): Ending | undefined {
    const [run] = this.current();
    if (
      !run ||
      !this.goal?.queue ||
      this.instance?.metadata.deletionTimestamp ||
      isFinished(run.status?.state)
    )
      return undefined;
    if (existing.some(({ metadata }) => metadata.uid === run.metadata.uid)) return undefined;
    return { state: 'failed', message: `PlanRun ${run.metadata.name} was deleted` };
  }

  private current(): PlanRun[] {
    return this.all().filter(({ metadata }) => this.concerned.has(metadata.name));
  }

  private keep(run: PlanRun): void {
    this.runs.set(run.metadata.name, run);
    this.concerned.add(run.metadata.name);
    this.audience.onRun?.(run);
  }

  /** Whoever executes the run, the command names what was deleted. */
  private noteRemovals(): void {
    const removals = removalsSince(this.first?.status, this.instance?.status);
    for (const line of removals) if (!this.noted.has(line)) this.note(line);
  }

  private noteQueue(): void {
    const { instance } = this;
    const { activeRun, owed = [] } = instance?.status ?? {};
    if (!instance || !activeRun || this.concerned.has(activeRun) || instance.metadata.deletionTimestamp)
      return;
    // A rollout does not queue behind the run of an owed plan: that is its own, or one that it supersedes.
    const waits = this.goal?.queue ? this.current().some((run) => !hasStarted(run)) : owed.length === 0;
    if (waits) this.note(reasonToQueue(instance, undefined));
  }
}
