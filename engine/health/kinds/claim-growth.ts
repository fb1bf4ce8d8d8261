// Judges a bound claim that asks for more than its volume has.
import { parseQuantity } from '../../api/quantity.ts';
import type { VolumeClaim } from '../built-in-kinds.ts';
import { badConditions, type Condition, conditionOf } from '../status/conditions.ts';
import { eventsAbout, latestMessage } from '../pods/events.ts';
import { claimNamesOf, type Evidence } from '../evidence.ts';
import { because, failed, healthy, waiting, type Verdict } from '../verdict.ts';

/** Longer than the kubelet takes to grow a mounted file system, if the driver can do that at all. */
export const ONLINE_RESIZE_MS = 120_000;

const bytesOf = (size: string | undefined): number => parseQuantity(`${size}`) ?? Number.NaN;

const sizeOf = ({ spec }: VolumeClaim): string | undefined => spec?.resources?.requests?.storage;

export function isGrowing(claim: VolumeClaim): boolean {
  return bytesOf(claim.status?.capacity?.storage) < bytesOf(sizeOf(claim));
}

export function judgeGrowth(claim: VolumeClaim, evidence: Evidence): Verdict {
  const size = sizeOf(claim);
  const { capacity, allocatedResources, allocatedResourceStatuses } = claim.status ?? {};
  const growing = `growing from ${capacity?.storage} to ${size}`;
  // The status may still be about an earlier request.
  if (bytesOf(allocatedResources?.storage ?? size) !== bytesOf(size)) return waiting(growing);
  if (allocatedResourceStatuses?.storage?.endsWith('Infeasible'))
    return failed(because(`cannot grow to ${size}`, badConditions(claim)));
  const pending = conditionOf(claim, 'FileSystemResizePending');
  if (pending && !conditionOf(claim, 'NodeResizeError')) return judgeFileSystem(claim, pending, evidence);
  const refusals = eventsAbout(claim, evidence).filter(({ type }) => type === 'Warning');
  return waiting(because(growing, badConditions(claim) ?? latestMessage(refusals)));
}

/** The volume has grown. Its file system follows while a pod has it mounted, or with some drivers at the next mount. */
function judgeFileSystem(
  claim: VolumeClaim,
  pending: Condition,
  { pods, now = Number.NaN }: Evidence,
): Verdict {
  const mounted = pods?.some(
    (pod) => pod.status?.phase === 'Running' && claimNamesOf(pod).includes(claim.metadata.name),
  );
  const remaining = Date.parse(pending.lastTransitionTime ?? '') + ONLINE_RESIZE_MS - now;
  if (mounted === false || remaining <= 0) {
    const warning = `its file system grows to ${sizeOf(claim)} only when a pod next mounts it`;
    return { ...healthy('bound'), warning };
  }
  const verdict = waiting(`its node has yet to grow the file system to ${sizeOf(claim)}`);
  return remaining > 0 ? { ...verdict, recheckIn: remaining } : verdict;
}
