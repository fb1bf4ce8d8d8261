import type { KubeObject } from '../api/kube-object.ts';
import { isJsonObject } from '../util/json.ts';
import { waiting, type Verdict } from './verdict.ts';

export const UNOBSERVED: Verdict = Object.freeze(waiting('its controller has not seen the latest spec yet'));

/** Some controllers write the number as a string. */
export function observedGenerationOf({ status }: KubeObject): number | undefined {
  const observed = isJsonObject(status) ? status.observedGeneration : undefined;
  if (typeof observed === 'number') return observed;
  return typeof observed === 'string' && /^\d{1,9}$/.test(observed) ? Number(observed) : undefined;
}

/** For kinds whose controller always reports a generation: the status is about the present spec. */
export function isObserved(object: KubeObject): boolean {
  return (observedGenerationOf(object) ?? 0) >= (object.metadata.generation ?? 1);
}

/** For any kind: the status says itself that it is about an earlier spec. */
export function isStale(object: KubeObject): boolean {
  return (observedGenerationOf(object) ?? Infinity) < (object.metadata.generation ?? 0);
}
