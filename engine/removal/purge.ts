// Decides what a purge must leave: what others use, and what another operator kept under the same name.
import type { Instance } from '../api/kplan-objects.ts';
import { type KubeObject, nameOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { allObjectsOf, type Family } from './find/family.ts';
import { otherUsers } from './find/other-users.ts';
import { holdsGeneratedValues, isKeptByUninstall, type Staying, stayingIn } from './removal-plan.ts';

/** What a purge deletes, and what it leaves. */
export interface Purge {
  /** The objects that this purge deletes and that a plain uninstall would keep. */
  purged: KubeObject[];
  staying: Staying;
  /** One sentence for each object that stays because others use it. */
  inUse: string[];
  /** What an Instance of the same name, but of another operator, has kept. */
  ofOtherOperators: KubeObject[];
}

const MOST_USERS_NAMED = 5;

export function operatorOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[Label.operator];
}

export function operatorOfInstance({ metadata, status }: Instance): string | undefined {
  // A child Instance has its parent's labels.
  return (
    status?.target?.operator ??
    (metadata.labels?.[Label.instance] ? undefined : metadata.labels?.[Label.operator])
  );
}

function describeUse(object: KubeObject, users: KubeObject[]): string {
  const uids = new Set(users.map(({ metadata }) => metadata.uid));
  // Name a Deployment, and not each of its pods.
  const topmost = users.filter(
    ({ metadata }) => !metadata.ownerReferences?.some(({ uid, controller }) => controller && uids.has(uid)),
  );
  const names = topmost.slice(0, MOST_USERS_NAMED).map((user) => {
    const { namespace, labels } = user.metadata;
    const isElsewhere = namespace && ![object.metadata.namespace, object.metadata.name].includes(namespace);
    const instance = labels?.[Label.instance];
    return `${nameOf(user)}${isElsewhere ? ` in namespace ${namespace}` : ''}${instance ? ` (of Instance ${instance})` : ''}`;
  });
  const more = topmost.length - names.length;
  return `${nameOf(object)} is used by ${names.join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

function keptByOtherOperators({ objects, children }: Family, operator: string | undefined): KubeObject[] {
  const others = objects.filter(
    (object) => operator && (operatorOf(object) ?? operator) !== operator && isKeptByUninstall(object),
  );
  return [
    ...others,
    // One Secret holds the generated values of all Instances of a name.
    ...objects.filter(
      (object) => others.length > 0 && holdsGeneratedValues(object) && !others.includes(object),
    ),
    ...[...children].flatMap(([child, below]) => keptByOtherOperators(below, child.status?.target?.operator)),
  ];
}

/** `instance` is absent if it was uninstalled earlier. Then every remaining object is one that the uninstall kept. */
export async function planPurge(
  cluster: Cluster,
  family: Family,
  { instance, operator }: { instance?: KubeObject; operator: string | undefined },
): Promise<Purge> {
  const ofOtherOperators = keptByOtherOperators(family, operator);
  const foreign = stayingIn(family, (object) => ofOtherOperators.includes(object));
  const ours = allObjectsOf(family).filter((object) => !foreign.has(object));
  const kept = instance ? stayingIn(family, isKeptByUninstall) : undefined;
  const candidates = ours.filter(
    (object) => (kept?.has(object) ?? true) && !object.metadata.deletionTimestamp,
  );
  const users = await otherUsers(cluster, candidates, instance ? [instance, ...ours] : ours);
  const staying = stayingIn(family, (object) => foreign.has(object) || users.has(object));
  return {
    purged: candidates.filter((object) => !staying.has(object)),
    staying,
    inUse: [...users].map(([object, others]) => describeUse(object, others)),
    ofOtherOperators,
  };
}
