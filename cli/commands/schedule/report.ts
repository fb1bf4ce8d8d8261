// Prints schedules for the `kplan schedule` commands, and defines the options that they share.
import type { Option } from 'commander';
import type { ScheduleInfo } from '../../../engine/index.ts';
import { formatDuration } from '../../../engine/util/duration.ts';
import { nameOption } from '../../options/options.ts';
import { type Line, type Span, styled } from '../../output/line.ts';
import { printError } from '../../output/print.ts';
import { table } from '../../output/table.ts';

// The controller needs a moment to start a run that is due.
const OVERDUE_AFTER = 60_000;

const PROBLEMS: Record<NonNullable<ScheduleInfo['problem']>['reason'], string> = {
  Invalid: 'invalid',
  NoController: 'no controller',
  NoServiceAccount: 'no ServiceAccount',
  Suspended: 'suspended',
  NotRolledOut: 'not rolled out',
};

export function planOption(): Option {
  return nameOption('--plan <name>', 'the plan').makeOptionMandatory();
}

function nextRunText({ nextRun, problem }: ScheduleInfo, now: number): Span {
  if (problem) return styled('red', `none (${PROBLEMS[problem.reason]})`);
  if (nextRun === undefined) return '';
  const wait = Date.parse(nextRun) - now;
  if (wait < -OVERDUE_AFTER) return styled('red', `overdue by ${formatDuration(-wait)}`);
  return wait < 1000 ? 'now' : `in ${formatDuration(wait)}`;
}

export function scheduleTable(
  schedules: ScheduleInfo[],
  now: number,
  { allNamespaces = false } = {},
): Line[] {
  const ago = (time: string | undefined): string =>
    time === undefined ? 'never' : `${formatDuration(now - Date.parse(time))} ago`;
  const headings = [
    'NAMESPACE',
    'INSTANCE',
    'PLAN',
    'CRON',
    'TIME ZONE',
    'NEXT RUN',
    'LAST SUCCESS',
    'LAST FAILURE',
  ];
  const rows = schedules.map((schedule) => {
    const { namespace, instance, plan, cron, timeZone, lastSuccess, lastFailure } = schedule;
    return [
      namespace,
      instance,
      plan,
      schedule.fromPackage ? `${cron} (package)` : cron,
      timeZone,
      nextRunText(schedule, now),
      ago(lastSuccess),
      ago(lastFailure),
    ];
  });
  const first = allNamespaces ? 0 : 1;
  return table(
    headings.slice(first),
    rows.map((row) => row.slice(first)),
  );
}

/** Warnings go to standard error, so that they also appear beside JSON. */
export function warnOfProblems(schedules: ScheduleInfo[]): void {
  const warnings = schedules.flatMap(({ instance, problem }) => {
    if (!problem) return [];
    return problem.reason === 'Invalid' ? `Instance ${instance}: ${problem.message}` : problem.message;
  });
  for (const warning of new Set(warnings)) printError(`warning: ${warning}`);
}
