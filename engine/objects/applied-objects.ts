import { InputError } from '../values/errors.ts';
import type { AppliedGroup, PlanRunStatus } from '../values/kplan-objects.ts';
import { groupKind, type KubeObject, type ObjectRef, refOf } from '../values/kube-object.ts';
import { Limits } from '../values/limits.ts';

/** The run's last write of an object. Only this UID, at this generation or later, is judged. */
export interface Written {
  ref: ObjectRef;
  uid: string;
  generation: number;
}

export function writtenOf(object: KubeObject): Written {
  return { ref: refOf(object), uid: object.metadata.uid ?? '', generation: object.metadata.generation ?? 0 };
}

function stampOf(object: KubeObject): string {
  const { uid, generation } = writtenOf(object);
  return `${uid}/${generation}`;
}

/** What a run has applied and not deleted again. It lives in the run's status. */
export class AppliedObjects {
  constructor(private readonly status: PlanRunStatus) {}

  /** Refuses, before they are written, objects that the status could not hold. */
  makeRoomFor(refs: ObjectRef[]): void {
    const known = this.groups().reduce((sum, { objects }) => sum + Object.keys(objects).length, 0);
    const count = known + refs.filter((ref) => !this.groupHolding(ref)).length;
    if (count > Limits.objectsPerRun) {
      throw new InputError(`the run would apply ${count} objects, and the limit is ${Limits.objectsPerRun}`);
    }
  }

  add(object: KubeObject, timeout: number): void {
    const ref = refOf(object);
    this.remove(ref);
    let group = this.groupsOf(ref).find(
      (each) => each.timeout === timeout && each.apiVersion === ref.apiVersion,
    );
    if (!group) {
      group = { apiVersion: ref.apiVersion, kind: ref.kind, namespace: ref.namespace, timeout, objects: {} };
      this.status.applied = [...this.groups(), group];
    }
    group.objects[ref.name] = stampOf(object);
  }

  /** Notes a later write of an object, if the run applied it. */
  rewritten(object: KubeObject): void {
    const group = this.groupHolding(refOf(object));
    if (group) group.objects[object.metadata.name] = stampOf(object);
  }

  remove(ref: ObjectRef): void {
    const group = this.groupHolding(ref);
    if (!group) return;
    delete group.objects[ref.name];
    if (Object.keys(group.objects).length === 0)
      this.status.applied = this.groups().filter((each) => each !== group);
  }

  has(ref: ObjectRef): boolean {
    return this.groupHolding(ref) !== undefined;
  }

  all(): (Written & { timeout: number })[] {
    return this.groups().flatMap(({ apiVersion, kind, namespace, timeout, objects }) =>
      Object.entries(objects).map(([name, stamp]) => {
        const [uid = '', generation] = stamp.split('/');
        return { ref: { apiVersion, kind, namespace, name }, uid, generation: Number(generation), timeout };
      }),
    );
  }

  private groups(): AppliedGroup[] {
    return this.status.applied ?? [];
  }

  private groupsOf(ref: ObjectRef): AppliedGroup[] {
    return this.groups().filter(
      (group) => group.namespace === ref.namespace && groupKind(group) === groupKind(ref),
    );
  }

  private groupHolding(ref: ObjectRef): AppliedGroup | undefined {
    return this.groupsOf(ref).find(({ objects }) => Object.hasOwn(objects, ref.name));
  }
}
