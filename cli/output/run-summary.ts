// This module has the lines that every view of a run shares: its heading, its warnings and its last message.
import type { PlanRun } from '../../engine/api/kplan-objects.ts';
import { causeOf } from '../../engine/api/explain/run-cause.ts';
import { type Line, styled } from './line.ts';
import { durationOf, inState } from './states.ts';
import { suggestion } from './suggestion.ts';

export function runHeading({ spec, status }: PlanRun, now: number): Line {
  const duration = durationOf(status ?? {}, now);
  const state = inState(status?.state ?? 'PENDING');
  return [styled('bold', spec.instance), '  ', spec.plan, '  ', state, duration && `  ${duration}`];
}

export function warningLine(warning: string): Line {
  return [styled('yellow', 'warning: '), warning];
}

/** Returns the plan's message for a COMPLETE run, and the deepest cause for any other. */
export function messageLines(run: PlanRun): Line[] {
  const message = causeOf(run)?.message ?? run.status?.message;
  return (message ? message.trimEnd().split('\n') : []).map((text) => [text]);
}

export function resumeHint({ spec, metadata }: PlanRun): string {
  return `Nothing is executing this run. To continue: ${suggestion('plan resume', spec.instance, metadata.namespace)}`;
}
