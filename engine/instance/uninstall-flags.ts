// Reads whether a deleted Instance was uninstalled with --purge or --force.
import type { Instance } from '../api/kplan-objects.ts';
import { Annotation } from '../api/labels.ts';

// A flag expires, so that an interrupted uninstall does not turn a later `kubectl delete` into a purge.
const DELETION_FOLLOWS_WITHIN = 60_000;

function wasAsked({ metadata }: Instance, annotation: string): boolean {
  const askedAt = Date.parse(metadata.annotations?.[annotation] ?? '');
  return Date.parse(metadata.deletionTimestamp ?? '') <= askedAt + DELETION_FOLLOWS_WITHIN;
}

export function isPurged(instance: Instance): boolean {
  return wasAsked(instance, Annotation.purge);
}

export function isForced(instance: Instance): boolean {
  return wasAsked(instance, Annotation.force);
}
