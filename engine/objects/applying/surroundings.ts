// Tells a write what the rest of the package applies. Nothing is rendered until it is asked for.
import type { KubeObject } from '../../api/kube-object.ts';
import { isChartTemplate } from '../../package/chart-tasks/releases.ts';
import { childName } from '../../package/children.ts';
import type { Package } from '../../package/package.ts';
import { predictObjects } from '../../package/prediction/rendering.ts';
import { possibleTasks } from '../../package/prediction/tasks.ts';
import type { TaskChild } from '../../tasks/definitions/definition.ts';
import { appliedTemplates, childInstanceOf, setsReplicas } from '../../tasks/definitions/queries.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject } from '../../util/json.ts';
import type { Yielded } from '../inventory.ts';
import { wantedByChild } from './moves.ts';
import type { Child, Surroundings } from './write-options.ts';

export type { Surroundings };

function ifRenderable<T>(render: () => T[]): T[] {
  try {
    return render();
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

function childOf(spec: TaskChild, pkg: Package, scope: Scope): Child {
  const { templates } = pkg;
  const name = childName(spec, { package: pkg, scope });
  const child = pkg.children.get(spec.package);
  const [given] = ifRenderable(() => [
    templates.renderValue(spec.parameters ?? {}, scope, { allowSecrets: true }),
  ]);
  if (!child || !isJsonObject(given)) return { name };
  const params = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  return { name, wanted: wantedByChild(child, { name, namespace: scope.instance.namespace }, params) };
}

/** A chart's objects cannot be predicted, so they are taken from `known`. */
export function surroundingsOf(
  pkg: Package,
  scope: Scope,
  isWanted: Surroundings['isWanted'],
  known: Yielded[] = [],
): Surroundings {
  let yielded: KubeObject[] | undefined;
  let children: Child[] | undefined;
  return {
    isWanted,
    hasScaleTask: pkg.operator.tasks.some(setsReplicas),
    yielded: () =>
      (yielded ??= [
        ...[...possibleTasks(pkg, scope)].flatMap(({ task, scope: at }) =>
          appliedTemplates(task).flatMap((each) => predictObjects(pkg, each, at).objects),
        ),
        ...known.filter(({ template }) => isChartTemplate(template)),
      ].map(({ object }) => object)),
    children: () =>
      (children ??= [...possibleTasks(pkg, scope)].flatMap(({ task, scope: at }) => {
        const child = childInstanceOf(task);
        return child ? ifRenderable(() => [childOf(child, pkg, at)]) : [];
      })),
  };
}
