// This module tells whether someone else has changed an object since kplan applied it.
import type { KubeObject } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isAutoscaled } from '../autoscalers.ts';
import { hasLostFields, hasLostOnlyReplicas, hasSameContent, needsSalt } from './fingerprint.ts';

/** `salt` is called only for a Secret. A size that an autoscaler has set does not count as drift. */
export async function isDrift(
  live: KubeObject,
  fingerprint: string,
  cluster: Cluster,
  salt: () => Promise<string>,
): Promise<boolean> {
  if (!hasLostFields(live, fingerprint)) return false;
  if (hasSameContent(live, fingerprint, needsSalt(fingerprint) ? await salt() : '')) return false;
  return !hasLostOnlyReplicas(live, fingerprint) || !(await isAutoscaled(live, cluster));
}
