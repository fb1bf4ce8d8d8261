// Records what a run has applied, for its final check.
import type { AppliedGroup, PlanRunStatus } from '../../api/kplan-objects.ts';
import { groupKind, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { Limits } from '../../api/limits.ts';
import { InputError } from '../../util/errors.ts';
import { sameJson } from '../../util/json.ts';
import { replicasOf } from '../autoscalers.ts';
import { fingerprintOf, hasDrifted } from '../fields/fingerprint.ts';
import { type Expected, expectedReplicas, removedFields, SOME } from './expected.ts';

/** The run's last write of an object. Only this UID, at this generation or later, is judged. */
export interface Written {
  ref: ObjectRef;
  uid: string;
  generation: number;
}

export function writtenOf(object: KubeObject): Written {
  return { ref: refOf(object), uid: object.metadata.uid ?? '', generation: object.metadata.generation ?? 0 };
}

/** An object that the run wrote, and what must still be true of it at the end. */
export interface Applied extends Written, Expected {
  timeout: number;
}

/** The details of how an object was applied. */
export interface Application {
  /** The object as it was before. */
  before?: KubeObject;
  preserve?: string[];
  /** For a Secret: see `fingerprintOf`. */
  salt?: string;
}

const SCALED_ONLY = '-';

function ignoredWith(preserve: string[] = []): string[] {
  return [...preserve, 'spec.replicas'];
}

function stampOf(object: KubeObject, { fingerprint, scaledOnly, replicas, removed }: Expected): string {
  const { uid, generation } = writtenOf(object);
  const [fields, content] = scaledOnly ? [SCALED_ONLY] : (fingerprint?.split('\n') ?? []);
  return [uid, generation, fields, content, replicas, removed.join(',')].join('/').replace(/\/+$/, '');
}

function appliedOf(
  { apiVersion, kind, namespace, timeout, preserve, objects }: AppliedGroup,
  name: string,
): Applied {
  const [uid = '', generation, fields, content, replicas, removed] = (objects[name] ?? '').split('/');
  const scaledOnly = fields === SCALED_ONLY;
  return {
    ref: { apiVersion, kind, namespace, name },
    uid,
    generation: Number(generation),
    timeout,
    scaledOnly,
    fingerprint: fields && !scaledOnly ? [fields, content, ...ignoredWith(preserve)].join('\n') : undefined,
    replicas: replicas === SOME ? SOME : replicas ? Number(replicas) : undefined,
    removed: removed ? removed.split(',') : [],
  };
}

/**
 * What a run has applied and not deleted again. It lives in the run's status. A preempting run also notes its changes
 * to the objects of the run that it paused, so that the final check of that run does not take them for someone else's.
 */
export class AppliedObjects {
  constructor(
    private readonly status: PlanRunStatus,
    private readonly field: 'applied' | 'appliedByPaused' = 'applied',
  ) {}

  /** Throws if the run's status could not hold these objects. Call it before writing them. */
  makeRoomFor(refs: ObjectRef[]): void {
    const known = this.groups().reduce((sum, { objects }) => sum + Object.keys(objects).length, 0);
    const count = known + refs.filter((ref) => !this.groupHolding(ref)).length;
    if (count > Limits.objectsPerRun) {
      throw new InputError(`the run would apply ${count} objects, and the limit is ${Limits.objectsPerRun}`);
    }
  }

  add(object: KubeObject, timeout: number, { before, preserve, salt }: Application = {}): void {
    const known = this.get(refOf(object));
    const paused = this.ofPausedRun();
    const pausedTimeout = paused?.get(refOf(object))?.timeout;
    if (pausedTimeout !== undefined) paused?.add(object, pausedTimeout, { before, preserve, salt });
    const earlier = known?.uid === object.metadata.uid ? known : undefined;
    this.put(object, timeout, preserve, {
      fingerprint: fingerprintOf(object, ignoredWith(preserve), salt),
      replicas: expectedReplicas(object, preserve, earlier?.replicas),
      removed: removedFields(before, object, earlier?.removed),
    });
  }

  /** Notes the size that the run gave a workload, whether or not it applied it. */
  scaled(object: KubeObject, timeout: number): void {
    const ref = refOf(object);
    const paused = this.ofPausedRun();
    if (paused?.get(ref)) paused.scaled(object, timeout);
    const group = this.groupHolding(ref);
    const known = group ? appliedOf(group, ref.name) : { scaledOnly: true, removed: [] };
    // Scaling what has replaced the applied object must not hide the replacement.
    if ('uid' in known && known.uid !== object.metadata.uid) return;
    this.put(object, group?.timeout ?? timeout, group?.preserve, { ...known, replicas: replicasOf(object) });
  }

  /**
   * Notes a later write of an object, if the run applied it. Give the object as it was `before` if the write
   * changed applied fields. What someone else had changed by then still shows.
   */
  rewritten(object: KubeObject, before?: KubeObject): void {
    this.ofPausedRun()?.rewritten(object, before);
    const group = this.groupHolding(refOf(object));
    if (!group) return;
    const known = appliedOf(group, object.metadata.name);
    if (before && known.fingerprint && !hasDrifted(before, known.fingerprint))
      known.fingerprint = fingerprintOf(object, ignoredWith(group.preserve));
    group.objects[object.metadata.name] = stampOf(object, known);
  }

  remove(ref: ObjectRef): void {
    this.ofPausedRun()?.remove(ref);
    this.drop(ref);
  }

  private drop(ref: ObjectRef): void {
    const group = this.groupHolding(ref);
    if (!group) return;
    delete group.objects[ref.name];
    if (Object.keys(group.objects).length === 0)
      this.status[this.field] = this.groups().filter((each) => each !== group);
  }

  /** False for a workload that the run has only scaled. */
  has(ref: ObjectRef): boolean {
    return this.get(ref)?.scaledOnly === false;
  }

  all(): Applied[] {
    return this.groups().flatMap((group) => Object.keys(group.objects).map((name) => appliedOf(group, name)));
  }

  private ofPausedRun(): AppliedObjects | undefined {
    const hasPaused = this.field === 'applied' && this.status.appliedByPaused !== undefined;
    return hasPaused ? new AppliedObjects(this.status, 'appliedByPaused') : undefined;
  }

  private get(ref: ObjectRef): Applied | undefined {
    const group = this.groupHolding(ref);
    return group && appliedOf(group, ref.name);
  }

  private put(object: KubeObject, timeout: number, preserve: string[] | undefined, expected: Expected): void {
    const ref = refOf(object);
    const { apiVersion, kind, namespace } = ref;
    this.drop(ref);
    let group = this.groupsOf(ref).find(
      (each) =>
        each.timeout === timeout &&
        each.apiVersion === apiVersion &&
        sameJson(each.preserve ?? [], preserve ?? []),
    );
    if (!group) {
      group = {
        apiVersion,
        kind,
        namespace,
        timeout,
        ...(preserve?.length ? { preserve } : {}),
        objects: {},
      };
      this.status[this.field] = [...this.groups(), group];
    }
    group.objects[ref.name] = stampOf(object, expected);
  }

  private groups(): AppliedGroup[] {
    return this.status[this.field] ?? [];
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
