// Limits how many requests run at once, with a separate limit for each key.
import pLimit, { type LimitFunction } from 'p-limit';

/** Runs at most `size` pieces of work at once under each key, in order of arrival. */
export class Slots {
  private readonly lanes = new Map<string, { limit: LimitFunction; unfinished: number }>();

  constructor(private readonly size: number) {}

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const lane = this.lanes.get(key) ?? { limit: pLimit(this.size), unfinished: 0 };
    this.lanes.set(key, lane);
    lane.unfinished++;
    try {
      return await lane.limit(work);
    } finally {
      // Keys name users, and a controller meets ever new ones.
      if (--lane.unfinished === 0) this.lanes.delete(key);
    }
  }
}
