// This module reports when an Instance's certificates expire, and what renews them.
import {
  adviceForCertificate,
  byUrgency,
  describeCertificate,
  dueAt,
  needsAttention,
  renewalAt,
} from '../../api/explain/certificates.ts';
import { adviceText } from '../../api/explain/command.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import type { Finding } from './finding.ts';

const MOST_NAMED = 5;

/** Reports the certificates that need attention, or else the one that is due first. */
export function certificateFindings(
  instance: Instance,
  { now, hasController, clusterFlags }: { now: number; hasController: boolean; clusterFlags: string[] },
): Finding[] {
  const shown = byUrgency(instance, now).filter((each, index) => index === 0 || needsAttention(each, now));
  return shown.slice(0, MOST_NAMED).map((certificate) => {
    const isUrgent = needsAttention(certificate, now);
    const isAutomatic = hasController && renewalAt(instance) < Infinity && dueAt(certificate) < Infinity;
    const message = `${instance.metadata.name}: ${describeCertificate(certificate, now)}`;
    if (isAutomatic && !isUrgent)
      return { check: 'instance', severity: 'ok', message: `${message}. The controller will start that` };
    const fix = [adviceText(adviceForCertificate(instance, certificate, now), clusterFlags)];
    return { check: 'instance', severity: isUrgent ? 'warning' : 'ok', message, mend: fix };
  });
}
