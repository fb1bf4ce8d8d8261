// Tells which Instance, if any, has made another.
import type { Instance } from './kplan-objects.ts';
import { Label } from './labels.ts';

/** The name of the Instance in the same namespace that made this one. The label also survives a restore. */
export function parentOf({ metadata: { name, namespace, labels = {} } }: Instance): string | undefined {
  const owner = labels[Label.instance];
  const isLocal = (labels[Label.instanceNamespace] ?? namespace) === namespace;
  return isLocal && owner !== name ? owner : undefined;
}
