// Tells the controller when to read an Instance's spec again, so that its certificates are renewed. It makes no request.
import { renewalAt } from '../../api/explain/certificates.ts';
import type { Instance } from '../../api/kplan-objects.ts';

// The estimate of the server's clock may step back a little before the spec is read.
const MARGIN = 1000;
const RETRY = 3_600_000;

/**
 * `version` stands beside the versions of the Instance's sources, and changes when a renewal is due. If reading the
 * spec renews nothing, it changes again each hour. `next` is when it changes.
 */
export function renewalOf(instance: Instance, now: number): { version?: string; next?: number } {
  const due = renewalAt(instance) + MARGIN;
  if (due === Infinity) return {};
  if (now < due) return { next: due };
  const since = now - ((now - due) % RETRY);
  return { version: `renewal ${since}`, next: since + RETRY };
}
