// This module has the limits and defaults of a trigger's durations, in milliseconds.
import { Limits } from '../../api/limits.ts';
import { formatDuration, parseDuration } from '../../util/duration.ts';

/** The values that a duration may have, and its default. */
export interface TimeRange {
  least?: number;
  most?: number;
  usual?: number;
}

export const PROBE_TIMES = {
  every: { least: 1000, usual: 60_000 },
  timeout: { least: 1000, most: 60_000, usual: 10_000 },
} satisfies Record<string, TimeRange>;

/** Returns the rule that the text breaks, such as `must be at least 1s`. */
export function timeProblem(text: string, range: TimeRange = {}): string | undefined {
  const { least = 0, most = Limits.timeoutDays * 86_400_000 } = range;
  const milliseconds = parseDuration(text);
  if (milliseconds === undefined) return 'must be a duration such as 5s';
  if (milliseconds < least) return `must be at least ${formatDuration(least)}`;
  return milliseconds > most ? `must be at most ${formatDuration(most)}` : undefined;
}
