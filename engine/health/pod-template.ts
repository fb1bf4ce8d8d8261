import { isJsonObject } from '../values/json.ts';
import { groupKind, type KubeObject } from '../values/kube-object.ts';
import type { PodTemplate } from './built-in-kinds.ts';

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

/** The object's own pod template, not a copy; undefined if it has none. */
export function podTemplateOf(object: KubeObject): PodTemplate | undefined {
  const path = PATHS.get(groupKind(object));
  if (!path) return undefined;
  let value: unknown = object;
  for (const key of path) value = isJsonObject(value) ? value[key] : undefined;
  return isJsonObject(value) ? (value as PodTemplate) : undefined;
}
