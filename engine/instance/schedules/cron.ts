import { CronExpressionParser, type CronExpression } from 'cron-parser';
import type { Schedule } from '../../api/kplan-objects.ts';
import { InputError, messageOf } from '../../util/errors.ts';

export interface Timing {
  /** The latest time that is due. Earlier ones that were missed are passed over. */
  due?: number;
  next: number;
}

/**
 * When a schedule is due, given the last time that was dealt with. All in milliseconds.
 * `instance` is its namespace and name, from which each `H` in the cron gets its value.
 */
export function timingOf(schedule: Schedule, instance: string, last: number, now: number): Timing {
  const { plan, cron, timeZone = 'UTC' } = schedule;
  try {
    new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    throw new InputError(`the schedule of ${plan}: "${timeZone}" is not a time zone such as Europe/Paris`);
  }
  const text = cron.trim().replace('@midnight', '@daily');
  const from = (time: number): CronExpression =>
    CronExpressionParser.parse(text, { currentDate: time, tz: timeZone, hashSeed: `${instance}/${plan}` });
  try {
    const first = from(last).next().getTime();
    if (first > now) return { next: first };
    const due = Math.max(
      first,
      from(now + 1)
        .prev()
        .getTime(),
    );
    // From `due`, not `now`: when clocks go back, only that keeps a time of day from coming twice.
    return { due, next: from(due).next().getTime() };
  } catch (error) {
    throw new InputError(`the schedule of ${plan}: "${cron}" is not a usable cron time: ${messageOf(error)}`);
  }
}
