// Holds the types and helpers that one walk over a plan shares between its phases, steps and tasks.
import {
  isActive,
  type PlanRunStatus,
  type State,
  type StepStatus,
  type TaskStatus,
} from '../api/kplan-objects.ts';
import type { Json } from '../util/json.ts';
import type { Frame } from './frame.ts';

/** Evaluates `when` and `forEach`. What it throws fails the phase or step. */
export interface Evaluator {
  condition(expression: string, frame: Frame): boolean;
  list(expression: string, frame: Frame): Json[];
}

/** A task that should be executing now, or stopping if its status says `stopping`. */
export interface ActiveTask {
  /** Unique within the run: it covers the task's place, the attempt and the forEach items. */
  key: string;
  status: TaskStatus;
  step: StepStatus;
  /** As `phase/step`. */
  stepPath: string;
  timeout: number;
  frame: Frame;
}

/** A Halt is a reason to start nothing new and to stop what runs. Only a forced one interrupts an atomic block. */
export interface Halt {
  message: string;
  force?: boolean;
}

/** A Pass is the state of one walk over the plan. */
export interface Pass {
  status: PlanRunStatus;
  now: number;
  evaluator: Evaluator;
  /** False in the first walk, which only looks for failures. */
  mayStart: boolean;
  active: ActiveTask[];
  /** See `Next.mustStore`. */
  mustStore: boolean;
}

interface Timed {
  state: State;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
}

export function timestamp(time: number): string {
  return new Date(time).toISOString();
}

export function begin(node: Timed, now: number): void {
  node.state = 'IN_PROGRESS';
  node.startedAt = timestamp(now);
}

export function end(node: Timed, state: State, now: number, message?: string): void {
  node.state = state;
  node.finishedAt = timestamp(now);
  if (message) node.message = message;
  else delete node.message;
}

export function isRunning({ state }: Timed): boolean {
  return isActive(state);
}

export function hasSucceeded({ state }: Timed): boolean {
  return state === 'COMPLETE' || state === 'SKIPPED';
}

/** The first failure decides how the run ends. `step` is the path of the step that failed, if one did. */
export function noteFailure(status: PlanRunStatus, message: string, step?: string): void {
  status.stop ??= { reason: 'Failed', message, ...(step === undefined ? {} : { step }) };
}

/** Sets a parent's state and message from those of its running children. */
export function reflect(parent: Timed, children: Timed[]): void {
  const running = children.filter(isRunning);
  const awaiting = running.length > 0 && running.every(({ state }) => state === 'AWAITING_APPROVAL');
  parent.state = awaiting ? 'AWAITING_APPROVAL' : 'IN_PROGRESS';
  const [first, ...more] = running.flatMap(({ message }) => (message ? [message] : []));
  if (first === undefined) delete parent.message;
  else parent.message = more.length > 0 ? `${first} (and ${more.length} more)` : first;
}
