import { allSteps } from '../../engine/plan/conclude.ts';
import { isActive, type PlanRun } from '../../engine/values/kplan-objects.ts';
import { type Line, styled } from './line.ts';
import { durationOf, inState } from './states.ts';

export function runHeading({ spec, status }: PlanRun, now: number): Line {
  const duration = durationOf(status ?? {}, now);
  const state = inState(status?.state ?? 'PENDING');
  return [styled('bold', spec.instance), '  ', spec.plan, '  ', state, duration && `  ${duration}`];
}

/** The flags that name this run's Instance in a command that we suggest. */
function instanceFlags({ spec, metadata }: PlanRun): string {
  return `--instance ${spec.instance} -n ${metadata.namespace}`;
}

export function openApprovals({ spec, status }: PlanRun): string[] {
  return (status ? allSteps(status) : [])
    .flatMap(({ tasks }) => tasks)
    .flatMap(({ state, approval }) => (isActive(state) && approval) || [])
    .filter((approval) => !spec.approved?.includes(approval));
}

export function approvalHint(run: PlanRun): string {
  return `To go on: kplan plan approve ${instanceFlags(run)}`;
}

export function warningLine(warning: string): Line {
  return [styled('yellow', 'warning: '), warning];
}

export function messageLines({ status }: PlanRun): Line[] {
  return (status?.message?.trimEnd().split('\n') ?? [])
    .filter((text, index) => text || index)
    .map((text) => [text]);
}

export function resumeHint(run: PlanRun): string {
  return `Nothing is executing this run. To go on: kplan plan resume ${instanceFlags(run)}`;
}
