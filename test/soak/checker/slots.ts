// What a plan promises: which tasks run, for which items, and after which others.
import type { Block, Phase, Plan, Plans, Step, Task } from '../plans.ts';

export interface Slot {
  task: Task;
  item: string;
  step: Step;
  /** Every slot that comes before it. */
  after: Slot[];
  /** Those of them that must have succeeded. A finally step follows failures too. */
  needs: Slot[];
}

/** One run of a plan's steps: the run's own plan, or one call. */
export interface Body {
  main: Slot[];
  last: Slot[];
}

/** One item of a step that has `undo`. */
export interface Undoable {
  step: Step;
  item: string;
  /** What comes before the step. */
  after: Slot[];
  /** The step's own work, which includes that of a plan that it calls. */
  slots: Slot[];
  undo: Slot[];
  /** The plans that it lies in, from the run's own to the innermost call. */
  within: Body[];
}

type Place = Pick<Slot, 'after' | 'needs'>;
type Part = (place: Place) => Slot[];

const START: Place = { after: [], needs: [] };

function inOrder(parts: Part[], parallel = false): Part {
  return ({ after, needs }) =>
    parts.reduce<Slot[]>((slots, part) => {
      const before = parallel ? [] : slots;
      return [...slots, ...part({ after: [...after, ...before], needs: [...needs, ...before] })];
    }, []);
}

/** `slots` is what a run does if nothing fails. Each item begins with the argument of the calls that it lies in. */
export function outlineOf(plans: Plans, name: string, A: number) {
  const undoables: Undoable[] = [];
  const repeated = ({ items, parity }: Block, outer: string, body: (item: string) => Part) =>
    inOrder(
      parity === undefined || A % 2 === parity ? (items ?? ['']).map((item) => body(outer + item)) : [],
    );
  const idle = ['switched-off', A % 2 === 0 ? 'if-odd' : 'if-even'];
  const acts = ({ kind }: Task) => !idle.includes(kind);

  function stepPart(step: Step, outer: string, within: Body[]): Part {
    return repeated(step, outer, (item) => (place) => {
      const slots = step.call
        ? planSlots(plans[step.call.plan]!, item + step.call.tag, place, within)
        : inOrder(step.tasks.filter(acts).map((task) => (own) => [{ task, item, step, ...own }]))(place);
      const undo = step.undo && inOrder(step.undo.map((each) => stepPart(each, item, within)))(START);
      if (undo) undoables.push({ step, item, after: place.after, slots, undo, within });
      return slots;
    });
  }

  function planSlots(plan: Plan, tag: string, place: Place, callers: Body[]) {
    const body: Body = { main: [], last: [] };
    const within = [...callers, body];
    const phasePart = (phase: Phase) =>
      repeated(phase, tag, (item) =>
        inOrder(
          phase.steps.map((step) => stepPart(step, item, within)),
          phase.parallel,
        ),
      );
    body.main = inOrder(plan.phases.map(phasePart), plan.parallel)(place);
    for (const step of plan.finally ?? []) {
      const after = [...place.after, ...body.main, ...body.last];
      body.last.push(...stepPart(step, tag, within)({ after, needs: place.needs }));
    }
    return [...body.main, ...body.last];
  }

  const slots = planSlots(plans[name]!, '', START, []);
  return { slots, undoables, allSlots: [...slots, ...undoables.flatMap(({ undo }) => undo)] };
}

export const titleOf = ({ task, item }: Slot) => `${task.kind} ${task.name}${item && `[${item}]`}`;

/** The name of a task's object, after the Instance's name. */
export const objectNameOf = ({ name, shares = name }: Task, item: string) => `${shares}${item && `-${item}`}`;
