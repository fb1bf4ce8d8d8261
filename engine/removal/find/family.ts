// Reads an Instance's objects together with those of its child Instances, and theirs.
import type { Instance } from '../../api/kplan-objects.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isInstance } from '../../objects/removing/remove.ts';
import { type ListFailure, ownedObjects } from './owned-objects.ts';

/** An Instance's objects, with the family of each child Instance. */
export interface Family {
  /** These include the child Instances themselves. */
  objects: KubeObject[];
  children: Map<Instance, Family>;
}

export async function readFamily(
  cluster: Cluster,
  instance: Instance,
  onError: ListFailure,
): Promise<Family> {
  return withChildren(cluster, await ownedObjects(cluster, instance, onError, { copies: true }), onError);
}

export async function withChildren(
  cluster: Cluster,
  objects: KubeObject[],
  onError: ListFailure,
): Promise<Family> {
  const children = (objects.filter(isInstance) as Instance[]).map(
    async (child) => [child, await readFamily(cluster, child, onError)] as const,
  );
  return { objects, children: new Map(await Promise.all(children)) };
}

export function allObjectsOf({ objects, children }: Family): KubeObject[] {
  return [...objects, ...[...children.values()].flatMap(allObjectsOf)];
}

/** Returns those of `objects` that one of `owners` owns, directly or through other members of `objects`. */
export function descendantsOf(owners: KubeObject[], objects: KubeObject[]): KubeObject[] {
  const uids = new Set(owners.map(({ metadata }) => metadata.uid));
  const found: KubeObject[] = [];
  for (;;) {
    const next = objects.filter(
      ({ metadata }) => !uids.has(metadata.uid) && metadata.ownerReferences?.some(({ uid }) => uids.has(uid)),
    );
    if (next.length === 0) return found;
    for (const object of next) {
      uids.add(object.metadata.uid);
      found.push(object);
    }
  }
}
