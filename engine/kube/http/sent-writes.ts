// Keeps track of the writes that have left this process and may still take effect.
import type { Signals } from '../../util/abort.ts';

/** Describes a write, so that callers can select the writes to wait for. */
export interface WriteFacts {
  /** Names the object. The text is the same for every verb. */
  target: string;
  /** The signals of the client that sent the write. */
  signals: Signals;
  /**
   * True if the write names a version or UID of an existing object, so it cannot happen twice or create
   * anything.
   */
  conditional: boolean;
}

/** The handle through which the sender reports how a write ended. */
export interface SentWrite {
  /** `decisive` means that the server made the write, or said that the object has changed or is gone. */
  answered(decisive: boolean): void;
  /** Reports that no answer will come. The write counts as pending until it has timed out on the server. */
  unanswered(): void;
}

interface Entry extends WriteFacts {
  /** When the write times out on the server, by `performance.now()`. */
  deadline: number;
  inDoubt: boolean;
  answer: Promise<void>;
  ended: Promise<void>;
  end(): void;
}

/** The milliseconds allowed for a write to reach the server, and for error in reading the server's clock. */
export const MARGIN = 3000;

/** The set of one executor's writes that may still take effect. */
export class SentWrites {
  private readonly entries = new Set<Entry>();

  get size(): number {
    return this.entries.size;
  }

  /** Records a write that was sent with a server-side timeout of `timeout` milliseconds. */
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

  /** Returns the milliseconds until the last pending write times out on the server. */
  timeLeft(): number {
    const now = performance.now();
    return [...this.entries].reduce((most, { deadline }) => Math.max(most, deadline - now), 0);
  }
}
