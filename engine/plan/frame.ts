// Says where in a plan's loops a task is, and so which item and which outputs it sees.
import type { Loop, PlanRunStatus, StepStatus } from '../api/kplan-objects.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** A Frame says where in the plan an expression is evaluated or a task runs. */
export interface Frame {
  /** The enclosing forEach loops, outermost first, each with the steps that it repeats. */
  loops: { loop: Loop; steps: StepStatus[] }[];
  inFinally: boolean;
}

export const TOP_FRAME: Frame = { loops: [], inFinally: false };

export function itemOf(frame: Frame): Json | undefined {
  const loop = frame.loops.at(-1)?.loop;
  const text = loop?.items[loop.position];
  return text === undefined ? undefined : (JSON.parse(text) as Json);
}

/** Returns the position in each loop, such as `2`, or `0.3` in nested loops. It is empty outside a loop. */
export function positionsOf(frame: Frame): string {
  return frame.loops.map(({ loop }) => loop.position).join('.');
}

/** Returns each task's latest outputs, but never those of an earlier iteration of an enclosing loop. */
export function visibleOutputs(status: PlanRunStatus, frame: Frame): Record<string, JsonObject> {
  const outputs = { ...status.outputs };
  for (const { loop, steps } of frame.loops) {
    const tasks = steps.flatMap((step) => step.tasks);
    for (const { name } of tasks) outputs[name] = loop.outputsBefore?.[name] ?? {};
    const complete = tasks.filter(({ state }) => state === 'COMPLETE');
    complete.sort((a, b) => Date.parse(a.finishedAt ?? '') - Date.parse(b.finishedAt ?? ''));
    for (const task of complete) outputs[task.name] = task.outputs ?? {};
  }
  return outputs;
}
