// This module makes up the values to predict a plan with when there is no Instance: for render, verify, doctor and tests.
import { defaultInstanceName } from '../api/derived-name.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { appliedTemplates, rememberedBy } from '../tasks/definitions/queries.ts';
import { evaluateCondition } from '../template/cel/evaluate.ts';
import { own } from '../template/data.ts';
import { placeholder, secretPlaceholder, type Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import type { Json, JsonObject } from '../util/json.ts';
import { didYouMeanOneOf } from '../util/suggest.ts';
import type { Package, Parameter, Plan, Task } from './package.ts';
import { declarationOf, isDependent, splitEntryName } from './parameters/entries.ts';
import {
  checkRules,
  isRequired,
  isSecretParameter,
  isValueFrom,
  resolveParameters,
  secretNamesOf,
} from './parameters/parameters.ts';
import { dependsOnRun } from './prediction/conditions.ts';
import { predictObjects } from './prediction/rendering.ts';
import { predictTasks, withUnknown } from './prediction/tasks.ts';

/** These are the values that the user gives in place of an Instance. */
export interface OfflineOptions extends Partial<Pick<Scope, 'previous' | 'outputs' | 'state'>> {
  /** Default: deploy. */
  plan?: string;
  /**
   * The values as the user gave them. Defaults are added, and placeholders replace generated and `valueFrom` values.
   */
  params?: JsonObject;
  args?: JsonObject;
  instance?: Partial<Scope['instance']>;
  platform?: Partial<Scope['platform']>;
  /** Use the secret values that are given, not placeholders. Nothing rendered may then be shown unmasked. */
  revealSecrets?: boolean;
}

/** This holds the objects that one task would apply from one template. */
export interface RenderedTemplate {
  task: Task;
  template: string;
  /** What it was rendered with, `item` included. */
  scope: Scope;
  objects: KubeObject[];
}

interface OfflineValues {
  values: JsonObject;
  /** The names whose values are placeholders. */
  unknown: string[];
}

const ASSUMED_PLATFORM = { kubernetesVersion: 'v1.34.0', clusterDomain: 'cluster.local', assignsUids: false };

export function planOf({ operator }: Pick<Package, 'operator'>, name: string): Plan {
  const plan = own(operator.plans, name);
  if (!plan)
    throw new InputError(
      `${operator.name} has no plan ${name}${didYouMeanOneOf(name, Object.keys(operator.plans))}`,
    );
  return plan;
}

/** Returns a scope with the given values, without checking them or adding defaults. */
export function bareScope(pkg: Package, options: OfflineOptions): Scope {
  const { name, operatorVersion, appVersion = null } = pkg.operator;
  const { plan = 'deploy', params = {}, args = {}, outputs = {}, instance } = options;
  return {
    params,
    args,
    // Any other plan runs on an Instance that has been rolled out.
    previous: options.previous === undefined && plan !== 'deploy' ? params : (options.previous ?? null),
    instance: {
      name: instance?.name ?? defaultInstanceName({ name }),
      namespace: instance?.namespace ?? 'default',
    },
    operator: { name, version: operatorVersion, appVersion },
    run: { id: 'preview', plan },
    outputs,
    variables: pkg.variables,
    state: { ...unknownState(pkg, options), ...options.state },
    platform: { ...ASSUMED_PLATFORM, ...options.platform },
    secrets: { params: secretNamesOf(pkg.parameters), args: secretNamesOf(planOf(pkg, plan).parameters) },
    placeholders: true,
  };
}

/** Placeholders for the keys that earlier runs may have stored. A first rollout has none, and a given state is whole. */
function unknownState(
  { operator }: Package,
  { plan = 'deploy', previous, state }: OfflineOptions,
): JsonObject {
  if (state || (plan === 'deploy' && !previous)) return {};
  const keys = operator.tasks.flatMap((task) => Object.keys(rememberedBy(task)));
  return Object.fromEntries(keys.map((key) => [key, placeholder(`state.${key}`)]));
}

/** Checks the values and the rules as an installation would, as far as they are known. */
export function offlineScope(pkg: Package, options: OfflineOptions = {}): Scope {
  const { parameters: planParameters = [] } = planOf(pkg, options.plan ?? 'deploy');
  const params = withoutSwitchedOff(pkg, options, resolveOffline(pkg.parameters, options.params ?? {}));
  const args = resolveOffline(planParameters, options.args ?? {});
  const scope = scopeAround(pkg, options, params, args);
  checkRules({ ...pkg, rules: pkg.rules.filter(({ that }) => !dependsOnRun(that, scope)) }, scope);
  if (options.revealSecrets) return scope;
  return scopeAround(pkg, options, masked(pkg.parameters, params), masked(planParameters, args));
}

function scopeAround(
  pkg: Package,
  options: OfflineOptions,
  params: OfflineValues,
  args: OfflineValues,
): Scope {
  const scope = bareScope(pkg, { ...options, params: params.values, args: args.values });
  const roots = scope.previous === scope.params ? ['params', 'previous'] : ['params'];
  return withUnknown(
    scope,
    'run.id',
    ...roots.flatMap((root) => params.unknown.map((name) => `${root}.${name}`)),
    ...args.unknown.map((name) => `args.${name}`),
    ...Object.keys(unknownState(pkg, options)).map((key) => `state.${key}`),
  );
}

function resolveOffline(declarations: Parameter[], given: JsonObject): OfflineValues {
  const unknown = new Map<string, Json>();
  for (const declaration of declarations) {
    const { name, generate } = declaration;
    const value = own(given, name) ?? null;
    const secret = isSecretParameter(declaration);
    if (
      isValueFrom(value) ||
      isDependent(declaration) ||
      (secret && value === null && (generate || isRequired(declaration)))
    ) {
      unknown.set(name, secret ? secretPlaceholder(name) : placeholder(name));
    }
  }
  const isUnknown = (name: string): boolean =>
    unknown.has(splitEntryName(name)[0]) && declarationOf(declarations, name) !== undefined;
  const known = resolveParameters(
    declarations.filter(({ name }) => !unknown.has(name)),
    Object.fromEntries(Object.entries(given).filter(([name]) => !isUnknown(name))),
  );
  return { values: { ...known, ...Object.fromEntries(unknown) }, unknown: [...unknown.keys()] };
}

/** A generated value whose condition is known to be false is null, as it is in a run. */
function withoutSwitchedOff(pkg: Package, options: OfflineOptions, params: OfflineValues): OfflineValues {
  const scope = scopeAround(pkg, options, params, { values: {}, unknown: [] });
  const off = pkg.parameters
    .filter(
      ({ generate: { when } = {} }) => when && !dependsOnRun(when, scope) && !evaluateCondition(when, scope),
    )
    .map(({ name }) => name);
  return {
    values: { ...params.values, ...Object.fromEntries(off.map((name) => [name, null])) },
    unknown: params.unknown.filter((name) => !off.includes(name)),
  };
}

/** Replaces secret values with placeholders. An unset secret stays unset, because templates test for that. */
function masked(declarations: Parameter[], { values, unknown }: OfflineValues): OfflineValues {
  const names = secretNamesOf(declarations).filter((name) => values[name] !== null && values[name] !== '');
  const placeholders = Object.fromEntries(names.map((name) => [name, secretPlaceholder(name)]));
  return { values: { ...values, ...placeholders }, unknown: [...unknown, ...names] };
}

/** Returns what the Apply tasks of `scope.run.plan` would apply in a run that succeeds, in order. */
export function renderPlan(pkg: Package, planScope: Scope): RenderedTemplate[] {
  const tasks = [...predictTasks(pkg, planOf(pkg, planScope.run.plan), planScope)];
  return tasks.flatMap(({ task, scope, switchedOff }) => {
    if (switchedOff) return [];
    return appliedTemplates(task).map((template) => {
      const { objects, error } = predictObjects(pkg, template, scope);
      if (error) throw error;
      return { task, template, scope, objects: objects.map(({ object }) => object) };
    });
  });
}
