// This module works out where in a plan an expression is evaluated, and which tasks have run by then.
import { Limits } from '../../../api/limits.ts';
import type { Read } from '../../../template/cel/program.ts';
import { isConstant } from '../../../template/references.ts';
import { SourceError } from '../../../template/source.ts';
import { isInLoop, type PlacedStep } from '../../outline.ts';
import type { Phase, Plan, Step, Task } from '../../package.ts';
import type { Verification } from '../context.ts';

/** A use is one place in a plan where an expression is evaluated. */
export interface Use {
  plan: string;
  inLoop: boolean;
  inFinally: boolean;
  /** The indexes of the phase, the step and the task, with -1 for "before the first". `finally` follows the phases. */
  position: readonly [number, number, number];
  /** It is under a condition whose result can differ between plans, or between moments of a run. */
  guarded: boolean;
  /** In an undo, the step that it undoes. The position is that step's, after its own tasks. */
  undoes?: Step;
}

/** This says when a task runs, seen from a use. `repeated` means later, but a loop or a retry can return to the use. */
export type Order = 'earlier' | 'repeated' | 'parallel' | 'later';

function readsOf({ pkg }: Verification, expression: string | undefined): Read[] {
  try {
    return expression === undefined ? [] : pkg.variables.readsOf(expression);
  } catch (error) {
    // It is reported where the expression is checked.
    if (error instanceof SourceError) return [];
    throw error;
  }
}

export function isGuard(verification: Verification, ...expressions: (string | undefined)[]): boolean {
  return expressions.flatMap((each) => readsOf(verification, each)).some((read) => !isConstant(read.name));
}

/** Without `task`, returns the use of the step's own `when` and `forEach`. */
export function useOf(verification: Verification, placed: PlacedStep, task = -1): Use {
  const { planName, plan, phase, step, path, undoes } = placed;
  const index = Number(path.at(-1));
  const own = task < 0 ? [] : [step.when, step.forEach];
  return {
    plan: planName,
    inLoop: isInLoop(placed),
    inFinally: !phase || undoes !== undefined,
    undoes,
    position: [
      phase ? Number(path[3]) : plan.phases.length,
      ...(undoes
        ? ([Number(path.at(-3)), (index + 1) * (Limits.tasksPerPlan + 1) + task] as const)
        : ([index, task] as const)),
    ],
    guarded: isGuard(verification, phase?.when, phase?.forEach, ...own),
  };
}

/** Returns one use for each time that a step lists the task. */
export function usesOf(verification: Verification, task: Task): Use[] {
  return [...new Set(verification.stepsByTask.get(task))].flatMap((placed) =>
    placed.step.tasks.flatMap((each, index) =>
      each === task.name ? [useOf(verification, placed, index)] : [],
    ),
  );
}

export function orderOf(plan: Plan, task: Use, use: Use): Order {
  // Only the rest of an undo sees what it has done.
  if (task.undoes && task.undoes !== use.undoes) return 'later';
  // The first level at which they differ: the phase, the step or the task.
  const level = task.position.findIndex((index, at) => index !== use.position[at]);
  const phase = plan.phases[use.position[0]];
  const step = (phase?.steps ?? plan.finally)?.[use.position[1]];
  const strategy = [phase && task.position[0] < plan.phases.length && plan.strategy, step && phase?.strategy][
    level
  ];
  if (strategy === 'parallel') return 'parallel';
  if (Number(task.position[level]) < Number(use.position[level])) return 'earlier';
  return level !== 0 && repeats(phase, level === 1 ? undefined : step) ? 'repeated' : 'later';
}

function repeats(phase: Phase | undefined, step: Step | undefined): boolean {
  return phase?.forEach !== undefined || step?.forEach !== undefined || Boolean(step?.retries);
}
