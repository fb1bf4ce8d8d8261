// What a write has to know about the rest of the package. Nothing is rendered until it is asked for.
import type { KubeObject, ObjectRef } from '../../api/kube-object.ts';
import type { OperatorTask, Package } from '../../package/package.ts';
import { predictObjects } from '../../package/prediction/rendering.ts';
import { possibleTasks } from '../../package/prediction/tasks.ts';
import type { Wanted } from '../../package/prediction/wanted.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject } from '../../util/json.ts';
import { wantedByChild } from './moves.ts';

interface Child {
  name: string;
  wanted?: Wanted;
}

/** The package around the object that is written. */
export interface Surroundings {
  /** False for an object of the Instance that this rollout is going to prune. */
  isWanted(ref: ObjectRef): boolean | Promise<boolean>;
  /** What the package's tasks apply, as far as it can be rendered now. A namespace may be left out. */
  yielded(): KubeObject[];
  /** The children that its tasks write, and what each will want, where that can be told now. */
  children(): Child[];
  hasScaleTask: boolean;
}

function ifRenderable<T>(render: () => T[]): T[] {
  try {
    return render();
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

function childOf({ name: task, spec }: OperatorTask, pkg: Package, scope: Scope): Child {
  const { templates } = pkg;
  const name =
    spec.instanceName === undefined
      ? `${scope.instance.name}-${task}`
      : templates.renderText(spec.instanceName, scope);
  const child = pkg.children.get(spec.package);
  const [given] = ifRenderable(() => [
    templates.renderValue(spec.parameters ?? {}, scope, { allowSecrets: true }),
  ]);
  if (!child || !isJsonObject(given)) return { name };
  const params = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
  return { name, wanted: wantedByChild(child, { name, namespace: scope.instance.namespace }, params) };
}

export function surroundingsOf(pkg: Package, scope: Scope, isWanted: Surroundings['isWanted']): Surroundings {
  let yielded: KubeObject[] | undefined;
  let children: Child[] | undefined;
  return {
    isWanted,
    hasScaleTask: pkg.operator.tasks.some(({ kind }) => kind === 'Scale'),
    yielded: () =>
      (yielded ??= [...possibleTasks(pkg, scope)].flatMap(({ task, scope: at }) =>
        (task.kind === 'Apply' ? task.spec.resources : []).flatMap((each) =>
          predictObjects(pkg, each, at).objects.map(({ object }) => object),
        ),
      )),
    children: () =>
      (children ??= [...possibleTasks(pkg, scope)].flatMap(({ task, scope: at }) =>
        task.kind === 'Operator' ? ifRenderable(() => [childOf(task, pkg, at)]) : [],
      )),
  };
}
