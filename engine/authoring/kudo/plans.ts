// Converts KUDO's plans, phases and steps.
import type { Phase, Plan, Task } from '../../package/package.ts';
import type { Field } from './field.ts';
import type { Findings } from './findings.ts';
import { NOT_ALLOWED } from './parameters/convert-parameter.ts';

/** What converting the plans needs to know about the tasks. */
export interface PlanContext {
  /** The tasks by name. The conversion adds those that a step needs. */
  tasks: Map<string, Task>;
  /** Whether kplan would wait for pods of this task. */
  runsPods(task: Task): boolean;
  findings: Findings;
}

function strategyOf(field: Field, branches: unknown[], findings: Findings): Plan['strategy'] {
  const given = field.get('strategy').optionalText();
  if (given === 'serial' || given === 'parallel') return given;
  if (branches.length < 2) return 'serial';
  findings.add(
    'conversion',
    field.place,
    'strategy: parallel is written out, since KUDO ran in parallel all that was not serial',
  );
  return 'parallel';
}

/** KUDO starts all the tasks of a step at once, so the pods of one may well need what a later one applies. */
function stepTasks(step: Field, context: PlanContext): string[] {
  const tasks = step
    .get('tasks')
    .items()
    .map((item) => {
      const task = context.tasks.get(item.text());
      if (!task) throw item.error(`there is no task ${item.text()}`);
      return task;
    });
  const names = tasks.map(({ name }) => name);
  const { findings } = context;
  if (!tasks.slice(0, -1).some((task) => context.runsPods(task))) {
    if (tasks.length > 1)
      findings.add('conversion', step.place, 'the tasks of a step run in order, not all at once');
    return names;
  }
  const resources = tasks.map((task) =>
    task.kind === 'Apply' && !task.spec.when ? task.spec.resources : undefined,
  );
  if (resources.includes(undefined)) {
    findings.add(
      'warning',
      step.place,
      'these tasks now run in order, not all at once: pods must not need a later task',
    );
    return names;
  }
  const spec = { resources: [...new Set(resources.flatMap((list) => list ?? []))] };
  let name = `${step.get('name').text()}-all`;
  while (context.tasks.has(name) && JSON.stringify(context.tasks.get(name)?.spec) !== JSON.stringify(spec))
    name += '2';
  context.tasks.set(name, { name, kind: 'Apply', spec });
  findings.add(
    'conversion',
    step.place,
    'the Apply tasks of a step become one, because KUDO started them all at once',
  );
  return [name];
}

function convertPhase(phase: Field, context: PlanContext): Phase {
  context.findings.dropUnknownKeys(phase, ['name', 'strategy', 'steps']);
  const steps = phase
    .get('steps')
    .items()
    .map((step) => {
      context.findings.dropUnknownKeys(step, ['name', 'tasks']);
      return { name: step.get('name').text(), tasks: stepTasks(step, context) };
    });
  return { name: phase.get('name').text(), strategy: strategyOf(phase, steps, context.findings), steps };
}

function taskNames(plan: Field): string[] {
  const steps = plan
    .get('phases')
    .items()
    .flatMap((phase) => phase.get('steps').items());
  return steps.flatMap((step) =>
    step
      .get('tasks')
      .items()
      .map((task) => task.text()),
  );
}

/** Also removes from `context.tasks` the tasks that only the original plans used. */
export function convertPlans(plans: Field, context: PlanContext): Record<string, Plan> {
  const { tasks, findings } = context;
  const converted = plans.keys().flatMap((name): [string, Plan][] => {
    const plan = plans.get(name);
    if (name === NOT_ALLOWED && taskNames(plan).every((task) => tasks.get(task)?.kind === 'Assert')) {
      findings.add(
        'conversion',
        plan.place,
        `the plan ${NOT_ALLOWED} is left out, since immutable does its work`,
      );
      return [];
    }
    findings.dropUnknownKeys(plan, ['strategy', 'phases']);
    const phases = plan
      .get('phases')
      .items()
      .map((phase) => convertPhase(phase, context));
    return [[name, { strategy: strategyOf(plan, phases, findings), phases }]];
  });
  const steps = converted.flatMap(([, { phases }]) => phases.flatMap((phase) => phase.steps));
  const stillUsed = new Set(steps.flatMap((step) => step.tasks));
  for (const name of plans.keys().flatMap((plan) => taskNames(plans.get(plan))))
    if (!stillUsed.has(name)) tasks.delete(name);
  return Object.fromEntries(converted);
}
