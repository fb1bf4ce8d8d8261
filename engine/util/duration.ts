// Parses and formats durations such as `1h30m`.

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/gy;

/** The longest delay of a timer, in milliseconds. A timer that is set for longer fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** Parses text such as `90s` or `1h30m` into whole milliseconds. Returns undefined if it is not a duration. */
export function parseDuration(text: string): number | undefined {
  let total = 0;
  let length = 0;
  for (const [part, amount, unit] of text.matchAll(PART)) {
    total += Number(amount) * (UNITS[unit ?? ''] ?? 0);
    length += part.length;
  }
  return length > 0 && length === text.length ? Math.round(total) : undefined;
}

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 59_950) return `${Number((Math.max(milliseconds, 0) / 1000).toFixed(1))}s`;
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 3600) return inTwoUnits(seconds, 60, 'm', 's');
  const minutes = Math.floor(seconds / 60);
  return minutes < 1440
    ? inTwoUnits(minutes, 60, 'h', 'm')
    : inTwoUnits(Math.floor(minutes / 60), 24, 'd', 'h');
}

function inTwoUnits(amount: number, base: number, large: string, small: string): string {
  const rest = amount % base;
  return `${Math.floor(amount / base)}${large}${rest ? `${rest}${small}` : ''}`;
}
