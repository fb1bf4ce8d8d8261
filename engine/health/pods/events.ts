// This module reads the Events about an object, and turns them into text that does not change with each retry.
import type { KubeObject } from '../../api/kube-object.ts';
import type { KubeEvent } from '../built-in-kinds.ts';
import type { Evidence } from '../evidence.ts';
import { missingObjectIn, type Trouble } from '../trouble.ts';

/** When it last happened, in milliseconds. */
export function timeOf(event: KubeEvent): number {
  const time = event.series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime;
  return Date.parse(time ?? event.metadata.creationTimestamp ?? '') || 0;
}

/** The Events about an object, oldest first. */
export function eventsAbout(object: KubeObject, { events = [] }: Evidence): KubeEvent[] {
  return events
    .filter((event) => event.involvedObject.uid === object.metadata.uid)
    .sort((a, b) => timeOf(a) - timeOf(b) || (a.metadata.name < b.metadata.name ? -1 : 1));
}

/** Takes out of a controller's message what differs between two tries with the same outcome. */
export function steadyText(message: string): string {
  return message
    .replace(/^\(combined from similar events\): /, '')
    .replace(/^Error creating: /, '')
    .replace(/^create (?:Pod|Claim) .* in StatefulSet \S+ failed error: /, '')
    .replace(/^pods "[^"]*" is /, '')
    .replace(/^Pod "[^"]*" is /, '')
    .replaceAll(/\b[0-9a-f]{64}\b(?=")/g, '…')
    .trim();
}

/**
 * What the latest of these Events says. Messages that differ only in their numbers (times, ports,
 * counters) are one complaint, and keep the words of the first.
 */
export function latestMessage(events: KubeEvent[]): string | undefined {
  const shapeOf = (event: KubeEvent): string => steadyText(event.message ?? '').replaceAll(/\d+/g, '0');
  const latest = events.at(-1);
  if (!latest) return undefined;
  const shape = shapeOf(latest);
  const first = events.find((event) => shapeOf(event) === shape) ?? latest;
  return steadyText(first.message ?? '');
}

/** Why a controller cannot make a pod, unless it has made one since. */
export function creationTrouble(workload: KubeObject, evidence: Evidence): Trouble | undefined {
  const creationTimes = (evidence.pods ?? []).map(
    (pod) => Date.parse(pod.metadata.creationTimestamp ?? '') || 0,
  );
  const since = Math.max(0, ...creationTimes);
  const refusal = latestMessage(
    eventsAbout(workload, evidence).filter(
      (event) => event.reason === 'FailedCreate' && timeOf(event) >= since,
    ),
  );
  return refusal ? cannotCreate(workload, refusal) : undefined;
}

export function cannotCreate({ metadata }: KubeObject, message: string): Trouble {
  return {
    reason: `cannot create a pod (FailedCreate): ${steadyText(message)}`,
    problem: { type: 'CannotCreatePod', ...missingObjectIn(message), namespace: metadata.namespace },
  };
}
