// Judges the health of a PersistentVolumeClaim.
import type { VolumeClaim } from '../built-in-kinds.ts';
import { eventsAbout, latestMessage } from '../pods/events.ts';
import type { Evidence } from '../evidence.ts';
import { failed, healthy, waiting, type Verdict } from '../verdict.ts';
import { isGrowing, judgeGrowth } from './claim-growth.ts';

const SELECTED_NODE = 'volume.kubernetes.io/selected-node';

export function judgeClaim(claim: VolumeClaim, evidence: Evidence): Verdict {
  if (claim.status?.phase === 'Bound')
    return isGrowing(claim) ? judgeGrowth(claim, evidence) : healthy('bound');
  if (claim.status?.phase === 'Lost') return failed('its volume is lost');
  if (awaitsConsumer(claim, evidence)) return healthy('will be bound when a pod first uses it');
  return waiting(unboundReason(claim, evidence));
}

// An account with rights in one namespace cannot read the class, but it can read the Event.
function awaitsConsumer(claim: VolumeClaim, evidence: Evidence): boolean {
  if (claim.metadata.annotations?.[SELECTED_NODE]) return false;
  if (evidence.storageClass) return evidence.storageClass.volumeBindingMode === 'WaitForFirstConsumer';
  const reason = eventsAbout(claim, evidence).at(-1)?.reason;
  return reason === 'WaitForFirstConsumer' || reason === 'WaitForPodScheduled';
}

export function unboundReason(claim: VolumeClaim, evidence: Evidence): string {
  const events = eventsAbout(claim, evidence);
  const cause = latestMessage(
    events.filter(({ type, reason }) => type === 'Warning' || reason === 'FailedBinding'),
  );
  if (cause) return `unbound: ${cause}`;
  const className = claim.spec?.storageClassName;
  return className ? `unbound: no volume from class ${className} yet` : 'unbound: it has no storage class';
}
