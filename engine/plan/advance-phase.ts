// Advances one phase: its steps, in series or in parallel.
import { isFinished, type PhaseStatus } from '../api/kplan-objects.ts';
import type { Phase } from '../package/package.ts';
import { advanceBlock, type Ending } from './advance-block.ts';
import { advanceStep, isFailing, type ListedStep } from './advance-step.ts';
import type { Frame } from './frame.ts';
import { resetStep } from './initial-status.ts';
import { type Halt, hasSucceeded, isRunning, type Pass, reflect } from './pass.ts';

/** A PlacedPhase is a phase together with its status and its place in the plan. */
export interface PlacedPhase {
  definition: Phase;
  status: PhaseStatus;
  index: number;
}

/** Pairs each definition with its status. A run's package never changes, so they always match. */
export function paired<Definition, Status>(
  definitions: Definition[] = [],
  statuses: Status[] = [],
): { definition: Definition; status: Status; index: number }[] {
  return definitions.map((definition, index) => {
    const status = statuses[index];
    if (!status) throw new Error('the status of the run does not match its plan');
    return { definition, status, index };
  });
}

export function advancePhase(phase: PlacedPhase, outer: Frame, halt: Halt | undefined, pass: Pass): void {
  const { definition, status } = phase;
  if (isFinished(status.state)) return;
  const block = {
    title: `phase ${outer.prefix.path}${definition.name}`,
    definition,
    status,
    steps: status.steps,
    resetBody: () => status.steps.forEach(resetStep),
    advanceBody: (frame: Frame, innerHalt: Halt | undefined) => advanceSteps(phase, frame, innerHalt, pass),
  };
  advanceBlock(block, outer, halt, pass);
}

function siblingHalt(name: string, steps: Pick<ListedStep, 'definition' | 'status'>[]): Halt | undefined {
  const failing = steps.find(isFailing);
  return failing && { message: `stopped because step ${name}/${failing.definition.name} failed` };
}

function advanceSteps(
  phase: PlacedPhase,
  frame: Frame,
  outer: Halt | undefined,
  pass: Pass,
): Ending | undefined {
  const { definition, status } = phase;
  const steps = paired(definition.steps, status.steps).filter((step) => !hasSucceeded(step.status));
  // An atomic phase is shielded from the run's halt, but not from the failure of one of its own steps.
  const halt = outer?.force ? outer : (siblingHalt(frame.prefix.path + definition.name, steps) ?? outer);
  for (const step of steps) {
    advanceStep({ ...step, group: definition.name, groupKey: phase.index }, frame, halt, pass);
    if (definition.strategy !== 'parallel' && !hasSucceeded(step.status)) break;
  }
  if (status.steps.every(hasSucceeded)) return { state: 'COMPLETE' };
  const failed = status.steps.find(({ state }) => state === 'FAILED');
  if (status.steps.some(isRunning) || !(failed || halt)) {
    reflect(status, status.steps);
    return undefined;
  }
  return failed
    ? { state: 'FAILED', message: failed.message }
    : { state: 'CANCELLED', message: halt?.message };
}
