// Says where in a run's calls and loops a task is, and so which arguments, item and outputs it sees.
import type {
  CallStatus,
  Loop,
  PlanRunStatus,
  State,
  StepStatus,
  TaskStatus,
  UndoStatus,
} from '../api/kplan-objects.ts';
import { ownSteps, type PlanStatus } from '../api/run-steps.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** A Frame says where in the plan an expression is evaluated or a task runs. */
export interface Frame {
  /** The enclosing forEach loops of this plan, outermost first, each with the steps that it repeats. */
  loops: { loop: Loop; steps: StepStatus[] }[];
  /** It is one of this plan's finally or undo steps. */
  inFinally: boolean;
  /** The enclosing called plans, outermost first. */
  calls: CallStatus[];
  /** For an undo step, what it undoes. */
  undo?: UndoStatus;
  /** What the keys, the step paths and the loop positions here begin with. All are empty in the run's own plan. */
  prefix: { key: string; path: string; positions: string };
  /** Identifies the outermost atomic phase or step around this place, with its item. */
  atomic?: string;
}

/** These are the name and the arguments of a called plan. */
export type CalledPlan = Pick<CallStatus, 'plan' | 'args' | 'secretArgs'>;

type Outputs = Record<string, JsonObject>;

export const TOP_FRAME: Frame = {
  loops: [],
  inFinally: false,
  calls: [],
  prefix: { key: '', path: '', positions: '' },
};

export function itemOf(frame: Frame): Json | undefined {
  const loop = frame.loops.at(-1)?.loop;
  const text = loop ? loop.items[loop.position] : frame.undo?.item;
  return text === undefined ? undefined : (JSON.parse(text) as Json);
}

/** Returns the position in each loop, such as `2`, or `0.3` in nested loops. It is empty outside a loop. */
export function positionsOf({ prefix, loops }: Frame): string {
  return [prefix.positions || [], loops.map(({ loop }) => loop.position)].flat().join('.');
}

/** Returns the status of the innermost plan that is running at this place. */
export function planStatusAt(status: PlanRunStatus, frame: Frame): PlanStatus {
  return frame.calls.at(-1) ?? status;
}

/** Returns the undo entries of one call, or of the run's own plan. */
export function undoEntriesOf(status: PlanRunStatus, call: string | undefined): UndoStatus[] {
  return (status.undo ?? []).filter((entry) => entry.call === call);
}

/** Returns the called plan that this place belongs to, or undefined in the run's own plan. */
export function calledPlanAt(status: PlanRunStatus, { undo, calls }: Frame): CalledPlan | undefined {
  if (!undo) return calls.at(-1);
  const [first] = undoEntriesOf(status, undo.call);
  return undo.plan === undefined ? undefined : { ...first, plan: undo.plan };
}

/** Returns what gives a step's outputs: its tasks, or the plan that it calls. */
export function producersOf(
  step: StepStatus,
): Pick<TaskStatus, 'name' | 'state' | 'finishedAt' | 'outputs'>[] {
  return step.plan === undefined ? step.tasks : [{ state: 'PENDING', ...step.call, name: step.name }];
}

/** Makes these the latest outputs of a task or a call, in the plan or the undo that it belongs to. */
export function setOutputs(
  status: PlanRunStatus,
  frame: Frame,
  name: string,
  outputs: JsonObject = {},
): void {
  const holder = frame.undo ?? planStatusAt(status, frame);
  if (Object.keys(outputs).length > 0) holder.outputs = { ...holder.outputs, [name]: outputs };
  else delete holder.outputs?.[name];
}

/** Returns the outputs as they were when the step of the last of these entries completed. */
export function outputsAfter(entries: UndoStatus[]): Outputs {
  return Object.fromEntries(entries.flatMap(({ outputsBefore = {} }) => Object.entries(outputsBefore)));
}

function latestOutputs(status: PlanRunStatus, frame: Frame): Outputs {
  const { undo } = frame;
  if (!undo) return { ...planStatusAt(status, frame).outputs };
  const entries = undoEntriesOf(status, undo.call);
  return { ...outputsAfter(entries.slice(0, entries.indexOf(undo) + 1)), ...undo.outputs };
}

/** Returns each task's latest outputs, but never those of an earlier iteration of an enclosing loop. */
export function visibleOutputs(status: PlanRunStatus, frame: Frame): Outputs {
  const outputs = latestOutputs(status, frame);
  for (const { loop, steps } of frame.loops) {
    const tasks = steps.flatMap(producersOf);
    for (const { name } of tasks) outputs[name] = loop.outputsBefore?.[name] ?? {};
    const complete = tasks.filter(({ state }) => state === 'COMPLETE');
    complete.sort((a, b) => Date.parse(a.finishedAt ?? '') - Date.parse(b.finishedAt ?? ''));
    for (const task of complete) outputs[task.name] = task.outputs ?? {};
  }
  return outputs;
}

export function statesOf(steps: StepStatus[]): Record<string, State> {
  return Object.fromEntries(steps.map(({ name, state }) => [name, state]));
}

/** Returns the state of each step of the plan that this place belongs to. */
export function visibleStates(status: PlanRunStatus, frame: Frame): Record<string, string> {
  const { undo } = frame;
  if (!undo) return statesOf(ownSteps(planStatusAt(status, frame)));
  return { ...statesOf(undo.steps ?? []), ...undoEntriesOf(status, undo.call)[0]?.stepStates };
}
