// Sorts an Instance into one of a closed set of states. docs/instances.md has the diagram.
import { hasNewSpec, type Instance, type InstanceStatus } from '../api/kplan-objects.ts';
import { FINALIZER } from '../api/labels.ts';

/** Where an Instance stands. The state is never stored: it follows from the metadata and the status. */
export type InstanceState =
  /** No executor has read the current spec yet. */
  | { is: 'SpecChanged' }
  /** The spec was refused, and nothing is owed for an earlier one. */
  | { is: 'SpecRefused'; error: string }
  /** The plan must run before the spec counts as rolled out. */
  | { is: 'PlanOwed'; plan: string }
  /** The run of an owed plan is active. During a deletion, that plan is the cleanup. */
  | { is: 'RunningOwedPlan'; run: string }
  /** The run of an owed plan did not complete. It runs again only after a new spec or a request. */
  | { is: 'PlanFailed'; run: string }
  /** Nothing is owed. */
  | { is: 'RolledOut' }
  /** A run that is not owed is active, such as a backup or a check. */
  | { is: 'RunningOtherPlan'; run: string }
  /** The run of a trigger with `preempt` is active. The run that was active before, if any, is paused. */
  | { is: 'RunningPreemptingPlan'; run: string }
  /** The Instance is marked for deletion, and no executor has acted on that yet. */
  | { is: 'DeletionRequested' }
  | { is: 'CleanupOwed' }
  | { is: 'CleanupFailed'; run: string; plan: string }
  /** The cleanup is over, or there is none, and the objects are being deleted. */
  | { is: 'Removing' }
  /** The Instance is marked for deletion and has no finalizer of kplan's, so Kubernetes does the rest. */
  | { is: 'Released' };

export function stateOf(instance: Instance): InstanceState {
  const { metadata, status = {} } = instance;
  const { activeRun, failedRun, specError, owed: [plan] = [] } = status;
  if (activeRun && status.preemption) return { is: 'RunningPreemptingPlan', run: activeRun };
  // Owed plans go before all others unless one has failed, and a new run of it clears that failure.
  if (activeRun) return { is: plan && !failedRun ? 'RunningOwedPlan' : 'RunningOtherPlan', run: activeRun };
  if (metadata.deletionTimestamp) return deletionStateOf(instance);
  if (hasNewSpec(instance)) return { is: 'SpecChanged' };
  if (failedRun) return { is: 'PlanFailed', run: failedRun };
  if (plan) return { is: 'PlanOwed', plan };
  return specError ? { is: 'SpecRefused', error: specError } : { is: 'RolledOut' };
}

function deletionStateOf({ metadata, status = {} }: Instance): InstanceState {
  const { deleting, failedRun, owed: [plan] = [] } = status;
  if (!metadata.finalizers?.includes(FINALIZER)) return { is: 'Released' };
  if (!deleting) return { is: 'DeletionRequested' };
  if (!plan) return { is: 'Removing' };
  return failedRun ? { is: 'CleanupFailed', run: failedRun, plan } : { is: 'CleanupOwed' };
}

/** Whether the last spec that was read is rolled out in full. Its objects or checks may still keep it from being Ready. */
export function isRolledOut({ previous, owed = [], specError, deleting }: InstanceStatus): boolean {
  return previous !== undefined && owed.length === 0 && !specError && !deleting;
}

/** The finalizers that keep an Instance after kplan has removed its own. Those of the garbage collector end by themselves. */
export function foreignFinalizers({ metadata: { finalizers = [] } }: Instance): string[] {
  return finalizers.filter((each) => ![FINALIZER, 'foregroundDeletion', 'orphan'].includes(each));
}
