// This module writes times and durations for people. It is pure.
import { formatDuration } from '../../../engine/util/duration.ts';

/** This is anything that begins and ends. */
export interface Timed {
  startedAt?: string;
  finishedAt?: string;
}

const UNITS = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'm'],
  [1000, 's'],
] as const;

/** Returns text such as `5m ago` or `in 3h`. */
export function relativeTime(time: string, now: number): string {
  const distance = Math.abs(Date.parse(time) - now);
  const [size, unit] = UNITS.find(([each]) => distance >= each) ?? [];
  if (!size || distance < 5000) return 'just now';
  const amount = `${Math.floor(distance / size)}${unit}`;
  return Date.parse(time) > now ? `in ${amount}` : `${amount} ago`;
}

/** A duration that still grows is in whole seconds, because it ticks while people read it. */
export function durationText({ startedAt, finishedAt }: Timed, now: number): string {
  if (!startedAt) return '';
  const start = Date.parse(startedAt);
  return formatDuration(
    finishedAt ? Date.parse(finishedAt) - start : Math.floor((now - start) / 1000) * 1000,
  );
}
