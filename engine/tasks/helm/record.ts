// This module declares what kplan remembers of a release, so that no hook that has completed runs again.
import type { HookEvent } from '../../helm/rendering.ts';
import type { ReleaseId } from '../../package/chart-tasks/releases.ts';

/** These say how far the hooks of one revision have got. */
export interface HookProgress {
  /** The events whose hooks have all completed. */
  passed: HookEvent[];
  /** The UID of each Job and Pod that has succeeded, by its event and key. */
  succeeded: Record<string, string>;
}

/** This is the state of one release. It holds no secrets. */
export interface ReleaseRecord extends HookProgress {
  /** The revision that the progress is about. */
  revision: number;
  /** The last revision that was rolled out with all its hooks. */
  deployed?: number;
  /** An earlier revision got past its pre-install hooks, and then its install failed. */
  isPrepared?: boolean;
  /** How often the release was pruned. Its revisions may repeat after that, and their hooks must run again. */
  removals?: number;
}

/** These read and write the records of one Instance. */
export interface ReleaseRecords {
  read(release: ReleaseId): Promise<ReleaseRecord | undefined>;
  write(release: ReleaseId, record: ReleaseRecord): Promise<void>;
}

/** Returns the record for a revision. A new revision begins with no progress. */
export function recordFor(revision: number, stored: ReleaseRecord | undefined): ReleaseRecord {
  if (stored?.revision === revision) return stored;
  const { deployed, removals, isPrepared, passed = [] } = stored ?? {};
  const carried = {
    deployed,
    removals,
    isPrepared: isPrepared ?? (passed.includes('pre-install') || undefined),
  };
  return { ...carried, revision, passed: [], succeeded: {} };
}

/** Returns the record of a release whose objects were pruned. */
export function afterRemoval(record: ReleaseRecord): ReleaseRecord {
  if (record.revision === 0) return record;
  return { revision: 0, removals: (record.removals ?? 0) + 1, passed: [], succeeded: {} };
}
