// Holds the types and helpers that one walk over a plan shares between its phases, steps and tasks.
import {
  isActive,
  type PlanRunStatus,
  type State,
  type StepStatus,
  type TaskStatus,
} from '../api/kplan-objects.ts';
import type { PlanStatus } from '../api/run-steps.ts';
import type { OperatorFile, Plan } from '../package/package.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type { CalledPlan, Frame } from './frame.ts';

/** These are the plans and tasks of the run's package. */
export type Plans = Pick<OperatorFile, 'plans' | 'tasks'>;

/** Evaluates `when`, `forEach` and `args`. What it throws fails the phase or step. */
export interface Evaluator {
  operator: Plans;
  /** The name of the run's own plan. */
  planName: string;
  /** Renders and checks the arguments of a call, and returns them as the status may hold them. */
  call(plan: string, args: JsonObject | undefined, frame: Frame): CalledPlan;
  condition(expression: string, frame: Frame): boolean;
  list(expression: string, frame: Frame): Json[];
}

/** A task that should be executing now, or stopping if its status says `stopping`. */
export interface ActiveTask {
  /** Unique within the run: it covers the task's place, the attempt and the forEach items. */
  key: string;
  status: TaskStatus;
  step: StepStatus;
  /** As `phase/step`, after the path of the step that calls its plan or that it undoes. */
  stepPath: string;
  timeout: number;
  frame: Frame;
  /** Identifies the outermost atomic phase or step around the task, with its item. */
  atomic?: string;
}

/** A Halt is a reason to start nothing new and to stop what runs. Only a forced one interrupts an atomic block. */
export interface Halt {
  message: string;
  force?: boolean;
  includesFinally?: boolean;
}

/** A Pass is the state of one walk over the plan. */
export interface Pass {
  run: PlanRunStatus;
  /** The run's own plan. */
  plan: Plan;
  /** The status of the plan that the walk is in: the run's, or a called plan's. */
  status: PlanStatus;
  now: number;
  evaluator: Evaluator;
  /** False in the first walk, which only looks for failures. */
  mayStart: boolean;
  active: ActiveTask[];
  /** See `Next.mustStore`. */
  mustStore: boolean;
  /** The deadlines of the plans that are running. */
  deadlines: string[];
  /** Walks a called plan. It is passed down because a plan's walk and a step's walk call each other. */
  advanceCalled(plan: Plan, timeout: number | undefined, frame: Frame, pass: Pass): void;
}

interface Timed {
  state: State;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
}

export function planNamed({ plans }: Plans, name: string): Plan {
  const plan = plans[name];
  if (!plan) throw new Error(`the package has no plan ${name}`);
  return plan;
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
export function noteFailure(status: PlanStatus, message: string, step?: string): void {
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
