// Finds the objects that a test step acts on. It only ever looks in the test's own namespace.
import type { KubeObject } from '../../../api/kube-object.ts';
import { Label } from '../../../api/labels.ts';
import type { Pod } from '../../../health/built-in-kinds.ts';
import { isReady } from '../../../health/pods/pod-trouble.ts';
import type { Cluster } from '../../../kube/cluster.ts';
import { compareText } from '../../../util/compare.ts';
import { InputError } from '../../../util/errors.ts';
import { isChosen } from '../assertions.ts';
import type { DeleteAction } from '../test-files.ts';
import { type Surroundings, usualVersionOf } from './surroundings.ts';

/** The fields with which `exec`, `delete` and `kill` choose. */
export type Target = Pick<
  DeleteAction,
  'apiVersion' | 'kind' | 'name' | 'pod' | 'role' | 'selector' | 'limit'
>;

/** Returns the chosen objects, ready pods first and then by name. It throws if there are none, since the step would prove nothing. */
export async function findTargets(
  cluster: Cluster,
  target: Target,
  around: Surroundings,
): Promise<KubeObject[]> {
  const { kind = 'Pod', role, limit, apiVersion = usualVersionOf(kind, around.instance) } = target;
  if (!(await cluster.resource(apiVersion, kind)).namespaced)
    throw new InputError(`a test touches only its own namespace, and a ${kind} is in none`);
  const given = target.pod ?? target.name;
  const name = given === undefined ? undefined : around.render(given);
  const labels =
    role === undefined
      ? (target.selector ?? {})
      : { [Label.instance]: around.scope.instance.name, [Label.role]: role };
  const selector = Object.fromEntries(
    Object.entries(labels).map(([key, text]) => [key, around.render(text)]),
  );
  const all = await cluster.list({ apiVersion, kind, namespace: cluster.namespace });
  const chosen = all.filter((each) => isChosen({ name, selector }, each));
  if (chosen.length > 0)
    return chosen
      .map((each) => ({ ...each, apiVersion, kind }))
      .sort((a, b) => rank(a) - rank(b) || compareText(a.metadata.name, b.metadata.name))
      .slice(0, limit);
  const wanted = name ?? (role === undefined ? 'with these labels' : `with the role ${selector[Label.role]}`);
  throw new InputError(
    `there is no ${kind} ${wanted} (there are: ${all.map(withRole).join(', ') || 'none'})`,
  );
}

function rank(object: KubeObject): number {
  return object.kind === 'Pod' && isReady(object as Pod) ? 0 : 1;
}

function withRole({ metadata: { name, labels } }: KubeObject): string {
  return labels?.[Label.role] ? `${name} as ${labels[Label.role]}` : name;
}
