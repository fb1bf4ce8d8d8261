// Decides when a run's status is stored. That decides what an executor repeats if it resumes the run after a crash.
import type { PlanRun, PlanRunStatus } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { StoredStatus } from '../kube/stored-status.ts';

// Changes that come within this time share one write. A large status or a slow server is written less often.
const COALESCE = { least: 150, most: 2000, perWriteTime: 20 };

/** What a RunRecord needs from the run that it belongs to. */
export interface RecordEvents {
  specChanged(): void;
  beforeSave(): void;
  /** Stores what the tasks have noted in the Instance's status. */
  saveInstance(): Promise<void>;
  /** Stores the true values of what the status shows masked. */
  saveSecrets?(): Promise<void>;
  failed(error: unknown): void;
}

/** The content that a task applies to each object, by `keyOf`. */
export type Contents = ReadonlyMap<string, string>;

/**
 * A run's status, stored shortly after it changes.
 *
 * As a rule, all progress is stored before the next write to the cluster, so a resume never repeats a task whose
 * successor has acted. That would make a long plan write its whole status for each step, so there is one exception.
 * A task is *replayable* if it only applied passive objects (see objects/passive.ts) and did not wait. The next
 * such task may act before that is stored, unless it gives one of the same objects other content.
 * A resume then applies the same content again, which changes nothing.
 */
export class RunRecord {
  readonly store: StoredStatus<PlanRun, PlanRunStatus>;
  private timer?: NodeJS.Timeout;
  private lastSave = Promise.resolve();
  /** The write that holds all progress. Undefined until it has begun. */
  private progressSaved?: Promise<void>;
  /** The write that holds all progress but that of replayable tasks. Undefined until it has begun. */
  private essentialsSaved?: Promise<void>;
  /** The running tasks that are replayable so far, by their key. */
  private readonly replayable = new Map<string, Contents>();
  /** What the replayable tasks that have ended since the last write applied. A resume would apply it again. */
  private readonly unsaved = new Map<string, string>();
  /** The running tasks that began to act while earlier progress was not stored. */
  private readonly ahead = new Set<string>();
  /** Whether the Instance's status has fingerprints that must be stored before the run's progress. */
  private hasUnsavedFingerprints = false;
  private instanceSaved?: Promise<void>;
  private instanceWriteTime = 0;

  constructor(
    cluster: Cluster,
    run: PlanRun,
    readonly status: PlanRunStatus,
    private readonly events: RecordEvents,
  ) {
    this.store = new StoredStatus(cluster, run, status, {
      stillOurs: (latest) => latest.status?.executor === status.executor,
      onChange: () => events.specChanged(),
    });
  }

  /** Notes a change that a resume does not depend on, such as a message. */
  touched(): void {
    const { least, most, perWriteTime } = COALESCE;
    const delay = Math.min(
      Math.max((this.store.writeTime + this.instanceWriteTime) * perWriteTime, least),
      most,
    );
    this.timer ??= setTimeout(() => this.saveSoon(), delay);
  }

  /** Notes a change that must be stored before any further write to the cluster. */
  progressed(): void {
    this.progressSaved = this.essentialsSaved = undefined;
    this.touched();
  }

  taskStarted(key: string): void {
    this.replayable.set(key, new Map());
    this.progressSaved = undefined;
    this.touched();
  }

  /** Resolves once the task may be marked complete. A write under way could store that without its fingerprints. */
  async beforeTaskCompletes(key: string): Promise<void> {
    if (!this.ahead.has(key)) return;
    for (let awaited; awaited !== this.lastSave;) await (awaited = this.lastSave);
    this.hasUnsavedFingerprints = true;
  }

  /** `mayReplay` says that the task succeeded, and that its kind is replayable. */
  taskEnded(key: string, mayReplay: boolean): void {
    const contents = this.replayable.get(key);
    this.replayable.delete(key);
    this.ahead.delete(key);
    if (!mayReplay || !contents) return this.progressed();
    for (const [object, content] of contents) this.unsaved.set(object, content);
    this.progressSaved = undefined;
    this.touched();
  }

  /** A task that has waited is not replayable, and what came before it is stored now. */
  taskWaits(key: string): void {
    // The state machine first passes the task's message on to its step.
    if (this.replayable.delete(key)) setImmediate(() => this.unsaved.size > 0 && this.saveSoon());
  }

  /** Resolves once all progress so far is stored. No task that is running now is replayable afterwards. */
  durable(): Promise<void> {
    this.replayable.clear();
    return this.progressSaved ?? this.save();
  }

  /** Resolves once a task may begin to apply these passive objects. */
  async beforePassiveApply(key: string, contents: Contents): Promise<void> {
    if (this.replayable.has(key)) this.replayable.set(key, contents);
    const overwrites = [...contents].some(([object, next]) => (this.unsaved.get(object) ?? next) !== next);
    if (this.unsaved.size > 0) this.hasUnsavedFingerprints = true;
    // A write that is under way has emptied `unsaved`, so it has to arrive first.
    await (overwrites || !this.essentialsSaved ? this.save() : this.lastSave);
    if (!this.progressSaved) this.ahead.add(key);
  }

  /** Resolves once all progress is stored that a resume could not safely repeat. */
  essentialsDurable(): Promise<void> {
    return this.essentialsSaved ?? this.save();
  }

  /** Begins a write, and leaves its failure to the `failed` event. */
  saveSoon(): void {
    this.save().catch(() => {});
  }

  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.unsaved.clear();
    this.lastSave = this.write().catch((error: unknown) => {
      this.events.failed(error);
      throw error;
    });
    this.progressSaved ??= this.lastSave;
    this.essentialsSaved ??= this.lastSave;
    return this.lastSave;
  }

  private async write(): Promise<void> {
    // A resume does not repeat a task that is stored as complete, so its fingerprints have to be stored first.
    if (this.hasUnsavedFingerprints) this.instanceSaved = this.saveInstance();
    this.hasUnsavedFingerprints = false;
    await this.instanceSaved;
    // If this fails, the next task reports it, and does not begin until the values are stored.
    await this.events.saveSecrets?.().catch(() => {});
    this.events.beforeSave();
    await this.store.save();
  }

  private async saveInstance(): Promise<void> {
    const began = performance.now();
    // If this fails, the reconcile ends by itself, or the Instance is gone. The run still gets its last status.
    await this.events.saveInstance().catch(() => {});
    this.instanceWriteTime = performance.now() - began;
  }
}
