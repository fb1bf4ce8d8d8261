/** Lets a bounded number of pieces of work run at once under each key, in order of arrival. */
export class Slots {
  private readonly lanes = new Map<string, { running: number; waiting: Set<() => void> }>();

  constructor(private readonly size: number) {}

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const lane = this.lanes.get(key) ?? { running: 0, waiting: new Set() };
    this.lanes.set(key, lane);
    if (lane.running < this.size) lane.running++;
    else await new Promise<void>((resolve) => lane.waiting.add(resolve));
    try {
      return await work();
    } finally {
      const [next] = lane.waiting;
      if (next) {
        lane.waiting.delete(next);
        next();
      } else if (--lane.running === 0) this.lanes.delete(key);
    }
  }
}
