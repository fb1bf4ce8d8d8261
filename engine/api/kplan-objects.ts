// Declares the types of kplan's three kinds, which are generated from their schemas, and small checks on them.
import type * as generated from '../../schemas/generated/instance.ts';
import type { OperatorVersionBody } from '../../schemas/generated/operator-version.ts';
import type { PlanRunBody, State } from '../../schemas/generated/plan-run.ts';
import type { JsonObject } from '../util/json.ts';
import type { ObjectMeta } from './kube-object.ts';

export type * from '../../schemas/generated/plan-run.ts';
export type {
  // The Instance's lock is stored as status.claim.
  Claim as Lock,
  InstanceSpec,
  Requester,
  Schedule,
} from '../../schemas/generated/instance.ts';

interface Stored<Kind extends string> {
  apiVersion: string;
  kind: Kind;
  metadata: ObjectMeta & { namespace: string };
}

/** Makes fields and arrays read-only. Free-form JSON is left as it is, because that type is recursive. */
type DeepReadonly<T> = T extends object ? (IsFreeForm<T> extends true ? T : ReadonlyFields<T>) : T;

type IsFreeForm<T> = string extends keyof T ? (JsonObject extends T ? true : false) : false;

type ReadonlyFields<T> = { readonly [Key in keyof T]: DeepReadonly<T[Key]> };

/** An Instance's status is read-only. engine/instance/transition.ts makes the next one from an event. */
export type InstanceStatus = DeepReadonly<generated.InstanceStatus>;
/** A package version with its values, and the package's schedules as those values render them. */
export type Rollout = DeepReadonly<generated.Rollout>;
/** The inventory's entry for the objects of one kind that one template made. */
export type InventoryGroup = DeepReadonly<generated.InventoryGroup>;
/** A Secret or ConfigMap that the Instance's pods use, and that it does not own. */
export type Source = DeepReadonly<generated.Source>;

/** One installation of a package, with its parameters. */
export type Instance = Stored<'Instance'> & { spec: generated.InstanceSpec; status?: InstanceStatus };
/** An immutable copy of one package. */
export type OperatorVersion = Stored<'OperatorVersion'> & OperatorVersionBody;
/** One execution of a plan, and its record. */
export type PlanRun = Stored<'PlanRun'> & PlanRunBody;

/** Whether no executor has read this generation of the spec yet. */
export function hasNewSpec({ metadata, status }: Instance): boolean {
  return status?.observedGeneration !== metadata.generation;
}

export function isFinished(state: State | undefined): boolean {
  return state === 'COMPLETE' || state === 'FAILED' || state === 'CANCELLED' || state === 'SKIPPED';
}

export function isActive(state: State | undefined): boolean {
  return state === 'IN_PROGRESS' || state === 'AWAITING_APPROVAL';
}
