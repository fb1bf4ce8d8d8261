import type { Cluster } from '../kube/cluster.ts';
import type { PlanRun, PlanRunStatus } from '../values/kplan-objects.ts';
import { StoredStatus } from './stored-status.ts';

// Changes that come within this time share one write.
const COALESCE = 150;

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
    this.timer ??= setTimeout(() => void this.save().catch(() => {}), COALESCE);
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
