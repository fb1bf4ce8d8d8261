// Keeps a trigger's run from changing how far a rollout has got. It renders each template as the objects now are:
// with the new version and values if the rollout has applied it, and otherwise as the last complete rollout did.
import type { PlanRun } from '../../api/kplan-objects.ts';
import { groupKind, type KubeObject, refOf } from '../../api/kube-object.ts';
import { isLifecycleRun } from '../../instance/lifecycle.ts';
import { entriesLike, entryFor, isJob, type Yielded } from '../../objects/inventory.ts';
import type { Package } from '../../package/package.ts';
import { baseScope } from '../../parameters/base-scope.ts';
import type { InstanceServices } from '../../tasks/run-services.ts';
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
  if (isLifecycleRun(context.instance, run)) return { noteApplied: notingTemplates(context, usual) };
  if (!run.spec.trigger) return {};
  const { inventory } = usual;
  return {
    render: renderAsApplied(context, pkg, await context.packageOf(previous.operatorVersion)),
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

function notingTemplates(
  context: ReconcileContext,
  usual: InstanceServices,
): InstanceServices['noteApplied'] {
  return (object, how) => {
    usual.noteApplied(object, how);
    const { inventory, reachedTemplates = [] } = context.status;
    const template = entryFor(inventory, refOf(object))?.template;
    if (!template || reachedTemplates.includes(template)) return;
    context.apply({
      type: 'ObjectsRecorded',
      records: { reachedTemplates: [...reachedTemplates, template] },
    });
  };
}

function isSameObject(a: KubeObject, b: KubeObject): boolean {
  return groupKind(a) === groupKind(b) && a.metadata.name === b.metadata.name;
}

function renderAsApplied({ status }: ReconcileContext, target: Package, earlier: Package): Render {
  const renderTarget: Render = (template, scope) =>
    target.templates.renderObjects(template, scope).map((object) => ({ template, object }));
  const renderEarlier: Render = (template, scope) => {
    const params = scope.previous ?? {};
    const { operator } = baseScope({
      ...scope,
      package: earlier,
      params,
      previous: params,
      previousSecrets: undefined,
    });
    const objects = earlier.templates.renderObjects(template, { ...scope, operator, params });
    return objects.map((object) => ({ template, object }));
  };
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
