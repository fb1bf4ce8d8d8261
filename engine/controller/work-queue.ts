// The controller's queue. It limits how many Instances are worked on at once, and takes the most urgent first.

/** Something that the queue runs, such as the worker of one Instance. */
export interface Job {
  /** Never rejects. It should call `leave` once it only waits, so that its slot can go to the next job. */
  run(leave: () => void): Promise<void>;
}

/** The lowest number runs first. A user waits for a trigger or a change, but nobody waits for an inspection. */
export const Priority = { trigger: 0, change: 1, inspection: 2 } as const;
export type Priority = (typeof Priority)[keyof typeof Priority];

/** Runs jobs in a fixed number of slots. A job is queued at most once, and never runs twice at the same time. */
export class WorkQueue {
  private readonly lanes = [new Set<Job>(), new Set<Job>(), new Set<Job>()] as const;
  /** The running jobs, each with its priority if it was added again meanwhile. */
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

  /** Starts jobs in a later iteration of the event loop, so that many quick jobs cannot delay the Lease's renewal. */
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
