// Works out which plans a change calls for, and in which order they are owed.
import type { InstanceStatus } from '../api/kplan-objects.ts';
import { tasksOfPhases } from '../package/calls/call-graph.ts';
import { chartNameOf, chartTemplate } from '../package/chart-tasks/releases.ts';
import type { Package, Parameter } from '../package/package.ts';
import { inventoryTemplatesOf } from '../package/prediction/wanted.ts';
import { chartAppliedBy } from '../tasks/definitions/queries.ts';
import { type JsonObject, sameJson } from '../util/json.ts';

/** The parts of a package that decide which plans a change calls for. */
export type Declarations = Pick<Package, 'operator' | 'parameters'>;

/** A package version with its parameter values, before or after a change. */
export interface Version {
  operatorVersion: string;
  /** The values in effect. Secret values are in plain text. */
  params: JsonObject;
  /** The values that the spec sets. The others are defaults, or generated. */
  given?: JsonObject;
  /** Secret parameters whose value has gone missing. They count as changed. */
  lost?: string[];
}

function firstOf({ operator }: Declarations, names: string[]): string {
  return names.find((name) => Object.hasOwn(operator.plans, name)) ?? 'deploy';
}

/** The plan for a change that names none of its own. */
export function updatePlan(pkg: Declarations): string {
  return firstOf(pkg, ['update']);
}

/** A parameter that only one of the versions has is part of the upgrade, not a change of its own. */
function changedParameters(from: Version, to: Version): string[] {
  return Object.keys(to.params).filter(
    (name) =>
      from.lost?.includes(name) ||
      (Object.hasOwn(from.params, name) && !sameJson(from.params[name], to.params[name])),
  );
}

/** Whether the parameter changed only because the new version has another default. */
function hasNewDefault({ name, generate }: Parameter, from: Version, to: Version): boolean {
  const isGiven = [from, to].some(({ given }) => (given?.[name] ?? null) !== null);
  return from.operatorVersion !== to.operatorVersion && !isGiven && !generate && !from.lost?.includes(name);
}

export function plansCalledFor(pkg: Declarations, from: Version | undefined, to: Version): string[] {
  if (!from) return ['deploy'];
  const changed = new Set(changedParameters(from, to));
  const triggers = pkg.parameters
    .filter(({ name }) => changed.has(name))
    .flatMap((each) => each.trigger ?? (hasNewDefault(each, from, to) ? [] : updatePlan(pkg)));
  const upgrade = from.operatorVersion === to.operatorVersion ? [] : [firstOf(pkg, ['upgrade', 'update'])];
  return [...new Set([...upgrade, ...triggers])];
}

/** Adds plans to those still owed. A first deploy leads, then upgrade, then the rest in the order declared. */
export function withOwed(pkg: Declarations, status: InstanceStatus, plans: string[]): string[] {
  const owed = new Set([...(status.owed ?? []), ...plans]);
  const declared = Object.keys(pkg.operator.plans);
  // Any other plan could apply the new version before upgrade has migrated the data.
  const order = new Set([...(status.previous ? [] : ['deploy']), 'upgrade', ...declared]);
  return [...order].filter((name) => owed.has(name) && declared.includes(name));
}

/** Returns `update` if that plan applies all of these templates, and otherwise `deploy`. */
export function repairPlan(pkg: Package, templates: string[]): string {
  const tasks = tasksOfPhases(pkg.operator, 'update');
  const applied = tasks.flatMap(inventoryTemplatesOf);
  const releases = tasks
    .flatMap((task) => chartAppliedBy(task) ?? [])
    .map((chart) => chartTemplate({ chartName: chartNameOf(pkg, chart), releaseName: '' }));
  const isApplied = (template: string): boolean =>
    applied.includes(template) || releases.some((start) => template.startsWith(start));
  return templates.every(isApplied) ? 'update' : 'deploy';
}
