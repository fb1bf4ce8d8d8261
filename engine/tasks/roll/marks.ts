// This module records on a StatefulSet which pods a Roll has started to replace.
import { Annotation } from '../../api/labels.ts';
import type { StatefulSet } from '../../health/built-in-kinds.ts';
import { isJsonObject } from '../../util/json.ts';

/**
 * A mark names a pod that a Roll has started to replace, and whose successor has not passed `after` yet. Marks are on
 * the StatefulSet and not in the run, because a retry or a later run must not continue with the next pod either.
 */
export interface Mark {
  name: string;
  /** The UID of the pod that is being replaced. */
  uid: string;
  /** The execution that chose it while all pods were healthy; absent if it was broken. */
  execution?: string;
}

export function marksOf(set: StatefulSet): Mark[] {
  try {
    const marks: unknown = JSON.parse(set.metadata.annotations?.[Annotation.rolling] ?? '[]');
    return Array.isArray(marks) ? marks.filter(isMark) : [];
  } catch {
    return [];
  }
}

function isMark(value: unknown): value is Mark {
  return isJsonObject(value) && typeof value.name === 'string' && typeof value.uid === 'string';
}

/** Returns a merge patch that stores the marks. It conflicts if the StatefulSet has changed since it was read. */
export function marksPatch(set: StatefulSet, marks: Mark[]): object {
  const annotations = { [Annotation.rolling]: marks.length > 0 ? JSON.stringify(marks) : null };
  return { metadata: { resourceVersion: set.metadata.resourceVersion, annotations } };
}
