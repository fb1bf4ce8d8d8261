// Says where the built-in workload kinds keep their pod template.
import { groupKind, type KubeObject } from './kube-object.ts';

const IN_SPEC = ['spec', 'template'];
const PATHS = new Map([
  ['StatefulSet.apps', IN_SPEC],
  ['Deployment.apps', IN_SPEC],
  ['DaemonSet.apps', IN_SPEC],
  ['ReplicaSet.apps', IN_SPEC],
  ['ReplicationController', IN_SPEC],
  ['Job.batch', IN_SPEC],
  ['CronJob.batch', ['spec', 'jobTemplate', ...IN_SPEC]],
  ['PodTemplate', ['template']],
]);

/** Returns undefined for a kind that has no pod template. */
export function podTemplatePath(object: KubeObject): string[] | undefined {
  return PATHS.get(groupKind(object));
}
