// Keeps a trigger's run from changing how far a rollout has got. It renders each template as the objects now are:
// with the new version and values if the rollout has applied it, and otherwise as the last complete rollout did.
// The same goes for the size of a StatefulSet, and for a child Instance.
import type { PlanRun } from '../../api/kplan-objects.ts';
import { groupKind, type KubeObject, refOf } from '../../api/kube-object.ts';
import type { StatefulSet } from '../../health/built-in-kinds.ts';
import type { ObjectRecords } from '../../instance/events.ts';
import { isLifecycleRun } from '../../instance/lifecycle.ts';
import { entriesLike, entryFor, isJob, type Yielded } from '../../objects/inventory.ts';
import { childName, childParameters } from '../../package/children.ts';
import type { Package } from '../../package/package.ts';
import { baseScope } from '../../parameters/base-scope.ts';
import { childInstanceOf } from '../../tasks/definitions/queries.ts';
import type { ChildSpec, InstanceServices } from '../../tasks/run-services.ts';
import type { Scope } from '../../template/scope.ts';
import { sameJson } from '../../util/json.ts';
import type { ReconcileContext } from '../context.ts';

type Render = (template: string, scope: Scope) => Yielded[];

/** Returns the services that replace the run's usual ones. Outside a rollout, or without triggers, there are none. */
export async function servicesDuringRollout(
  context: ReconcileContext,
  run: PlanRun,
  pkg: Package,
  usual: InstanceServices,
): Promise<Partial<InstanceServices>> {
  const { owed = [], target, previous } = context.status;
  if (!pkg.operator.triggers?.length || owed.length === 0 || !previous || sameJson(target, previous))
    return {};
  if (isLifecycleRun(context.instance, run)) return notingProgress(context, usual);
  if (!run.spec.trigger) return {};
  const { inventory } = usual;
  const earlier = await context.packageOf(previous.operatorVersion);
  return {
    render: renderAsApplied(context, pkg, earlier),
    hasRolloutReached: (template) => context.status.reachedTemplates?.includes(template) === true,
    sizeFor: sizeAsReached(context, earlier),
    rollOutChild: (child, taskContext) =>
      usual.rollOutChild(childAsReached(context, child, earlier, taskContext.scope), taskContext),
    // The rollout prunes when it is complete, and goes by the entries as it left them.
    isWanted: () => true,
    isUnwanted: async () => false,
    inventory: {
      ...inventory,
      add: (yielded, options) =>
        inventory.add(
          yielded.filter(({ object }) => !entryFor(context.status.inventory, refOf(object))),
          options,
        ),
    },
  };
}

function childMark({ name }: ChildSpec): string {
  return `Instance/${name}`;
}

/** The rollout's own run records how far it has got. */
function notingProgress(context: ReconcileContext, usual: InstanceServices): Partial<InstanceServices> {
  const note = (records: ObjectRecords): void => context.apply({ type: 'ObjectsRecorded', records });
  const reached = (template: string | undefined): void => {
    const { reachedTemplates = [] } = context.status;
    if (template && !reachedTemplates.includes(template))
      note({ reachedTemplates: [...reachedTemplates, template] });
  };
  const sized = (name: string, size: number): void =>
    note({ reachedSizes: { ...context.status.reachedSizes, [name]: size } });
  return {
    noteApplied(object, how) {
      usual.noteApplied(object, how);
      reached(entryFor(context.status.inventory, refOf(object))?.template);
      if (groupKind(object) === 'StatefulSet.apps')
        sized(object.metadata.name, (object as StatefulSet).spec.replicas ?? 1);
    },
    // These two are stored before the write, so that a pause or a crash cannot come between.
    async sizeFor(name, scope, sizeIn) {
      const size = sizeIn(scope);
      sized(name, size);
      await context.save();
      return size;
    },
    async rollOutChild(child, taskContext) {
      reached(childMark(child));
      await context.save();
      await usual.rollOutChild(child, taskContext);
    },
  };
}

/** The scope with the version and the values of the last complete rollout. */
function scopeBefore(scope: Scope, earlier: Package): Scope {
  const params = scope.previous ?? {};
  const { operator } = baseScope({
    ...scope,
    package: earlier,
    params,
    previous: params,
    previousSecrets: undefined,
  });
  return { ...scope, operator, params };
}

/** A size that the rollout changes stays where the rollout has got it, because a member may have to be drained first. */
function sizeAsReached({ status }: ReconcileContext, earlier: Package): InstanceServices['sizeFor'] {
  return async (name, scope, sizeIn) => {
    const [from, to] = [sizeIn(scopeBefore(scope, earlier)), sizeIn(scope)];
    const reached = new Map(Object.entries(status.reachedSizes ?? {})).get(name) ?? from;
    return Math.min(Math.max(reached, Math.min(from, to)), Math.max(from, to));
  };
}

/** A child that the rollout has not reached keeps its version and its values. */
function childAsReached(
  { status }: ReconcileContext,
  child: ChildSpec,
  earlier: Package,
  scope: Scope,
): ChildSpec {
  if (status.reachedTemplates?.includes(childMark(child))) return child;
  const parent = { package: earlier, scope: scopeBefore(scope, earlier) };
  for (const declared of earlier.operator.tasks.map(childInstanceOf)) {
    if (declared?.task !== child.task) continue;
    const pkg = earlier.children.get(declared.package);
    if (pkg && childName(declared, parent) === child.name)
      return { ...child, package: pkg, parameters: childParameters(declared, pkg, parent) };
  }
  return child;
}

function isSameObject(a: KubeObject, b: KubeObject): boolean {
  return groupKind(a) === groupKind(b) && a.metadata.name === b.metadata.name;
}

function renderAsApplied({ status }: ReconcileContext, target: Package, earlier: Package): Render {
  const renderTarget: Render = (template, scope) =>
    target.templates.renderObjects(template, scope).map((object) => ({ template, object }));
  const renderEarlier: Render = (template, scope) =>
    earlier.templates
      .renderObjects(template, scopeBefore(scope, earlier))
      .map((object) => ({ template, object }));
  const isReached = (template: string): boolean => status.reachedTemplates?.includes(template) === true;
  const isEarlier = (template: string): boolean =>
    !isReached(template) && earlier.templates.names.includes(template);
  return (template, scope) => {
    if (isEarlier(template)) {
      const yielded = renderEarlier(template, scope);
      // A Job is part of the trigger's own plan, and no rollout has applied it.
      if (yielded.length === 0 || !yielded.every(({ object }) => isJob(object))) return yielded;
    }
    // The new version may have moved an object to a template of another name.
    return renderTarget(template, scope).map((each) => {
      const from = entriesLike(status.inventory, [each]).find(
        (entry) => groupKind(entry) === groupKind(each.object),
      );
      if (isReached(template) || !from || !isEarlier(from.template)) return each;
      return (
        renderEarlier(from.template, scope).find(({ object }) => isSameObject(object, each.object)) ?? each
      );
    });
  };
}
