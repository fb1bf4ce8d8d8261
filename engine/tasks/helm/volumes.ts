// This module grows the claims of a chart's StatefulSets, whose claim templates the server would refuse to change.
import { type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import type { StatefulSet, VolumeClaim } from '../../health/built-in-kinds.ts';
import type { View } from '../../kube/view.ts';
import { type Owner, owns } from '../../objects/owner.ts';
import { claimTemplatesOf } from '../../objects/stamp.ts';
import { bytesOf, type Growth } from '../expand-volumes/grow-claims.ts';

/** This is a claim template whose size differs from the live one's. */
export interface Resize extends Growth {
  set: StatefulSet;
  present: string;
}

/** This is a chart's object as it can be applied, and the claims that must change first. */
export interface Resizing {
  object: KubeObject;
  resizes: Resize[];
}

function templatesOf(object: KubeObject | undefined): VolumeClaim[] {
  return object ? (claimTemplatesOf(object) as VolumeClaim[]) : [];
}

function requestsIn(object: KubeObject | undefined, claim: string): { storage?: string } | undefined {
  return templatesOf(object).find(({ metadata }) => metadata?.name === claim)?.spec?.resources?.requests;
}

/** A chart may write a size as a number. */
function sizeIn(object: KubeObject | undefined, claim: string): string | undefined {
  return requestsIn(object, claim)?.storage?.toString();
}

function differingSizes(given: KubeObject, set: StatefulSet): Resize[] {
  return templatesOf(set).flatMap(({ metadata: { name: claim } }) => {
    const [size, present] = [sizeIn(given, claim), sizeIn(set, claim)];
    return size && present && bytesOf(size) !== bytesOf(present) ? [{ set, claim, size, present }] : [];
  });
}

/**
 * Compares an object's claim templates with the live ones. A size below the live one stays as it is, as after a rollback
 * or an ExpandVolumes task. But if `deployed` gives the object with another size, the user asks for less, and that is
 * left among the resizes.
 */
export async function resizingOf(
  given: KubeObject,
  { cluster, owner }: { cluster: View; owner: Owner },
  deployed?: () => Promise<KubeObject[]>,
): Promise<Resizing> {
  if (templatesOf(given).length === 0) return { object: given, resizes: [] };
  const namespace = given.metadata.namespace || owner.namespace;
  const set = await cluster.get<StatefulSet>({ ...refOf(given), namespace });
  if (!set || !owns(owner, set)) return { object: given, resizes: [] };
  const object = structuredClone(given);
  const resizes: Resize[] = [];
  for (const resize of differingSizes(given, set)) {
    const { claim, size, present } = resize;
    const isLowered = async (): Promise<boolean> => {
      const before = (await deployed?.())?.find((each) => nameOf(each) === nameOf(given));
      return bytesOf(size) < bytesOf(sizeIn(before, claim));
    };
    if (bytesOf(size) > bytesOf(present) || (await isLowered())) resizes.push(resize);
    else Object.assign(requestsIn(object, claim) ?? {}, { storage: present });
  }
  return { object, resizes };
}
