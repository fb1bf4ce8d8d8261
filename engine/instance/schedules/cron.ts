// Works out when a schedule is due, from its cron expression and time zone.
import { CronExpressionParser, type CronExpression } from 'cron-parser';
import type { InstanceName } from '../../api/instance-name.ts';
import type { Schedule } from '../../api/kplan-objects.ts';
import { InputError, messageOf } from '../../util/errors.ts';

/** A Timing says when a schedule was due and when it is due next, in milliseconds. */
export interface Timing {
  /** The latest time that is due. Earlier times that were missed are skipped. */
  due?: number;
  next: number;
}

/**
 * `last` is the last time that the controller has handled. Each `H` in the cron gets its value from the Instance's
 * namespace and name. Throws InputError if the cron or the time zone is invalid.
 */
export function timingOf(schedule: Schedule, instance: InstanceName, last: number, now: number): Timing {
  const { plan, cron, timeZone = 'UTC' } = schedule;
  try {
    new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    throw new InputError(`the schedule of ${plan}: "${timeZone}" is not a time zone such as Europe/Paris`);
  }
  const text = cron.trim().replace('@midnight', '@daily');
  const hashSeed = `${instance.namespace}/${instance.name}/${plan}`;
  const from = (time: number): CronExpression =>
    CronExpressionParser.parse(text, { currentDate: time, tz: timeZone, hashSeed });
  try {
    // The parser also takes seconds, and fills in missing fields. The Instance's schema allows neither.
    if (!/^(@[a-z]+|\S+(\s+\S+){4})$/.test(text))
      throw new Error('write five fields (minute, hour, day, month, weekday), or a macro such as @daily');
    const first = from(last).next().getTime();
    if (first > now) return { next: first };
    const latest = from(now + 1).prev();
    const due = Math.max(first, latest.getTime());
    // Count from `due`, not from `now`. Otherwise a time of day would come twice when clocks go back.
    return { due, next: from(due).next().getTime() };
  } catch (error) {
    throw new InputError(`the schedule of ${plan}: "${cron}" is not a usable cron time: ${messageOf(error)}`);
  }
}
