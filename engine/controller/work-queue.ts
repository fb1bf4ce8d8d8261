export interface Job {
  /** Never rejects. It should call `leave` once it only waits, so that its worker can take the next job. */
  run(leave: () => void): Promise<void>;
}

/** The most pressing first: a user waits for a trigger or a change, and nobody for an inspection. */
export const Priority = { trigger: 0, change: 1, inspection: 2 } as const;
export type Priority = (typeof Priority)[keyof typeof Priority];

/** Runs jobs on a bounded number of workers. A job is queued at most once, and never runs beside itself. */
export class WorkQueue {
  private readonly lanes = [new Set<Job>(), new Set<Job>(), new Set<Job>()] as const;
  /** With the priority at which each was added again meanwhile. */
  private readonly running = new Map<Job, Priority | undefined>();
  private working = 0;
  private scheduled = false;

  constructor(private readonly workers: number) {}

  get counts(): { queued: number; working: number; waiting: number } {
    const queued = this.lanes.reduce((sum, lane) => sum + lane.size, 0);
    return { queued, working: this.working, waiting: this.running.size - this.working };
  }

  add(job: Job, priority: Priority): void {
    if (this.running.has(job)) {
      this.running.set(job, Math.min(priority, this.running.get(job) ?? priority) as Priority);
      return;
    }
    if (this.lanes.some((lane, index) => index <= priority && lane.has(job))) return;
    for (const lane of this.lanes) lane.delete(job);
    this.lanes[priority].add(job);
    this.schedule();
  }

  /** On a later turn of the event loop, so that a long queue of quick jobs cannot starve the Lease's renewal. */
  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      for (const lane of this.lanes) {
        for (const job of lane) {
          if (this.working >= this.workers) return;
          lane.delete(job);
          void this.start(job);
        }
      }
    });
  }

  private async start(job: Job): Promise<void> {
    let left = false;
    const leave = (): void => {
      if (left) return;
      left = true;
      this.working--;
      this.schedule();
    };
    this.working++;
    this.running.set(job, undefined);
    try {
      await job.run(leave);
    } finally {
      leave();
      const again = this.running.get(job);
      this.running.delete(job);
      if (again !== undefined) this.add(job, again);
    }
  }
}
