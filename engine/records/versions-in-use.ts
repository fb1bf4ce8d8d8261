// Names the OperatorVersions that an Instance needs.
import type { Instance } from '../api/kplan-objects.ts';

/** Returns the version that is being rolled out, and those that a rollback may go back to. */
export function acceptedVersions({ status }: Instance): string[] {
  const rollouts = [status?.target, status?.previous, status?.replaced];
  return [...new Set(rollouts.flatMap((rollout) => rollout?.operatorVersion ?? []))];
}

export function versionsInUse(instance: Instance): string[] {
  return [...new Set([instance.spec.operatorVersion, ...acceptedVersions(instance)])];
}
