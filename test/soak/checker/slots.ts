// What a plan promises: which tasks run, for which items, and after which others.
import type { Block, Phase, Plan, Step, Task } from '../plans.ts';

export interface Slot {
  task: Task;
  item: string;
  step: Step;
  /** Every slot that comes before it. */
  after: Slot[];
  inFinally: boolean;
}

type Part = (after: Slot[]) => Slot[];

function inOrder(parts: Part[], parallel = false): Part {
  return (after) =>
    parts.reduce<Slot[]>((slots, part) => [...slots, ...part(parallel ? after : [...after, ...slots])], []);
}

export function slotsOf(plan: Plan, A: number): Slot[] {
  const repeated = ({ items, parity }: Block, outer: string, body: (item: string) => Part) =>
    inOrder(parity === undefined || A % 2 === parity ? (items ?? [outer]).map(body) : []);
  const idle = ['switched-off', A % 2 === 0 ? 'if-odd' : 'if-even'];
  const acts = ({ kind }: Task) => !idle.includes(kind);
  const stepPart = (step: Step, outer: string, inFinally: boolean) =>
    repeated(step, outer, (item) =>
      inOrder(step.tasks.filter(acts).map((task) => (after) => [{ task, item, step, after, inFinally }])),
    );
  const phasePart = (phase: Phase) =>
    repeated(phase, '', (item) =>
      inOrder(
        phase.steps.map((step) => stepPart(step, item, false)),
        phase.parallel,
      ),
    );
  const closing = (plan.finally ?? []).map((step) => stepPart(step, '', true));
  return inOrder([inOrder(plan.phases.map(phasePart), plan.parallel), ...closing])([]);
}

export const titleOf = ({ task, item }: Slot) => `${task.kind} ${task.name}${item && `[${item}]`}`;

/** The name of a task's object, after the Instance's name. */
export const objectNameOf = ({ name, shares = name }: Task, item: string) => `${shares}${item && `-${item}`}`;
