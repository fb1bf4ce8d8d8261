// This module describes why something is not healthy: in words for people, and as typed data for the advice.
import type { Problem } from '../api/kplan-objects.ts';
import { isSerious } from '../api/explain/run-cause.ts';

/** A trouble is one reason why an object is not healthy. */
export interface Trouble {
  /** The text stays the same while the cause stays the same. */
  reason: string;
  /** It is set if kplan knows this kind of trouble. */
  problem?: Problem;
}

/** Puts words in front of a trouble's reason, and keeps its problem. */
export function prefixed(prefix: string, { reason, problem }: Trouble): Trouble {
  return { reason: prefix + reason, ...(problem && { problem }) };
}

/** Returns the first serious trouble, or else the first of all. A failing probe is often the effect of another trouble. */
export function deepest<T extends Trouble>(troubles: T[]): T | undefined {
  return troubles.find(({ problem }) => isSerious(problem)) ?? troubles[0];
}

/** Combines several troubles into one: the deepest in full, and the rest as a count. */
export function combine(troubles: Trouble[]): Trouble | undefined {
  const first = deepest(troubles);
  if (!first || troubles.length === 1) return first;
  return { ...first, reason: `${first.reason} (and ${troubles.length - 1} more)` };
}

const KINDS: Record<string, string> = {
  secret: 'Secret',
  configmap: 'ConfigMap',
  serviceaccount: 'ServiceAccount',
  persistentvolumeclaim: 'PersistentVolumeClaim',
};

/** Reads from a message of Kubernetes which object a pod needs and cannot find. */
export function missingObjectIn(message: string): Problem | undefined {
  const [, key, holder, holderName] =
    /couldn't find key (\S+) in (Secret|ConfigMap) [^/\s]+\/([-.a-z0-9]+)/.exec(message) ?? [];
  if (key) return { type: 'MissingObject', kind: holder, name: holderName, key };
  const [, word = '', name] = /\b([a-z]+?)s? "([-.a-z0-9]+)" not found/.exec(message) ?? [];
  return Object.hasOwn(KINDS, word) ? { type: 'MissingObject', kind: KINDS[word], name } : undefined;
}
