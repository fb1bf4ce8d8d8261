// Generated plans, in a form of their own, from which both a package and the checker's expectations follow.
import type { Dice } from './dice.ts';

export type TaskKind =
  /** Applies a ConfigMap. */
  | 'mark'
  /** Deletes the ConfigMap of the task before it. */
  | 'unmark'
  /** Two tasks with opposite conditions on the parameter A, which yield the same ConfigMap. */
  | 'if-even'
  | 'if-odd'
  /** An Apply whose condition is false, of a ConfigMap that deploy applies. */
  | 'switched-off'
  /** Custom resources: one becomes healthy, one fails, and one never gets a status. */
  | 'gadget'
  | 'broken-gadget'
  | 'silent-gadget'
  | 'exec'
  | 'idempotent-exec'
  /** A command that outlasts its step's timeout. */
  | 'slow-exec'
  | 'deployment'
  /** A Deployment that is never healthy and is not waited for, so only the final check can tell. */
  | 'sick'
  | 'job'
  | 'failing-job'
  | 'hanging-job'
  /** Waits for a ConfigMap that the user makes. */
  | 'wait'
  | 'assert'
  | 'false-assert'
  | 'apply-foreign'
  | 'delete-foreign';

export interface Task {
  /** Unique in its package. */
  name: string;
  kind: TaskKind;
  /** The name of its object, if that is not its own. */
  shares?: string;
}

export interface Block {
  name: string;
  items?: string[];
  /** Runs only if the parameter A has this remainder when halved. */
  parity?: number;
  atomic?: boolean;
}

export interface Step extends Block {
  tasks: Task[];
  retries?: number;
}

export interface Phase extends Block {
  steps: Step[];
  parallel?: boolean;
}

export interface Plan {
  phases: Phase[];
  parallel?: boolean;
  finally?: Step[];
  timeout?: string;
}

export type Plans = Record<string, Plan>;

/** The plan that a change to each part of the spec calls for. */
export const planFor = { A: 'update', B: 'tune', version: 'upgrade' } as const;

const sound = {
  mark: 10,
  unmark: 2,
  'if-even': 2,
  'switched-off': 1,
  gadget: 2,
  exec: 2,
  'idempotent-exec': 1,
  deployment: 1,
  job: 5,
  wait: 1,
  assert: 1,
  'delete-foreign': 1,
};
const doomed = {
  'failing-job': 3,
  'hanging-job': 3,
  'broken-gadget': 1,
  'silent-gadget': 1,
  'slow-exec': 2,
  sick: 1,
  'false-assert': 1,
  'apply-foreign': 2,
};

/** The kinds that come with another one. */
const pairs: Partial<Record<TaskKind, TaskKind[]>> = {
  unmark: ['mark', 'unmark'],
  'if-even': ['if-even', 'if-odd'],
};

export const stepsOf = (plan: Plan) => [
  ...plan.phases.flatMap(({ steps }) => steps),
  ...(plan.finally ?? []),
];

function block(dice: Dice, name: string, mayLoop: boolean): Block {
  return {
    name,
    items: mayLoop && dice.chance(0.15) ? dice.some(0, 3, (index) => `i${index}`) : undefined,
    parity: dice.chance(0.15) ? dice.between(0, 1) : undefined,
    atomic: dice.chance(0.15) || undefined,
  };
}

function step(dice: Dice, name: string, mayLoop: boolean): Step {
  const kinds = dice.some(1, dice.chance(0.3) ? 2 : 1, () => dice.weighted(sound));
  const tasks = kinds.flatMap((first, position) =>
    (pairs[first] ?? [first]).map((kind, index) => ({
      name: `${name}t${position}${index}`,
      kind,
      shares: first === 'if-even' ? `${name}t${position}` : undefined,
    })),
  );
  return { ...block(dice, name, mayLoop), tasks, retries: dice.chance(0.25) ? 1 : undefined };
}

function phase(dice: Dice, name: string): Phase {
  const own = block(dice, name, true);
  const steps = dice.some(1, 3, (index) => step(dice, `${name}s${index}`, !own.items));
  return { ...own, steps, parallel: dice.chance(0.35) };
}

function plan(dice: Dice, name: string, doom: number): Plan {
  const phases = dice.some(1, 2, (index) => phase(dice, `${name}-p${index}`));
  // Every run that completes leaves this record of the values that it had.
  const state = { name: `${name}-state`, tasks: [{ name: `${name}-state`, kind: 'mark' as const }] };
  const made: Plan = {
    phases,
    parallel: dice.chance(0.25),
    finally: dice.chance(0.3)
      ? dice.some(1, 2, (index) => step(dice, `${name}-f${index}`, false))
      : undefined,
    timeout: doom > 0 && dice.chance(0.06) ? '3s' : undefined,
  };
  if (dice.chance(doom)) {
    const steps = stepsOf(made);
    const victim = steps[dice.between(0, steps.length - 1)]!;
    victim.tasks.push({ name: `${victim.name}doom`, kind: dice.weighted(doomed) });
  }
  phases.splice(dice.chance(0.5) ? 0 : phases.length, 0, { name: 'state', steps: [state] });
  return made;
}

/** `withCommands` is false where no container can run. */
export function generatePlans(dice: Dice, withCommands: boolean): Plans {
  const doom = { deploy: 0.05, upgrade: 0.1, update: 0.1, tune: 0.1, backup: 0.3, check: 0.7 };
  const all = Object.entries({ ...doom, ...(dice.chance(0.4) && { cleanup: 0 }) });
  const plans = Object.fromEntries(all.map(([name, share]) => [name, plan(dice, name, share)]));
  const tasks = Object.values(plans).flatMap((each) => stepsOf(each).flatMap(({ tasks: own }) => own));
  if (!withCommands) for (const task of tasks) if (task.kind.endsWith('exec')) task.kind = 'assert';
  return plans;
}
