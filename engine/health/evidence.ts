// Defines the related objects that the health rules receive, and helpers to search them.
import type { KubeObject } from '../api/kube-object.ts';
import type { KubeEvent, Pod, StorageClass, VolumeClaim } from './built-in-kinds.ts';

/** The related objects that were read to judge an object, or to say why it is not healthy. */
export interface Evidence {
  /** The pods that the workload owns, or that the budget selects. For a claim, those of its namespace. */
  pods?: Pod[];
  /** The claims of those pods that cannot be scheduled. */
  claims?: VolumeClaim[];
  /** Events about any object. Each rule picks its own by UID. */
  events?: KubeEvent[];
  /** The ReplicaSets that a Deployment owns. */
  replicaSets?: KubeObject[];
  storageClass?: StorageClass;
  /** The server's clock. Without it, no verdict waits for time to pass. */
  now?: number;
}

/** Compares UIDs, because a label can match by accident or be left from an earlier object of the same name. */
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
