// Parses a schedule's cron expression and time zone.
import { CronExpressionParser, type CronExpression } from 'cron-parser';
import type { Schedule } from '../../api/kplan-objects.ts';
import { InputError, messageOf } from '../../util/errors.ts';

/**
 * Calls `use` with a function that gives the schedule's times from a moment on. `hashSeed` gives each `H` its value.
 * Throws InputError if the cron or the time zone is invalid.
 */
export function withTimes<T>(
  { plan, cron, timeZone = 'UTC' }: Schedule,
  hashSeed: string,
  use: (from: (time: number) => CronExpression) => T,
): T {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    throw new InputError(`the schedule of ${plan}: "${timeZone}" is not a time zone such as Europe/Paris`);
  }
  const text = cron.trim().replace('@midnight', '@daily');
  try {
    // The parser also takes seconds, and fills in missing fields. The Instance's schema allows neither.
    if (!/^(@[a-z]+|\S+(\s+\S+){4})$/.test(text))
      throw new Error('write five fields (minute, hour, day, month, weekday), or a macro such as @daily');
    return use((time) => CronExpressionParser.parse(text, { currentDate: time, tz: timeZone, hashSeed }));
  } catch (error) {
    throw new InputError(`the schedule of ${plan}: "${cron}" is not a usable cron time: ${messageOf(error)}`);
  }
}

const LONGEST_CRON = 200;

/** Throws InputError unless the schedule will ever be due. */
export function assertUsableTimes(schedule: Schedule): void {
  if (schedule.cron.length > LONGEST_CRON)
    throw new InputError(
      `the schedule of ${schedule.plan}: its cron has more than ${LONGEST_CRON} characters`,
    );
  withTimes(schedule, '', (from) => from(0).next());
}
