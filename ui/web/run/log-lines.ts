// This module collects the lines of each Job's log. It is pure.
import type { TopicEvents } from '../../api/streams.ts';

/** The page keeps this many lines of a Job, so that a long log cannot slow it down. */
export const MOST_LINES = 5000;

/** `dropped` counts the lines that are left out. */
export interface JobLog {
  source: string;
  lines: string[];
  dropped: number;
}

/** The logs of a run, by the UID of the Job. */
export type Logs = ReadonlyMap<string, JobLog>;

export function withLogEvent(logs: Logs | undefined, event: TopicEvents['logs']): Logs {
  const next = new Map(event.type === 'reset' ? [] : logs);
  if (event.type === 'source') next.set(event.job, { source: event.source, lines: [], dropped: 0 });
  if (event.type === 'lines') {
    const { source = '', lines = [], dropped = 0 } = next.get(event.job) ?? {};
    const all = lines.concat(event.lines);
    const excess = Math.max(0, all.length - MOST_LINES);
    next.set(event.job, {
      source,
      lines: all.slice(excess),
      dropped: dropped + excess + (event.dropped ?? 0),
    });
  }
  return next;
}
