// Rendering a plan with no run: for render, verify, doctor and diff.
import { compileCel } from '../template/cel-program.ts';
import { evaluateCondition, evaluateList } from '../template/cel.ts';
import { own, valueAt } from '../template/data.ts';
import { isPlaceholder, placeholder, secretPlaceholder, type Scope } from '../template/scope.ts';
import { didYouMeanOneOf } from '../template/suggest.ts';
import { defaultInstanceName } from '../values/derived-name.ts';
import { InputError, RunLimitError } from '../values/errors.ts';
import type { Json, JsonObject } from '../values/json.ts';
import type { KubeObject } from '../values/kube-object.ts';
import { Limits } from '../values/limits.ts';
import type { ApplyTask, Package, Parameter, Phase, Plan, Step, Task } from './package.ts';
import {
  checkRules,
  isRequired,
  isSecretParameter,
  isValueFrom,
  resolveParameters,
  secretNamesOf,
} from './parameters.ts';

export interface OfflineOptions extends Partial<Pick<Scope, 'previous' | 'outputs'>> {
  /** Default: deploy. */
  plan?: string;
  /** As given: defaults are filled in, and placeholders for what is generated or comes from the cluster. */
  params?: JsonObject;
  args?: JsonObject;
  instance?: Partial<Scope['instance']>;
  platform?: Partial<Scope['platform']>;
  /** Use the secret values that are given, not placeholders. Nothing rendered may then be shown unmasked. */
  revealSecrets?: boolean;
}

export interface RenderedTemplate {
  task: ApplyTask;
  template: string;
  /** What it was rendered with, `item` included. */
  scope: Scope;
  objects: KubeObject[];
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

/** A scope around values that are taken as they are. */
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
    platform: { ...ASSUMED_PLATFORM, ...options.platform },
    secrets: { params: secretNamesOf(pkg.parameters), args: secretNamesOf(planOf(pkg, plan).parameters) },
    placeholders: true,
  };
}

/** Checks the values and the rules as an installation would, as far as they are known. */
export function offlineScope(pkg: Package, options: OfflineOptions = {}): Scope {
  const { parameters: planParameters = [] } = planOf(pkg, options.plan ?? 'deploy');
  const params = resolveOffline(pkg.parameters, options.params ?? {});
  const args = resolveOffline(planParameters, options.args ?? {});
  const scope = bareScope(pkg, { ...options, params, args });
  checkRules({ ...pkg, rules: pkg.rules.filter(({ that }) => !readsUnknown(that, scope)) }, scope);
  if (options.revealSecrets) return scope;
  return bareScope(pkg, {
    ...options,
    params: masked(pkg.parameters, params),
    args: masked(planParameters, args),
  });
}

function resolveOffline(declarations: Parameter[], given: JsonObject): JsonObject {
  const unknown = new Map<string, Json>();
  for (const declaration of declarations) {
    const { name, generate } = declaration;
    const value = own(given, name) ?? null;
    const secret = isSecretParameter(declaration);
    if (isValueFrom(value) || (secret && value === null && (generate || isRequired(declaration)))) {
      unknown.set(name, secret ? secretPlaceholder(name) : placeholder(name));
    }
  }
  const known = resolveParameters(
    declarations.filter(({ name }) => !unknown.has(name)),
    Object.fromEntries(Object.entries(given).filter(([name]) => !unknown.has(name))),
  );
  return { ...known, ...Object.fromEntries(unknown) };
}

/** An unset secret stays so, since templates branch on that. */
function masked(declarations: Parameter[], values: JsonObject): JsonObject {
  const names = secretNamesOf(declarations).filter((name) => values[name] !== null && values[name] !== '');
  return { ...values, ...Object.fromEntries(names.map((name) => [name, secretPlaceholder(name)])) };
}

/** Whether a CEL expression depends on something that only a run can know. */
export function readsUnknown(expression: string, scope: Scope): boolean {
  return compileCel(expression).reads.some(({ name, path }) => {
    const root = own(scope as unknown as JsonObject, name);
    if (name === 'outputs') return valueAt(root, path.slice(0, 1)) === undefined || path.length === 0;
    return name === 'run'
      ? path[0] !== 'plan'
      : isPlaceholder(root) || isPlaceholder(valueAt(root, path.slice(0, 1)));
  });
}

/** An unknown condition counts as true, and an unknown list as one unknown item. */
function passes({ when, forEach }: Pick<Phase | Step, 'when' | 'forEach'>, scope: Scope): Scope[] {
  let scopes = [scope];
  if (forEach !== undefined) {
    const items = readsUnknown(forEach, scope) ? [placeholder('item')] : evaluateList(forEach, scope);
    if (items.length > Limits.forEachItems)
      throw new RunLimitError(`forEach gives ${items.length} items; the limit is ${Limits.forEachItems}`);
    scopes = items.map((item) => ({ ...scope, item }));
  }
  return scopes.filter(
    (each) => when === undefined || readsUnknown(when, each) || evaluateCondition(when, each),
  );
}

/** The tasks that `scope.run.plan` would run, in order. An Apply's own `when` has not been asked. */
export function plannedTasks(pkg: Package, scope: Scope): { task: Task; scope: Scope }[] {
  const plan = planOf(pkg, scope.run.plan);
  const tasks = new Map(pkg.operator.tasks.map((task) => [task.name, task]));
  const ofStep = (step: Step, outer: Scope): { task: Task; scope: Scope }[] =>
    passes(step, outer).flatMap((inner) =>
      step.tasks.flatMap((name) => tasks.get(name) ?? []).map((task) => ({ task, scope: inner })),
    );
  const ending = { ...scope, run: { ...scope.run, failed: false } };
  return [
    ...plan.phases.flatMap((phase) =>
      passes(phase, scope).flatMap((inner) => phase.steps.flatMap((step) => ofStep(step, inner))),
    ),
    ...(plan.finally ?? []).flatMap((step) => ofStep(step, ending)),
  ];
}

/** What the Apply tasks of `scope.run.plan` would apply, in order. */
export function renderPlan(pkg: Package, planScope: Scope): RenderedTemplate[] {
  return plannedTasks(pkg, planScope).flatMap(({ task, scope }) => {
    if (task.kind !== 'Apply' || passes(task.spec, scope).length === 0) return [];
    return task.spec.resources.map((template) => ({
      task,
      template,
      scope,
      objects: pkg.templates.renderObjects(template, scope),
    }));
  });
}
