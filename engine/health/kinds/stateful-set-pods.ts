// Compares a StatefulSet's pods with the ordinals and the revision that its spec asks for.
import type { Pod, StatefulSet } from '../built-in-kinds.ts';
import { byName, isControlledBy } from '../evidence.ts';

/** A StatefulSet's own pods, against the ordinals that its spec asks for. Lowest ordinal first. */
export interface Members {
  replicas: number;
  /** The pods of wanted ordinals. */
  present: Pod[];
  /** The name of the first wanted pod that does not exist. */
  missing?: string;
  /** The pods of ordinals that were scaled away. */
  surplus: Pod[];
}

export function membersOf(set: StatefulSet, pods: Pod[]): Members {
  const replicas = set.spec.replicas ?? 1;
  const own = pods.filter((pod) => isControlledBy(pod, set)).sort(byName);
  const wanted = (pod: Pod): boolean => positionOf(pod, set) >= 0 && positionOf(pod, set) < replicas;
  const present = own.filter(wanted);
  const gap = present.findIndex((pod, position) => positionOf(pod, set) !== position);
  const firstMissing = (set.spec.ordinals?.start ?? 0) + (gap < 0 ? present.length : gap);
  return {
    replicas,
    present,
    missing: present.length < replicas ? `${set.metadata.name}-${firstMissing}` : undefined,
    surplus: own.filter((pod) => !wanted(pod)),
  };
}

/** The pod's ordinal, counted from the first one of the set, as a partition is. */
export function positionOf(pod: Pick<Pod, 'metadata'>, set: StatefulSet): number {
  return Number(pod.metadata.name.slice(set.metadata.name.length + 1)) - (set.spec.ordinals?.start ?? 0);
}

/** Under OnDelete the set's own counts and currentRevision cannot be trusted; the pod's label can. */
export function isOutdated(pod: Pod, set: StatefulSet): boolean {
  return pod.metadata.labels?.['controller-revision-hash'] !== set.status?.updateRevision;
}

/** The controller leaves the pods below this position as they are. */
export function partitionOf({ spec }: StatefulSet): number {
  return spec.updateStrategy?.rollingUpdate?.partition ?? 0;
}

export function updatesOnDelete({ spec }: StatefulSet): boolean {
  return spec.updateStrategy?.type === 'OnDelete';
}
