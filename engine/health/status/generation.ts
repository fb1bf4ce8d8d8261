// Compares a status's `observedGeneration` with the object's generation.
import type { KubeObject } from '../../api/kube-object.ts';
import { isJsonObject } from '../../util/json.ts';
import { waiting, type Verdict } from '../verdict.ts';

export const UNOBSERVED: Verdict = Object.freeze(waiting('its controller has not seen the latest spec yet'));

/** Some controllers write the number as a string. */
export function observedGenerationOf({ status }: KubeObject): number | undefined {
  const observed = isJsonObject(status) ? status.observedGeneration : undefined;
  if (typeof observed === 'number') return observed;
  return typeof observed === 'string' && /^\d{1,9}$/.test(observed) ? Number(observed) : undefined;
}

/**
 * Whether the status describes the current spec. Use it for kinds whose controller always reports a
 * generation.
 */
export function isObserved(object: KubeObject): boolean {
  return (observedGenerationOf(object) ?? 0) >= (object.metadata.generation ?? 1);
}

/** Whether the status itself says that it describes an earlier spec. It works for any kind. */
export function isStale(object: KubeObject): boolean {
  return (observedGenerationOf(object) ?? Infinity) < (object.metadata.generation ?? 0);
}
