// Reads and describes the conditions in an object's status.
import type { KubeObject } from '../../api/kube-object.ts';
import { isJsonObject, type JsonObject } from '../../util/json.ts';

/** One entry of `status.conditions`. */
export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

const BAD_WHEN_TRUE = /^Not[A-Z]|Stalled|Degraded|Fail|Error|Pressure|Unavailable|Unhealthy/;
const GOOD_WHEN_TRUE = /Ready|Available|Healthy|Synced|Established|Accepted|Scheduled|Succeeded|Programmed/;

/** A custom resource's status can hold anything, so whatever is not a condition is left out. */
export function conditionsOf({ status }: KubeObject): Condition[] {
  if (!isJsonObject(status) || !Array.isArray(status.conditions)) return [];
  return readConditions(status.conditions.filter(isJsonObject));
}

export function readConditions(entries: JsonObject[]): Condition[] {
  return entries.flatMap((entry) => {
    if (typeof entry.type !== 'string') return [];
    return {
      type: entry.type,
      status: truthOf(entry.status),
      reason: textOf(entry.reason),
      message: textOf(entry.message),
      lastTransitionTime: textOf(entry.lastTransitionTime),
      observedGeneration: typeof entry.observedGeneration === 'number' ? entry.observedGeneration : undefined,
    };
  });
}

function truthOf(status: unknown): string {
  if (status === 'True' || status === 'true' || status === true) return 'True';
  return status === 'False' || status === 'false' || status === false ? 'False' : 'Unknown';
}

function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' && value.trim()) || undefined;
}

/** Returns the condition of that type, if it has that status. */
export function conditionOf(object: KubeObject, type: string, status = 'True'): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type && condition.status === status);
}

/** Returns text such as `NotReady=True (Creating): Kafka cluster is being deployed`. */
export function describeCondition({ type, status, reason, message }: Condition): string {
  return `${type}=${status}${reason ? ` (${reason})` : ''}${message ? `: ${message}` : ''}`;
}

/** Describes the conditions that report a problem. Returns undefined if none does. */
export function badConditions(object: KubeObject): string | undefined {
  const bad = conditionsOf(object).filter(({ type, status }) => {
    if (BAD_WHEN_TRUE.test(type) || type === 'Reconciling') return status === 'True';
    return GOOD_WHEN_TRUE.test(type) && status !== 'True';
  });
  return bad.map(describeCondition).join('; ') || undefined;
}
