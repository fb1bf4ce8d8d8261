// Decides which scheduled runs are due, and what the Instance's status says about its schedules.
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import type { EventOf } from '../../instance/events.ts';
import { runName } from '../../instance/run-queue.ts';
import { timingOf } from '../../instance/schedules/cron.ts';
import {
  areSchedulesActive,
  resultsOf,
  type ScheduledPlan,
  scheduleId,
  schedulesOf,
} from '../../instance/schedules/schedules.ts';
import type { Package } from '../../package/package.ts';
import { scheduleProblems } from '../../parameters/schedule-check.ts';
import { timestamp } from '../../plan/pass.ts';
import type { NewRun } from '../../records/runs.ts';
import { InputError } from '../../util/errors.ts';

/** DueRuns is the result of checking an Instance's schedules. */
export interface DueRuns {
  /** Create these before storing `checked`. Their names are derived, so a crash in between repeats no run. */
  due: NewRun[];
  /** When the next run of any schedule is due. */
  next?: number;
  /** It stays the same until a run is due, a run ends or the spec changes, so an idle Instance is not written. */
  checked: EventOf<'SchedulesChecked'>;
}

/**
 * The controller calls this only between runs, so scheduled runs never pile up.
 * `pkg` is the package that the spec names, if it can be read.
 */
export function checkSchedules(
  instance: Instance,
  now: number,
  pkg: Package | undefined,
  runs: PlanRun[],
): DueRuns {
  const isActive = areSchedulesActive(instance);
  const dueRuns: NewRun[] = [];
  const nextTimes: number[] = [];
  const stored = instance.status?.schedules;
  const handled: Record<string, string> = {};
  const entries: ScheduledPlan[] = [];
  // A schedule with a wrong plan or argument still gets its runs. They fail, and so they raise an alert.
  const problems = pkg ? scheduleProblems(instance, pkg) : [];
  for (const schedule of schedulesOf(instance)) {
    const { plan, cron, args } = schedule;
    const id = scheduleId(schedule);
    let nextRun: string | undefined;
    const last = lastHandled(instance, id) ?? now;
    try {
      const { due, next } = timingOf(schedule, instance.metadata, last, now);
      if (isActive) {
        handled[id] = timestamp(due ?? last);
        nextRun = timestamp(next);
        nextTimes.push(next);
      }
      if (isActive && due)
        dueRuns.push({ name: runName(instance, plan, `${id}@${due}`), plan, args, cause: 'schedule' });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(error.message);
    }
    entries.push({ id, plan, cron, nextRun, ...resultsOf(instance, schedule, runs) });
  }
  const schedules = Object.keys(handled).length > 0 ? handled : undefined;
  return {
    due: dueRuns,
    next: nextTimes.toSorted((a, b) => a - b)[0],
    checked: {
      type: 'SchedulesChecked',
      // A suspended Instance keeps its times, so that one missed run is caught up afterwards.
      schedules: isActive ? schedules : stored,
      scheduledPlans: entries.length > 0 ? entries : undefined,
      problems,
    },
  };
}

/** Returns the time up to which the schedule's runs have been created. A new schedule has none. */
function lastHandled({ status }: Instance, id: string): number | undefined {
  return Date.parse(status?.schedules?.[id] ?? '') || undefined;
}
