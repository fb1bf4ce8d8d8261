// Works out when a schedule is due, from its cron expression and time zone.
import type { InstanceName } from '../../api/instance-name.ts';
import type { Schedule } from '../../api/kplan-objects.ts';
import { withTimes } from '../../package/schedules/cron.ts';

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
  return withTimes(schedule, `${instance.namespace}/${instance.name}/${schedule.plan}`, (from) => {
    const first = from(last).next().getTime();
    if (first > now) return { next: first };
    const latest = from(now + 1).prev();
    const due = Math.max(first, latest.getTime());
    // Count from `due`, not from `now`. Otherwise a time of day would come twice when clocks go back.
    return { due, next: from(due).next().getTime() };
  });
}
