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
  /** Waits for a ConfigMap that the user makes for this very run. */
  | 'hold'
  /** Adds an entry to a log in `state`. */
  | 'remember'
  /** The same, and counts one more repair, which makes its trigger's condition false. */
  | 'repair'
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
  timeout?: string;
  /** It is written as its own task, if it has only one. */
  short?: boolean;
  /** The plan that it runs in place of tasks. The tag is part of its argument, and so of its objects' names. */
  call?: { plan: string; tag: string };
  undo?: Step[];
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
  /** Only steps run it. It takes the argument TAG. */
  called?: boolean;
}

export type Plans = Record<string, Plan>;

/** The plan that a change to each part of the spec calls for. */
export const planFor = { A: 'update', B: 'tune', version: 'upgrade' } as const;

/** Each trigger runs the plan of its own name. Only `urgent` preempts. */
export const triggerNames = ['urgent', 'routine'] as const;
export type TriggerName = (typeof triggerNames)[number];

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
  remember: 3,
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

/** None of these fails by chance, as a command does whose result is lost. So the checker can demand each of them. */
const undoing = { mark: 4, remember: 3, job: 2, 'failing-job': 0.5 };

/** The kinds that come with another one. */
const pairs: Partial<Record<TaskKind, TaskKind[]>> = {
  unmark: ['mark', 'unmark'],
  'if-even': ['if-even', 'if-odd'],
};

const mainStepsOf = (plan: Plan) => plan.phases.flatMap(({ steps }) => steps);

export const stepsOf = (plan: Plan) => [
  ...mainStepsOf(plan).flatMap((each) => [each, ...(each.undo ?? [])]),
  ...(plan.finally ?? []),
];

export const simpleStep = (name: string, kind: TaskKind, more?: Partial<Step>): Step => ({
  name,
  tasks: [{ name, kind }],
  short: true,
  ...more,
});

/** Every run that completes leaves this record of the values that it had, or of its repair. */
export function stateStep(plan: string) {
  const isRepair = triggerNames.some((name) => name === plan);
  return simpleStep(`${plan}-state`, isRepair ? 'repair' : 'mark');
}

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
  const retries = dice.chance(0.25) ? 1 : undefined;
  return { ...block(dice, name, mayLoop), tasks, retries, short: dice.chance(0.5) };
}

function phase(dice: Dice, name: string): Phase {
  const own = block(dice, name, true);
  const steps = dice.some(1, 3, (index) => step(dice, `${name}s${index}`, !own.items));
  return { ...own, steps, parallel: dice.chance(0.35) };
}

function doomOneStep(dice: Dice, made: Plan) {
  const steps = [...mainStepsOf(made), ...(made.finally ?? [])];
  const victim = steps[dice.between(0, steps.length - 1)]!;
  victim.tasks.push({ name: `${victim.name}doom`, kind: dice.weighted(doomed) });
}

function plan(dice: Dice, name: string, doom: number): Plan {
  const phases = dice.some(1, 2, (index) => phase(dice, `${name}-p${index}`));
  const made: Plan = {
    phases,
    parallel: dice.chance(0.25),
    finally: dice.chance(0.3)
      ? dice.some(1, 2, (index) => step(dice, `${name}-f${index}`, false))
      : undefined,
    timeout: doom > 0 && dice.chance(0.06) ? '3s' : undefined,
  };
  if (dice.chance(doom)) doomOneStep(dice, made);
  phases.splice(dice.chance(0.5) ? 0 : phases.length, 0, { name: 'state', steps: [stateStep(name)] });
  return made;
}

function calledPlan(dice: Dice, name: string): Plan {
  const steps = dice.some(1, 2, (index) => step(dice, `${name}-s${index}`, true));
  const last = dice.chance(0.3) ? [step(dice, `${name}-f0`, false)] : undefined;
  return { called: true, phases: [{ name: 'main', steps, parallel: dice.chance(0.25) }], finally: last };
}

/** Gives some steps `undo`, and makes some into calls. `outer` may call `inner`, and `check` a plan that fails. */
function compose(dice: Dice, plans: Plans) {
  const callees = { inner: {}, outer: { inner: 1 }, broken: { inner: 1 }, check: { outer: 1, broken: 2 } };
  let calls = 0;
  for (const [name, each] of Object.entries(plans)) {
    // What `urgent` remembers goes into a log of its own, so it shares no steps with other plans.
    const mayCall = name !== 'inner' && name !== 'urgent';
    const odds = callees[name] ?? { inner: 1, outer: 1 };
    for (const own of mainStepsOf(each)) {
      const isNeeded = own.name.endsWith('-state') || own.tasks.some((task) => task.name.endsWith('doom'));
      if (!isNeeded && mayCall && dice.chance(0.12)) {
        const call = { plan: dice.weighted(odds), tag: `c${calls++}` };
        Object.assign(own, { call, tasks: [], retries: undefined });
      }
      if (dice.chance(0.25))
        own.undo = dice.some(1, 2, (index) => simpleStep(`${own.name}u${index}`, dice.weighted(undoing)));
    }
  }
}

/** `withCommands` is false where no container can run. */
export function generatePlans(dice: Dice, withCommands: boolean): Plans {
  const doom = { deploy: 0.05, upgrade: 0.1, update: 0.1, tune: 0.1, backup: 0.3, check: 0.7 };
  const all = Object.entries({ ...doom, urgent: 0, routine: 0, ...(dice.chance(0.4) && { cleanup: 0 }) });
  const plans = Object.fromEntries(all.map(([name, share]) => [name, plan(dice, name, share)]));
  for (const name of ['inner', 'outer', 'broken']) plans[name] = calledPlan(dice, name);
  doomOneStep(dice, plans.broken!);
  compose(dice, plans);
  const tasks = Object.values(plans).flatMap((each) => stepsOf(each).flatMap(({ tasks: own }) => own));
  if (!withCommands) for (const task of tasks) if (task.kind.endsWith('exec')) task.kind = 'assert';
  return plans;
}
