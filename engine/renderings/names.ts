// Gives each of a rendering's objects a name of its own, which is what kplan knows an object by.
import { derivedName } from '../api/derived-name.ts';
import { keyOf, type KubeObject, refOf } from '../api/kube-object.ts';
import type { ChartObject, Rendering } from '../helm/rendering.ts';

/** A `generateName` becomes a name that a repeat finds again. `place` says where in the release the object is. */
export function withName<T extends ChartObject>(each: T, place: (string | number)[]): T {
  const { generateName = '', ...metadata } = each.object.metadata as KubeObject['metadata'] & {
    generateName?: string;
  };
  if (metadata.name) return each;
  const name = derivedName(generateName, place);
  return { ...each, object: { ...each.object, metadata: { ...metadata, name } } };
}

/** Helm upgrades a chart that yields an object twice, so such releases exist. The last of the two counts. */
export function withDistinctNames(rendering: Rendering, home: string): Rendering {
  const entries = rendering.objects
    .map((each, index) => withName(each, [rendering.revision, index]))
    .map((each) => {
      const ref = refOf(each.object);
      return [keyOf({ ...ref, namespace: ref.namespace || home }), each] as const;
    });
  return { ...rendering, objects: [...new Map(entries).values()] };
}
