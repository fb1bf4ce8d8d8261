// What a write has to know about the rest of the package. Nothing is rendered until it is asked for.
import type { Package } from '../../package/package.ts';
import { evaluateCondition } from '../../template/cel.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../values/errors.ts';
import type { KubeObject, ObjectRef } from '../../values/kube-object.ts';

/** The package around the object that is written. */
export interface Surroundings {
  /** False for an object of the Instance that this rollout is going to prune. */
  isWanted(ref: ObjectRef): boolean;
  /** What the package's tasks apply, as far as it can be rendered now. A namespace may be left out. */
  yielded(): KubeObject[];
  hasScaleTask: boolean;
}

export function surroundingsOf(pkg: Package, scope: Scope, isWanted: Surroundings['isWanted']): Surroundings {
  const { tasks } = pkg.operator;
  const render = (template: string, when: string | undefined): KubeObject[] => {
    try {
      const applies = when === undefined || evaluateCondition(when, scope);
      return applies ? pkg.templates.renderObjects(template, scope) : [];
    } catch (error) {
      if (error instanceof InputError) return [];
      throw error;
    }
  };
  let yielded: KubeObject[] | undefined;
  return {
    isWanted,
    hasScaleTask: tasks.some(({ kind }) => kind === 'Scale'),
    yielded: () =>
      (yielded ??= tasks.flatMap((task) =>
        task.kind === 'Apply' ? task.spec.resources.flatMap((each) => render(each, task.spec.when)) : [],
      )),
  };
}
