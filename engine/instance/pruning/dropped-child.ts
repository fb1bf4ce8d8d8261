// Finds what goes with a child Instance that is pruned, so that a rollout and `diff` can name it.
import type { Cluster } from '../../kube/cluster.ts';
import { isInstance } from '../../objects/remove.ts';
import { passOver } from '../../objects/retry.ts';
import type { Instance } from '../../values/kplan-objects.ts';
import type { KubeObject } from '../../values/kube-object.ts';
import { Label } from '../../values/labels.ts';
import { allObjectsOf, readFamily } from '../removal/family.ts';
import { outlivesUninstall, stayingIn } from '../removal/removal-plan.ts';

/** Nothing for any other kind. The copies of the child's package are left out. */
export async function goingWith(cluster: Cluster, object: KubeObject): Promise<KubeObject[]> {
  if (!isInstance(object)) return [];
  const family = await readFamily(cluster, object as Instance, passOver);
  const staying = stayingIn(family, outlivesUninstall);
  return allObjectsOf(family).filter((each) => !staying.has(each) && !each.metadata.labels?.[Label.copyOf]);
}
