import { counted } from '../util/counted.ts';
/** How an object is doing. */
export interface Verdict {
  state: 'healthy' | 'waiting' | 'failed';
  /** Leaves out the object's own name, and stays the same text while the cause stays the same. */
  reason: string;
  /** Worth telling the user, but holds nothing up. */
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

export function waiting(reason: string): Verdict {
  return { state: 'waiting', reason };
}

export function failed(reason: string): Verdict {
  return { state: 'failed', reason };
}

export function because(summary: string, cause: string | undefined): string {
  return cause ? `${summary}: ${cause}` : summary;
}

/** Such as `2 of 3 pods`. */
export function podCount(count: number, total: number): string {
  return `${count} of ${counted(total, 'pod')}`;
}
