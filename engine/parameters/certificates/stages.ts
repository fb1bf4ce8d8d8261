// Decides how a CA is replaced, and how a certificate moves to another CA. It is pure. Both take one stage for each
// complete rollout, so that the holders of the last stage and of this one always accept each other.
import type { CertificateStatus } from '../../api/explain/certificates.ts';
import { sameJson } from '../../util/json.ts';
import { type Credential, trusts, union } from './pem.ts';

/** In `Trusting`, the old and the new CA are trusted and the old one is in use. In `Switched`, the new one is. */
export type Stage = CertificateStatus['stage'];

/** What is known when a CA's next step is chosen. */
export interface CaFacts {
  stage: Stage;
  /** Nobody relies on the CA in use: it has expired, or a given one replaces it before the first rollout. */
  isUnused: boolean;
  /** Another CA is wanted than the newest one: it is due, asked for or given. */
  wantsAnother: boolean;
  /** The CA that is not in use yet is no longer wanted. */
  isTakenBack: boolean;
  /** The stage's rollout is complete, and its grace has passed. */
  isStageOver: boolean;
}

/** `replace` starts afresh, `trust` adds a CA to the bundle, `switch` signs with it, and `retire` drops the others. */
export type CaStep = 'keep' | 'replace' | 'trust' | 'takeBack' | 'switch' | 'retire';

export function nextCaStep({ stage, isUnused, wantsAnother, isTakenBack, isStageOver }: CaFacts): CaStep {
  if (isUnused && (wantsAnother || stage === 'Trusting')) return 'replace';
  if (wantsAnother) return 'trust';
  if (stage === 'Trusting' && isTakenBack) return 'takeBack';
  if (!stage || !isStageOver) return 'keep';
  return stage === 'Trusting' ? 'switch' : 'retire';
}

/** A CA parameter's value. Templates read `cert` and `ca`. `next` is trusted, but signs nothing yet. */
export type Authority = { cert: string; ca: string; signer: Credential; next?: Credential };

export function authorityOf(signer: Credential, ca = signer.ca, next?: Credential): Authority {
  return { cert: signer.cert, ca, signer, ...(next && { next }) };
}

export function stageOf({ ca, signer, next }: Authority): Stage {
  if (next) return 'Trusting';
  return ca === signer.ca ? undefined : 'Switched';
}

/** `newest` is the CA that is wanted in the end. */
export function afterStep(step: CaStep, held: Authority, newest: Credential): Authority {
  const { signer, ca } = held;
  switch (step) {
    case 'keep':
      return held;
    case 'replace':
      return authorityOf(newest);
    case 'trust':
      return authorityOf(signer, union(ca, newest.ca), newest);
    case 'takeBack':
      return authorityOf(signer, ca);
    case 'switch':
      return authorityOf(newest, union(signer.ca, newest.ca));
    case 'retire':
      return authorityOf(signer);
  }
}

/**
 * Returns as much of `wanted` as is safe now. Pods hold `previous`, which was last rolled out in full, or `current`.
 * A certificate that follows its own CA is never held back. One that is given in place of another may be.
 */
export function nextLeaf(
  wanted: Credential,
  { current, previous }: { current?: Credential; previous?: Credential },
  now: number,
): { value: Credential; stage?: Stage } {
  if (!current || !previous || !trusts(previous.ca, previous.cert, now)) return { value: wanted };
  const both = union(current.ca, wanted.ca);
  if (![previous, current].every(({ ca }) => trusts(ca, wanted.cert, now)))
    return { value: { ...current, ca: both }, stage: 'Trusting' };
  const dropsTrust = union(wanted.ca, current.ca) !== wanted.ca;
  const mayDrop = sameJson(previous, current) && trusts(wanted.ca, current.cert, now);
  return dropsTrust && !mayDrop ? { value: { ...wanted, ca: both }, stage: 'Switched' } : { value: wanted };
}
