import type { KubeObject } from '../api/kube-object.ts';
import type { KubeEvent, Pod, StorageClass, VolumeClaim } from './built-in-kinds.ts';

/** What was read around an object to judge it, or to say why it is not healthy. */
export interface Evidence {
  /** The pods that the workload owns, or that the budget selects. For a claim, those of its namespace. */
  pods?: Pod[];
  /** The claims of those pods that cannot be scheduled. */
  claims?: VolumeClaim[];
  /** About any object: each rule picks its own by UID. */
  events?: KubeEvent[];
  /** Those that a Deployment owns. */
  replicaSets?: KubeObject[];
  storageClass?: StorageClass;
  /** The server's clock. Without it, no verdict waits for time to pass. */
  now?: number;
}

/** A label can match by accident, or be left from a namesake; the owner's UID cannot. */
export function isControlledBy(object: KubeObject, owner: KubeObject): boolean {
  return (object.metadata.ownerReferences ?? []).some(
    ({ controller, uid }) => controller === true && uid === owner.metadata.uid,
  );
}

export function claimNamesOf(pod: Pod): string[] {
  return (pod.spec?.volumes ?? []).flatMap((volume) => volume.persistentVolumeClaim?.claimName ?? []);
}

/** Orders `web-2` before `web-10`. */
export function byName(a: KubeObject, b: KubeObject): number {
  const [left, right] = [a.metadata.name, b.metadata.name];
  return left.length - right.length || (left < right ? -1 : Number(left > right));
}
