import { isActive, type PlanRun } from '../../engine/api/kplan-objects.ts';
import { allSteps } from '../../engine/plan/conclude.ts';
import { type Line, styled } from './line.ts';
import { durationOf, inState } from './states.ts';
import { suggestion } from './suggestion.ts';

export function runHeading({ spec, status }: PlanRun, now: number): Line {
  const duration = durationOf(status ?? {}, now);
  const state = inState(status?.state ?? 'PENDING');
  return [styled('bold', spec.instance), '  ', spec.plan, '  ', state, duration && `  ${duration}`];
}

export function openApprovals({ spec, status }: PlanRun): string[] {
  return (status ? allSteps(status) : [])
    .flatMap(({ tasks }) => tasks)
    .flatMap(({ state, approval }) => (isActive(state) && approval) || [])
    .filter((approval) => !spec.approved?.includes(approval));
}

export function approvalHint({ spec, metadata }: PlanRun): string {
  return `To go on: ${suggestion('plan approve', spec.instance, metadata.namespace)}`;
}

export function warningLine(warning: string): Line {
  return [styled('yellow', 'warning: '), warning];
}

export function messageLines({ status }: PlanRun): Line[] {
  return (status?.message?.trimEnd().split('\n') ?? [])
    .filter((text, index) => text || index)
    .map((text) => [text]);
}

export function resumeHint({ spec, metadata }: PlanRun): string {
  return `Nothing is executing this run. To go on: ${suggestion('plan resume', spec.instance, metadata.namespace)}`;
}
