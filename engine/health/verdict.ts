// This module defines the result of a health check, and the helpers that build one.
import { counted } from '../util/counted.ts';
import type { Trouble } from './trouble.ts';

/** A verdict says how an object is doing. Its reason leaves out the object's own name. */
export interface Verdict extends Trouble {
  state: 'healthy' | 'waiting' | 'failed';
  /** The user should know this, but it does not delay the run. */
  warning?: string;
  /** Its kind reports nothing, or its rule asks for nothing: all that is proven is that it exists. */
  existsOnly?: boolean;
  /** It waits because its status has no sign either way, which more time is unlikely to change. */
  unproven?: boolean;
  /** The verdict changes after this many milliseconds, even if no object does. */
  recheckIn?: number;
}

export const EXISTS: Verdict = Object.freeze({ state: 'healthy', reason: 'exists', existsOnly: true });

export function healthy(reason: string): Verdict {
  return { state: 'healthy', reason };
}

/** `cause` is added to the reason, and gives the verdict its problem. */
export function waiting(reason: string, cause?: Trouble): Verdict {
  return { state: 'waiting', ...cause, reason: because(reason, cause?.reason) };
}

export function failed(reason: string): Verdict {
  return { state: 'failed', reason };
}

export function because(summary: string, cause: string | undefined): string {
  return cause ? `${summary}: ${cause}` : summary;
}

/** Returns a text such as `2 of 3 pods`. */
export function podCount(count: number, total: number): string {
  return `${count} of ${counted(total, 'pod')}`;
}
