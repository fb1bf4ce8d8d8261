// Keeps track of the writes that have left this process and may still take effect.
import type { Signals } from '../../util/abort.ts';

/** What must be known of a write in order to wait for it. */
export interface WriteFacts {
  /** Names the object, the same for every verb. */
  target: string;
  /** Those of the view that sent it. */
  signals: Signals;
  /** It names one version or UID of an existing object, so it can neither happen twice nor create anything. */
  conditional: boolean;
}

export interface SentWrite {
  /** `decisive`: the server carried it out, or said that the object has changed or is gone. */
  answered(decisive: boolean): void;
  /** No answer will come. It counts as on its way for as long as the server could still carry it out. */
  unanswered(): void;
}

interface Entry extends WriteFacts {
  /** When the server gives it up, by `performance.now()`. */
  deadline: number;
  inDoubt: boolean;
  answer: Promise<void>;
  ended: Promise<void>;
  end(): void;
}

/** Milliseconds that cover a write's way to the server, and the error in reading the server's clock. */
export const MARGIN = 3000;

export class SentWrites {
  private readonly entries = new Set<Entry>();

  get size(): number {
    return this.entries.size;
  }

  /** The server was told to give the write up after `timeout` milliseconds. */
  add(facts: WriteFacts, timeout: number): SentWrite {
    let [markAnswered, markEnded] = [(): void => {}, (): void => {}];
    const answer = new Promise<void>((resolve) => (markAnswered = resolve));
    const ended = new Promise<void>((resolve) => (markEnded = resolve));
    const end = (): void => {
      this.entries.delete(entry);
      markAnswered();
      markEnded();
    };
    const entry: Entry = {
      ...facts,
      deadline: performance.now() + timeout,
      inDoubt: false,
      answer,
      ended,
      end,
    };
    this.entries.add(entry);
    return {
      answered: (decisive) => {
        end();
        if (!decisive) return;
        for (const other of this.entries) {
          if (other.inDoubt && other.conditional && other.target === facts.target) other.end();
        }
      },
      unanswered: () => {
        entry.inDoubt = true;
        markAnswered();
        setTimeout(end, Math.max(entry.deadline + MARGIN - performance.now(), 0)).unref();
      },
    };
  }

  /** Resolves when none of the matching writes that have been sent so far can take effect any more. */
  async ended(matches: (write: WriteFacts) => boolean): Promise<void> {
    await Promise.all([...this.entries].filter(matches).map(({ ended }) => ended));
  }

  /** Resolves when each write that has been sent so far has its answer, or will get none. */
  async answered(): Promise<void> {
    await Promise.all([...this.entries].map(({ answer }) => answer));
  }

  /** Milliseconds until the server has given up the last of them. */
  timeLeft(): number {
    const now = performance.now();
    return [...this.entries].reduce((most, { deadline }) => Math.max(most, deadline - now), 0);
  }
}
