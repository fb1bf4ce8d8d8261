// Says which schedules an Instance has, and how the runs of each have ended.
import { shortHash } from '../../api/derived-name.ts';
import type { Instance, InstanceStatus, PlanRun, Schedule } from '../../api/kplan-objects.ts';
import { canonicalJson, sameJson } from '../../util/json.ts';
import { runsSinceCreation, withRunResults } from '../plan-results.ts';
import { belongsTo } from '../run-queue.ts';

/** A ScheduledPlan is the entry for one schedule in an Instance's status. */
export type ScheduledPlan = NonNullable<InstanceStatus['scheduledPlans']>[number];

/** An entry with an empty cron runs nothing. It only replaces the package's schedules of its plan. */
export function isSwitchedOn({ cron }: Schedule): boolean {
  return cron.trim() !== '';
}

/** The package's schedules that no entry of the Instance replaces. */
export function inheritedSchedules({ spec, status }: Instance): Schedule[] {
  return (status?.target?.schedules ?? []).filter(
    ({ plan }) => !spec.schedules?.some((own) => own.plan === plan),
  );
}

/** Returns the schedules in effect. Only code that edits the spec reads `spec.schedules` itself. */
export function schedulesOf(instance: Instance): Schedule[] {
  return [...(instance.spec.schedules ?? []).filter(isSwitchedOn), ...inheritedSchedules(instance)];
}

/** The ID changes with every edit, so an edited schedule counts from that moment. It is stored: never change it. */
export function scheduleId(schedule: Schedule): string {
  return `${schedule.plan}/${shortHash([canonicalJson(schedule)])}`;
}

/** The controller runs no schedule while the Instance is suspended, or before its first rollout is complete. */
export function areSchedulesActive({ spec, status }: Instance): boolean {
  return !spec.suspend && status?.previous !== undefined;
}

export function storedEntryOf({ status }: Instance, schedule: Schedule): ScheduledPlan | undefined {
  const id = scheduleId(schedule);
  return status?.scheduledPlans?.find((entry) => entry.id === id);
}

/**
 * Runs that someone triggered count too, so that a backup which is repeated by hand resolves the failure. If a plan
 * has several schedules, only runs with the same arguments count: an hourly success must not hide a weekly failure.
 */
export function resultsOf(
  instance: Instance,
  schedule: Schedule,
  runs: PlanRun[],
): Pick<ScheduledPlan, 'lastSuccess' | 'lastFailure'> {
  const { plan, args = {} } = schedule;
  const isOnlyOne = schedulesOf(instance).filter((each) => each.plan === plan).length === 1;
  const known = isOnlyOne
    ? instance.status?.planResults?.find((result) => result.plan === plan)
    : storedEntryOf(instance, schedule);
  const counted = runsSinceCreation(instance, runs).filter(
    (run) =>
      run.spec.plan === plan &&
      belongsTo(instance, run) &&
      (isOnlyOne || sameJson(run.spec.args ?? {}, args)),
  );
  const [result] = withRunResults(known && [known], counted) ?? [];
  return { lastSuccess: result?.lastSuccess, lastFailure: result?.lastFailure };
}
