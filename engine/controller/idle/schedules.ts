import { shortHash } from '../../api/derived-name.ts';
import type { Instance, InstanceStatus } from '../../api/kplan-objects.ts';
import { setCondition } from '../../instance/conditions.ts';
import { runName } from '../../instance/run-queue.ts';
import { type NewRun } from '../../records/runs.ts';
import { scheduleProblems } from '../../parameters/schedule-check.ts';
import type { Package } from '../../package/package.ts';
import { timestamp } from '../../plan/pass.ts';
import { InputError } from '../../util/errors.ts';
import { canonicalJson } from '../../util/json.ts';
import { timingOf } from '../../instance/schedules/cron.ts';

export interface DueRuns {
  /** To be created before the status is stored. Their names are derived, so a crash in between does no harm. */
  due: NewRun[];
  next?: number;
}

/**
 * Notes in `status` the times that are dealt with. It is asked only between runs, so runs never pile up.
 * `pkg` is the package that the spec names, if it can be read.
 */
export function dueRunsOf(instance: Instance, status: InstanceStatus, now: number, pkg?: Package): DueRuns {
  const { metadata, spec } = instance;
  const isActive = !spec.suspend && status.previous !== undefined;
  const dueRuns: DueRuns = { due: [] };
  const times: Record<string, string> = {};
  // Such a schedule still gets its runs. They fail, which those who watch for failed backups must see.
  const faults = pkg ? scheduleProblems(instance, pkg) : [];
  for (const schedule of spec.schedules ?? []) {
    const { plan, args } = schedule;
    // An edited schedule starts afresh.
    const key = `${plan}/${shortHash([canonicalJson(schedule)])}`;
    const last = Date.parse(status.schedules?.[key] ?? '') || now;
    try {
      const { due, next } = timingOf(schedule, `${metadata.namespace}/${metadata.name}`, last, now);
      times[key] = timestamp(due ?? last);
      dueRuns.next = Math.min(next, dueRuns.next ?? next);
      if (due)
        dueRuns.due.push({ name: runName(instance, plan, `${key}@${due}`), plan, args, cause: 'schedule' });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      faults.push(error.message);
    }
  }
  reportFaults(status, faults, now);
  if (!isActive) return { due: [] };
  status.schedules = Object.keys(times).length > 0 ? times : undefined;
  return dueRuns;
}

function reportFaults(status: InstanceStatus, faults: string[], now: number): void {
  const fault = { status: 'False', reason: 'InvalidSchedule', message: faults.join('; ') } as const;
  setCondition(status, 'Scheduled', faults.length > 0 ? fault : undefined, now);
}
