// Masks secret values in a message and shortens it, so that a run's status can hold it.
import type { Redact } from '../util/redact.ts';

export { type Redact, redactJson, redactorOf } from '../util/redact.ts';

const LONGEST_MESSAGE = 2000;

/** The text is masked before it is shortened, because half of a secret would not be recognised. */
export function safeMessage(text: string, redact: Redact): string {
  const masked = redact(text);
  if (masked.length <= LONGEST_MESSAGE) return masked;
  // Keep the end too: the API server puts the cause after the value that it quotes.
  return `${masked.slice(0, LONGEST_MESSAGE - 500)} … ${masked.slice(-497)}`;
}
