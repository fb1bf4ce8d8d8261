// Keeps what was deleted in the Instance's status, so that a command can name it when a controller does the work.
import type { InstanceStatus } from '../../api/kplan-objects.ts';
import { Limits } from '../../api/limits.ts';
import type { ReconcileContext } from '../context.ts';

// After this time, every command that was waiting has read the lines.
const KEPT_FOR = 5 * 60_000;

/** Returns the log with the lines added. */
export function withRemovals(
  { removals }: InstanceStatus,
  added: string[],
  now: number,
): InstanceStatus['removals'] {
  const { count = 0, lines = [] } = removals ?? {};
  return {
    count: count + added.length,
    at: new Date(now).toISOString(),
    lines: [...lines, ...added].slice(-Limits.objectsPerRun),
  };
}

/** Adds lines to the log. They are stored with the next write of the status. */
export function recordRemovals(context: ReconcileContext, added: string[]): void {
  if (added.length === 0) return;
  const removals = withRemovals(context.status, added, context.records.now());
  context.apply({ type: 'ObjectsRecorded', records: { removals } });
}

/** Adds lines to the log, and also reports them at once. */
export function reportRemovals(context: ReconcileContext, lines: string[]): void {
  for (const line of lines) context.note(line);
  recordRemovals(context, lines);
}

/** Empties the log if its last line is old. The count stays, because readers compare it. */
export function expireRemovals(context: ReconcileContext): void {
  const { removals } = context.status;
  if (removals && context.records.now() - Date.parse(removals.at) > KEPT_FOR)
    context.apply({ type: 'ObjectsRecorded', records: { removals: { ...removals, lines: [] } } });
}

/** The lines that were added after the status was `earlier`. */
export function removalsSince(
  earlier: InstanceStatus | undefined,
  status: InstanceStatus | undefined,
): string[] {
  const { count = 0, lines = [] } = status?.removals ?? {};
  const added = count - (earlier?.removals?.count ?? 0);
  return added > 0 ? lines.slice(-added) : [];
}
