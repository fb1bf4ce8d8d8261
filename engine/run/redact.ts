// Makes a message fit for a run's status.
import type { Redact } from '../util/redact.ts';

export { type Redact, redactJson, redactorOf } from '../util/redact.ts';

const LONGEST_MESSAGE = 2000;

/** Fit for a status. Redaction comes first, since it cannot recognise half a secret. */
export function safeMessage(text: string, redact: Redact): string {
  const masked = redact(text);
  if (masked.length <= LONGEST_MESSAGE) return masked;
  // The server puts the cause after the value that it echoes.
  return `${masked.slice(0, LONGEST_MESSAGE - 500)} … ${masked.slice(-497)}`;
}
