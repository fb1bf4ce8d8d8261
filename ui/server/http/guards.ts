// Decides whether a request comes from the user's own page. The server acts with the user's cluster credentials.
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { Refusal } from '../failures.ts';

export const LOOPBACK = '127.0.0.1';

/** Every answer has these. Trusted Types make it an error for a page to turn any text into markup. */
export const SAFETY_HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'x-frame-options': 'DENY',
  'referrer-policy': 'no-referrer',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Another Host means that a site's own name has been pointed at this machine. Another port is another Origin. */
export function checkAddress({ headers: { host = '', origin }, socket }: IncomingMessage): void {
  const own = [LOOPBACK, 'localhost'].map((name) => new URL(`http://${name}:${socket.localPort}`).host);
  if (!own.includes(host)) throw new Refusal('forbidden', `kplan ui answers only as ${own.join(' and ')}`);
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal('forbidden', 'kplan ui does not answer other sites');
}

/** Comparing digests takes the same time whatever was given, also for another length. */
export function checkToken(given: string | undefined, token: string): void {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  if (!timingSafeEqual(digest(given ?? ''), digest(token)))
    throw new Refusal(
      'badToken',
      'Open the address that kplan ui has printed. Its token is new for each start.',
    );
}
