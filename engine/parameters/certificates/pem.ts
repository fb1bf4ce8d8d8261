// Reads certificates in PEM with Node's own X.509 parser: what they hold, when they expire, and who trusts them.
import { X509Certificate } from 'node:crypto';
import { isJsonObject, type Json } from '../../util/json.ts';
import { memoize } from '../../util/memo.ts';

/** A certificate with its intermediates, its key in PKCS#8, and the bundle of CAs that verifies it. All are PEM. */
export type Credential = { cert: string; key: string; ca: string };

/** A certificate is valid from this long before it is issued, because clocks differ. */
export const BACKDATING = 3_600_000;

const BLOCK = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const parse = memoize(200, (block: string) => new X509Certificate(block));

/** Another version of the package may have stored any value under the same name. */
export function asCredential(value: Json | undefined): Credential | undefined {
  const { cert, key, ca } = isJsonObject(value) ? value : {};
  return typeof cert === 'string' && typeof key === 'string' && typeof ca === 'string'
    ? { cert, key, ca }
    : undefined;
}

export function certificatesIn(text: string): X509Certificate[] {
  return (text.match(BLOCK) ?? []).map((block) => parse(block));
}

export function firstIn(text: string): X509Certificate {
  return parse(text.match(BLOCK)?.[0] ?? '');
}

/** Joins bundles, in order and with each certificate once. */
export function union(...bundles: string[]): string {
  return [...new Set(bundles.flatMap(certificatesIn).map(String))].join('');
}

export function isIssuedBy(certificate: X509Certificate, issuer: X509Certificate): boolean {
  return certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
}

export function isSelfSigned(certificate: X509Certificate): boolean {
  return certificate.subject === certificate.issuer && certificate.verify(certificate.publicKey);
}

/** The times are in milliseconds. A chain expires with the first of its certificates. */
export function validityOf(chain: string): { lifetime: number; notAfter: number; renewAt: number } {
  const { validFrom, validTo } = firstIn(chain);
  const lifetime = Math.max(0, Date.parse(validTo) - Date.parse(validFrom) - BACKDATING);
  const notAfter = Math.min(...certificatesIn(chain).map((each) => Date.parse(each.validTo)));
  return { lifetime, notAfter, renewAt: notAfter - Math.round(lifetime / 3) };
}

/** Whether a peer with this bundle accepts the chain at that time. */
export function trusts(bundle: string, chain: string, now: number): boolean {
  const anchors = certificatesIn(bundle).filter(({ validTo }) => now < Date.parse(validTo));
  const isAnchored = (certificate: X509Certificate): boolean =>
    anchors.some((anchor) => anchor.raw.equals(certificate.raw) || isIssuedBy(certificate, anchor));
  return now < validityOf(chain).notAfter && certificatesIn(chain).some(isAnchored);
}
