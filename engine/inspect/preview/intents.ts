// This module works out from the package alone what its plans would do. It is pure.
import type { InstanceStatus } from '../../api/kplan-objects.ts';
import { keyOf, nameOf, refOf } from '../../api/kube-object.ts';
import { entriesOf, isJob, type Yielded } from '../../objects/inventory.ts';
import { planOf } from '../../package/offline-scope.ts';
import type { Package } from '../../package/package.ts';
import { isIdentified, type PredictedObject, predictObjects } from '../../package/prediction/rendering.ts';
import { PredictedState } from '../../package/prediction/state.ts';
import {
  possibleTasks,
  type PredictedTask,
  predictTasks,
  withUnknown,
} from '../../package/prediction/tasks.ts';
import {
  appliedBy,
  chartAppliedBy,
  childInstanceOf,
  objectsOf,
  statefulSetChangedBy,
} from '../../tasks/definitions/queries.ts';
import { definitionOf } from '../../tasks/definitions/registry.ts';
import { placeholder, type Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

/** An intent is one object that a task would apply or delete. */
export interface Intent extends Yielded, Pick<PredictedObject, 'unknown'> {
  /** `switchOff` is an Apply whose condition is false: it removes only what is not wanted. */
  verb: 'apply' | 'delete' | 'switchOff';
  task: string;
  /** False if it depends on what earlier tasks find. */
  certain: boolean;
  /** A run may take another branch of the template. */
  guessed: boolean;
  preserve?: string[];
  /** An earlier task removes the obstacle, so a refusal of the dry run does not mean that the run would fail. */
  remade?: boolean;
  /** The Helm release that is taken over before the object is applied. */
  helmRelease?: string;
}

/** An action is something that a task would do and that no diff can show, such as a Job or a restart. */
export interface Action {
  task: string;
  description: string;
  /** False if it depends on what earlier tasks find. */
  certain: boolean;
}

/** This is everything that some plans would do. */
export interface Intents {
  /** In order. */
  objects: Intent[];
  /** What no diff can show, such as Jobs and restarts. */
  actions: Action[];
  /** Templates that are switched off, and cannot be rendered any more. */
  dropped: Set<string>;
  /** The tasks that write a child Instance. */
  children: PredictedTask[];
  /** The tasks that apply a chart, whose objects only Helm can tell. `isFirst` says that no task acts before one. */
  charts: { predicted: PredictedTask; isFirst: boolean }[];
}

function noIntents(): Intents {
  return { objects: [], actions: [], dropped: new Set(), children: [], charts: [] };
}

function actionsOf(predicted: PredictedTask, pkg: Package): string[] {
  const { task, scope } = predicted;
  const render = (template: string | number): string => pkg.templates.renderText(String(template), scope);
  try {
    return [definitionOf(task).preview(task, render) ?? []].flat();
  } catch (error) {
    if (predicted.certain || !(error instanceof InputError)) throw error;
    return [`fail: ${error.message}`];
  }
}

/** Returns its actions: the Jobs, and the objects whose names only a run can know. */
function addObjects(intents: Intents, predicted: PredictedTask, pkg: Package): string[] {
  const { task, scope, certain, switchedOff } = predicted;
  const listed = objectsOf(task);
  if (!listed) return [];
  const { action, templates, preserve } = listed;
  const verb = switchedOff ? 'switchOff' : action;
  return templates.flatMap((template) => {
    const { objects, guessed, error, doubtful } = predictObjects(pkg, template, scope);
    if (error && switchedOff) intents.dropped.add(template);
    else if (error && certain && !doubtful) throw error;
    else if (error) return `${verb} the objects of ${template}, which only the run can render`;
    const isShown = (each: PredictedObject): boolean => !isJob(each.object) && isIdentified(each);
    for (const { object, unknown } of objects.filter(isShown))
      intents.objects.push({ template, object, unknown, verb, task: task.name, certain, guessed, preserve });
    return objects
      .filter((each) => !switchedOff && !isShown(each))
      .map(({ object }) => `${verb === 'apply' && isJob(object) ? 'run' : verb} ${nameOf(object)}`);
  });
}

/** It assumes that the runs succeed. Arguments that are not `given` have their defaults. */
export function intentsOfPlans(pkg: Package, base: Scope, plans: string[], given?: JsonObject): Intents {
  const intents = noIntents();
  // Each plan sees what those before it would have stored.
  const state = new PredictedState(pkg);
  const tasks = plans.flatMap((name) => {
    const plan = planOf(pkg, name);
    const defaults = (plan.parameters ?? []).map((each) => [each.name, each.default ?? null] as const);
    const args = { ...Object.fromEntries(defaults), ...given };
    const scope = withUnknown({ ...base, args, run: { id: placeholder('run.id'), plan: name } }, 'run.id');
    return [...predictTasks(pkg, plan, scope, { state })];
  });
  let expands = false;
  for (const predicted of tasks) {
    const { task, certain } = predicted;
    const first = intents.objects.length;
    const actions = [...addObjects(intents, predicted, pkg), ...actionsOf(predicted, pkg)];
    intents.actions.push(...actions.map((description) => ({ task: task.name, description, certain })));
    if (childInstanceOf(task)) intents.children.push(predicted);
    if (chartAppliedBy(task)) intents.charts.push({ predicted, isFirst: predicted === tasks[0] });
    expands ||= statefulSetChangedBy(task, 'claimTemplates') !== undefined;
    for (const intent of intents.objects.slice(first))
      intent.remade = expands && intent.object.kind === 'StatefulSet';
  }
  return intents;
}

/** What any run of any plan could apply. */
function possibleApplies(pkg: Package, base: Scope): Intent[] {
  const possible = noIntents();
  for (const predicted of possibleTasks(pkg, base)) {
    // A run that began now would render its objects with the live state.
    const unknown = predicted.scope.unknown?.filter((name) => !/^state(\.|$)/.test(name));
    const scope = { ...predicted.scope, state: base.state, unknown };
    if (appliedBy(predicted.task)) addObjects(possible, { ...predicted, scope }, pkg);
  }
  return possible.objects;
}

/** The objects that the rollouts have made, as the spec says that they should be now. */
export function intentsOfInventory(pkg: Package, base: Scope, status: InstanceStatus | undefined): Intents {
  const entries = entriesOf(status?.inventory).filter(({ prunable }) => prunable);
  const recorded = new Map(entries.map((entry) => [keyOf(entry), entry]));
  const chosen = new Map<string, Intent>();
  for (const intent of possibleApplies(pkg, base)) {
    const ref = refOf(intent.object);
    const entry =
      recorded.get(keyOf({ ...ref, namespace: ref.namespace || base.instance.namespace })) ??
      recorded.get(keyOf({ ...ref, namespace: undefined }));
    const earlier = entry && chosen.get(keyOf(entry));
    // Several templates may yield one object. The one that last did counts, unless it has been renamed.
    if (!entry || (earlier && intent.template !== entry.template)) continue;
    const preserve = [...new Set([...(earlier?.preserve ?? []), ...(intent.preserve ?? [])])];
    chosen.set(keyOf(entry), { ...intent, preserve });
  }
  const charts = [...possibleTasks(pkg, base)]
    .filter(({ task }) => chartAppliedBy(task))
    .map((predicted) => ({ predicted, isFirst: false }));
  return { ...noIntents(), objects: [...chosen.values()], charts };
}
