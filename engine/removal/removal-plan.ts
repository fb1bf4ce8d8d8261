// Decides which of an Instance's objects stay, and in which order the others are deleted.
import { groupKind, type KubeObject } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { Dependencies } from '../objects/dependencies/dependencies.ts';
import { podsOf } from '../objects/dependencies/references.ts';
import { isKept } from '../objects/owner.ts';
import { isInstance } from '../objects/removing/remove.ts';
import { inRemovalOrder, isFoundation } from '../objects/write-order.ts';
import { secretRef } from '../parameters/own-secrets.ts';
import { isJsonObject } from '../util/json.ts';
import { allObjectsOf, type Family } from './find/family.ts';

/** Maps each object that stays to an object that needs it, or to undefined if it is kept itself. */
export type Staying = Map<KubeObject, KubeObject | undefined>;

export function holdsGeneratedValues({
  kind,
  metadata: { name, namespace = '', labels },
}: KubeObject): boolean {
  return (
    kind === 'Secret' &&
    name === secretRef({ namespace, name: labels?.[Label.instance] ?? '' }, 'generated').name
  );
}

/** A bound volume's claim may be someone else's, and Kubernetes blocks the deletion for as long as that exists. */
function isBoundVolume(object: KubeObject): boolean {
  return (
    groupKind(object) === 'PersistentVolume' && isJsonObject(object.status) && object.status.phase === 'Bound'
  );
}

/** Whether only --purge deletes the object. Data that has no label of kplan's may need the generated values. */
export function isKeptByUninstall(object: KubeObject): boolean {
  return isKept(object) || holdsGeneratedValues(object) || isBoundVolume(object);
}

/** Pairs objects with their controllers, such as a labelled pod with its StatefulSet. */
function controlledBy(controllers: KubeObject[], objects: KubeObject[]): [KubeObject, KubeObject][] {
  const byUid = new Map(controllers.map((each) => [each.metadata.uid, each]));
  return objects.flatMap((object) => {
    const reference = object.metadata.ownerReferences?.find(({ controller }) => controller);
    const controller = reference && byUid.get(reference.uid);
    return controller ? [[object, controller]] : [];
  });
}

/** Returns the objects for which `stays` holds, and all that they need. */
export function stayingIn(family: Family, stays: (object: KubeObject) => boolean): Staying {
  const children = [...family.children].map(([instance, below]) => ({
    instance,
    objects: [instance, ...allObjectsOf(below)],
    ownChoice: stayingIn(below, stays),
  }));
  const staying: Staying = new Map([
    ...family.objects.filter(stays).map((object) => [object, undefined] as const),
    ...children.flatMap(({ ownChoice }) => [...ownChoice]),
  ]);
  const dependencies = new Dependencies(allObjectsOf(family));
  for (let size = -1; size < staying.size;) {
    size = staying.size;
    for (const [needed, user] of dependencies.neededBy([...staying.keys()])) staying.set(needed, user);
    for (const [part, controller] of controlledBy([...staying.keys()], family.objects))
      if (!staying.has(part)) staying.set(part, controller);
    // A child's uninstall does not know what its parent needs, so the whole child stays if one of its objects is
    // needed.
    for (const { instance, objects, ownChoice } of children) {
      const needed = objects.find((object) => staying.has(object) && !ownChoice.has(object));
      for (const object of needed ? objects.filter((each) => !staying.has(each)) : [])
        staying.set(object, object === instance && needed ? staying.get(needed) : instance);
    }
  }
  return staying;
}

/**
 * Groups the Instance's objects that are to be deleted. Each group is gone before the next is deleted, and an operator
 * is deleted after the objects whose finalizers it removes. `derived` are objects that operators made from the
 * Instance's.
 */
export function removalStages(family: Family, staying: Staying, derived: KubeObject[] = []): KubeObject[][] {
  const dependencies = new Dependencies(allObjectsOf(family));
  const contents = new Map<KubeObject, KubeObject[]>(
    [...family.children].map(([child, below]) => [
      child,
      allObjectsOf(below).filter((each) => !staying.has(each)),
    ]),
  );
  const holders = new Map(
    [...contents].flatMap(([child, objects]) => objects.map((each) => [each, child] as const)),
  );
  const holderOf = (object: KubeObject): KubeObject => holders.get(object) ?? object;
  /** Returns what must still exist while the object is deleted. A child's cleanup may use all that its objects need. */
  const helpersOf = (object: KubeObject): KubeObject[] =>
    (
      contents.get(object)?.flatMap((each) => dependencies.of(each)) ?? dependencies.finalizersOf(object)
    ).filter((helper) => holderOf(helper) !== object);
  const awaitsAnOperator = (object: KubeObject): boolean =>
    !isInstance(object) && !podsOf(object) && !isKept(object) && helpersOf(object).length > 0;

  const stagesOf = (objects: KubeObject[], extra: KubeObject[]): KubeObject[][] => {
    const helpers = [...objects, ...extra].flatMap(helpersOf);
    const needed = new Set([...helpers, ...dependencies.neededBy(helpers).keys()].map(holderOf));
    const late = new Set(
      objects.filter((each) => isFoundation(each) || (needed.has(each) && !awaitsAnOperator(each))),
    );
    const early = objects.filter((each) => !late.has(each));
    // Objects that need each other are deleted in the usual order.
    if (early.length === 0) return [extra, ...inRemovalOrder(objects)];
    return [...inRemovalOrder(early), extra, ...stagesOf([...late], [])];
  };
  const leaving = family.objects.filter((object) => !staying.has(object));
  return stagesOf(leaving, derived).filter((stage) => stage.length > 0);
}
