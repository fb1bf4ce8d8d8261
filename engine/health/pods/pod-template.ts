// Finds the pod template in a workload.
import type { KubeObject } from '../../api/kube-object.ts';
import { podTemplatePath } from '../../api/pod-template-path.ts';
import { isJsonObject } from '../../util/json.ts';
import type { PodTemplate } from '../built-in-kinds.ts';

/** Returns the pod template itself, not a copy, or undefined if the object has none. */
export function podTemplateOf(object: KubeObject): PodTemplate | undefined {
  const path = podTemplatePath(object);
  if (!path) return undefined;
  let value: unknown = object;
  for (const key of path) value = isJsonObject(value) ? value[key] : undefined;
  return isJsonObject(value) ? (value as PodTemplate) : undefined;
}
