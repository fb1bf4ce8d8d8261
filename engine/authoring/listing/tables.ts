// Lists a package's parameters, plans and tasks as rows, for both the terminal and Markdown.
import { type PlacedStep, stepsByTask, stepsOfPlan } from '../../package/outline.ts';
import type { OperatorFile, Package, Parameter, Plan, Task } from '../../package/package.ts';
import { hasEntries } from '../../package/parameters/entries.ts';
import { isRequired, isSecretParameter } from '../../package/parameters/parameters.ts';
import { type Cell, literal, sentence, type Table } from './cells.ts';
import { roleTable, scheduleTable, triggerTable, variableTable } from './reactions.ts';

export const SUBJECTS = [
  'parameters',
  'plans',
  'tasks',
  'triggers',
  'schedules',
  'roles',
  'variables',
] as const;
/** The part of a package that a table lists. */
export type Subject = (typeof SUBJECTS)[number];

function defaultOf(parameter: Parameter): Cell {
  if (parameter.generate) return 'generated';
  if (isRequired(parameter)) return 'required';
  const value = parameter.default ?? null;
  return value === null ? 'none' : { code: [literal(value)] };
}

function describe(parameter: Parameter): string {
  const { name, generate, description, enum: choices, minimum, maximum } = parameter;
  return [
    sentence(description),
    choices && `One of: ${choices.map(literal).join(', ')}.`,
    minimum !== undefined && `At least ${minimum}.`,
    maximum !== undefined && `At most ${maximum}.`,
    generate?.certificate && `Issued by ${generate.certificate.issuer}.`,
    hasEntries(parameter) && `Set one entry as ${name}.KEY.`,
    isSecretParameter(parameter) && 'Secret.',
  ]
    .filter(Boolean)
    .join(' ');
}

function typeOf(parameter: Parameter): string {
  const { generate, type = 'string' } = parameter;
  if (generate?.ca) return 'CA';
  if (!generate?.certificate) return type;
  return hasEntries(parameter) ? 'map of certificates' : 'certificate';
}

function parameterRow(parameter: Parameter): Cell[] {
  return [{ code: [parameter.name] }, typeOf(parameter), defaultOf(parameter)];
}

function parameterTable({ parameters, operator }: Package): Table {
  const usual = Object.hasOwn(operator.plans, 'update') ? 'update' : 'deploy';
  return {
    headings: ['Name', 'Type', 'Default', 'A change runs', 'Description'],
    rows: parameters.map((parameter) => [
      ...parameterRow(parameter),
      parameter.immutable ? 'immutable' : { code: [parameter.trigger ?? usual] },
      describe(parameter),
    ]),
  };
}

/** The parameters that are given when a plan is triggered. */
export function argumentTable({ parameters = [] }: Plan): Table {
  return {
    headings: ['Name', 'Type', 'Default', 'Description'],
    rows: parameters.map((parameter) => [...parameterRow(parameter), describe(parameter)]),
  };
}

/** A column of the plans' table. One that is `optional` is left out if no plan has anything in it. */
interface PlanColumn {
  heading: string;
  optional?: boolean;
  of(name: string, plan: Plan, steps: PlacedStep[]): string[];
}

/** A package whose steps only list tasks is outlined by its phases, and any other by its steps. */
function outlineColumn({ tasks, plans }: OperatorFile): PlanColumn {
  const calls = Object.entries(plans).some(([name, plan]) =>
    stepsOfPlan(name, plan).some(({ step }) => step.plan),
  );
  if (!calls && !tasks.some(({ plan }) => plan))
    return { heading: 'Phases', of: (_name, { phases }) => phases.map(({ name }) => name) };
  return {
    heading: 'Steps',
    of: (_name, { phases }) =>
      phases.flatMap(({ name, steps }) =>
        steps.map((step) => (phases.length > 1 ? `${name}/` : '') + step.name),
      ),
  };
}

function planColumns(operator: OperatorFile): PlanColumn[] {
  const { triggers = [], schedules = [] } = operator;
  return [
    { heading: 'Name', of: (name) => [name] },
    outlineColumn(operator),
    {
      heading: 'Calls',
      optional: true,
      of: (_name, _plan, steps) => [...new Set(steps.flatMap(({ step }) => step.plan ?? []))],
    },
    {
      heading: 'Can undo',
      optional: true,
      of: (_name, _plan, steps) => steps.flatMap(({ step }) => (step.undo ? step.name : [])),
    },
    {
      heading: 'Triggers',
      optional: true,
      of: (name) => triggers.filter(({ plan }) => plan === name).map((trigger) => trigger.name),
    },
    {
      heading: 'Schedule',
      optional: true,
      of: (name) => schedules.flatMap(({ plan, cron }) => (plan === name && cron ? cron : [])),
    },
    { heading: 'Parameters', of: (_name, { parameters = [] }) => parameters.map(({ name }) => name) },
  ];
}

function planTable({ operator }: Package): Table {
  const plans = Object.entries(operator.plans);
  const columns = planColumns(operator)
    .map((column) => ({
      ...column,
      cells: plans.map(([name, plan]) => column.of(name, plan, stepsOfPlan(name, plan))),
    }))
    .filter(({ optional, cells }) => !optional || cells.flat().length > 0);
  return {
    headings: [...columns.map(({ heading }) => heading), 'Description'],
    rows: plans.map(([, plan], row) => [
      ...columns.map(({ cells }) => ({ code: cells[row] ?? [] })),
      [
        plan.internal && 'Internal.',
        sentence(plan.description),
        plan.interruptible && 'A new spec interrupts it.',
      ]
        .filter(Boolean)
        .join(' '),
    ]),
  };
}

function taskTable({ operator }: Package): Table {
  const steps = stepsByTask(operator);
  const plansOf = (task: Task): string[] => [...new Set(steps.get(task)?.map(({ planName }) => planName))];
  return {
    headings: ['Name', 'Kind', 'Plans', 'Description'],
    rows: operator.tasks.map((task) => [
      { code: [task.name] },
      task.kind,
      { code: plansOf(task) },
      sentence(task.description),
    ]),
  };
}

export const tables: Record<Subject, (pkg: Package) => Table> = {
  parameters: parameterTable,
  plans: planTable,
  tasks: taskTable,
  triggers: triggerTable,
  schedules: scheduleTable,
  roles: roleTable,
  variables: variableTable,
};
