import type { PlanRun, PlanRunStatus } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import { StoredStatus } from '../kube/stored-status.ts';

// Changes that come within this time share one write. A server that answers slowly is asked less often.
const COALESCE = { least: 150, most: 2000, perWriteTime: 20 };

export interface RecordEvents {
  specChanged(): void;
  beforeSave(): void;
  failed(error: unknown): void;
}

/**
 * A run's status, written behind. Progress is always stored before the next change to the cluster, so
 * that an executor which takes over never repeats a task whose successor has already acted.
 */
export class RunRecord {
  readonly store: StoredStatus<PlanRun, PlanRunStatus>;
  private timer?: NodeJS.Timeout;
  private progressSaved?: Promise<void>;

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

  /** Only a message has changed. */
  touched(): void {
    const { least, most, perWriteTime } = COALESCE;
    const delay = Math.min(Math.max(this.store.writeTime * perWriteTime, least), most);
    this.timer ??= setTimeout(() => this.saveSoon(), delay);
  }

  /** Begins a write, and leaves its failure to the `failed` event. */
  saveSoon(): void {
    this.save().catch(() => {});
  }

  progressed(): void {
    this.progressSaved = undefined;
    this.touched();
  }

  /** Resolves once all progress so far is stored. */
  durable(): Promise<void> {
    return this.progressSaved ?? this.save();
  }

  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.events.beforeSave();
    const saved = this.store.save().catch((error: unknown) => {
      this.events.failed(error);
      throw error;
    });
    this.progressSaved ??= saved;
    return saved;
  }
}
