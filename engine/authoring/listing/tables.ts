// Lists a package's parameters, plans and tasks as rows, for both the terminal and Markdown.
import { allSteps } from '../../package/outline.ts';
import type { Package, Parameter, Plan, Task } from '../../package/package.ts';
import { isRequired, isSecretParameter } from '../../package/parameters/parameters.ts';
import type { Json } from '../../util/json.ts';

export const SUBJECTS = ['parameters', 'plans', 'tasks'] as const;
/** The part of a package that a table lists. */
export type Subject = (typeof SUBJECTS)[number];

/** A cell holds prose, or names and values that Markdown shows as code. */
export type Cell = string | { code: string[] };

/** The headings and rows of a listing. */
export interface Table {
  headings: string[];
  rows: Cell[][];
}

function literal(value: Json): string {
  const plain = typeof value === 'string' && /^\S(.*\S)?$/.test(value);
  return plain ? value : JSON.stringify(value);
}

function defaultOf(parameter: Parameter): Cell {
  if (parameter.generate) return 'generated';
  if (isRequired(parameter)) return 'required';
  const value = parameter.default ?? null;
  return value === null ? 'none' : { code: [literal(value)] };
}

function sentence(text = ''): string {
  return text.trim().replace(/[^.!?]$/, '$&.');
}

function describe(parameter: Parameter): string {
  const { description, enum: choices, minimum, maximum } = parameter;
  return [
    sentence(description),
    choices && `One of: ${choices.map(literal).join(', ')}.`,
    minimum !== undefined && `At least ${minimum}.`,
    maximum !== undefined && `At most ${maximum}.`,
    isSecretParameter(parameter) && 'Secret.',
  ]
    .filter(Boolean)
    .join(' ');
}

function parameterRow(parameter: Parameter): Cell[] {
  return [{ code: [parameter.name] }, parameter.type ?? 'string', defaultOf(parameter)];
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

function namesOf(items: readonly { name: string }[] = []): Cell {
  return { code: items.map(({ name }) => name) };
}

function planTable({ operator }: Package): Table {
  return {
    headings: ['Name', 'Phases', 'Parameters', 'Description'],
    rows: Object.entries(operator.plans).map(([name, plan]) => [
      { code: [name] },
      namesOf(plan.phases),
      namesOf(plan.parameters),
      sentence(plan.description),
    ]),
  };
}

function taskTable({ operator }: Package): Table {
  const steps = allSteps(operator);
  const plansOf = ({ name }: Task): string[] => [
    ...new Set(steps.filter(({ step }) => step.tasks.includes(name)).map(({ planName }) => planName)),
  ];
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
};
