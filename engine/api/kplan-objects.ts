import type { InstanceBody } from '../../schemas/generated/instance.ts';
import type { OperatorVersionBody } from '../../schemas/generated/operator-version.ts';
import type { PlanRunBody, State } from '../../schemas/generated/plan-run.ts';
import type { ObjectMeta } from './kube-object.ts';

export type * from '../../schemas/generated/plan-run.ts';
export type {
  Claim,
  // The Instance's lock is stored as status.claim.
  Claim as Lock,
  InstanceSpec,
  InstanceStatus,
  InventoryGroup,
  Requester,
  Rollout,
  Schedule,
  Source,
} from '../../schemas/generated/instance.ts';

interface Stored<Kind extends string> {
  apiVersion: string;
  kind: Kind;
  metadata: ObjectMeta & { namespace: string };
}

export type Instance = Stored<'Instance'> & InstanceBody;
export type OperatorVersion = Stored<'OperatorVersion'> & OperatorVersionBody;
export type PlanRun = Stored<'PlanRun'> & PlanRunBody;

/** No executor has read this generation of the spec yet. */
export function hasNewSpec({ metadata, status }: Instance): boolean {
  return status?.observedGeneration !== metadata.generation;
}

export function isFinished(state: State | undefined): boolean {
  return state === 'COMPLETE' || state === 'FAILED' || state === 'CANCELLED' || state === 'SKIPPED';
}

export function isActive(state: State | undefined): boolean {
  return state === 'IN_PROGRESS' || state === 'AWAITING_APPROVAL';
}
