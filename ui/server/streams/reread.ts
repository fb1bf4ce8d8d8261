// Holds a part of a page that no watch delivers, and reads it again when what it depends on has changed.
import { messageOf } from '../../../engine/util/errors.ts';
import type { Part } from '../../api/views.ts';

/** Runs one read at a time. */
export class Reread<T> {
  part: Part<T> = { state: 'loading' };
  private wanted?: { basis: string; read: () => Promise<T> };
  private isReading = false;

  constructor(private readonly changed: () => void) {}

  get value(): T | undefined {
    return this.part.state === 'ready' ? this.part.value : undefined;
  }

  /** Reads, unless the last read had the same basis. */
  update(basis: unknown, read: () => Promise<T>): void {
    const text = JSON.stringify(basis);
    if (text === this.wanted?.basis) return;
    this.wanted = { basis: text, read };
    if (!this.isReading) void this.catchUp();
  }

  /** Makes the next `update` read again, if the last read has failed. */
  retry(): void {
    if (this.part.state === 'unavailable' && !this.isReading) this.wanted = undefined;
  }

  /** Drops the value, and the answer to a read that is under way. */
  forget(): void {
    this.wanted = undefined;
    this.part = { state: 'loading' };
  }

  private async catchUp(): Promise<void> {
    this.isReading = true;
    for (let done; this.wanted && this.wanted !== done;) {
      done = this.wanted;
      const part = await done.read().then(
        (value): Part<T> => ({ state: 'ready', value }),
        (error: unknown): Part<T> => ({ state: 'unavailable', message: messageOf(error) }),
      );
      // Under a steady stream of changes, a value that is one read old is better than none.
      if (this.wanted) this.part = part;
      this.changed();
    }
    this.isReading = false;
  }
}

export function mapPart<T, U>(part: Part<T>, change: (value: T) => U): Part<U> {
  return part.state === 'ready' ? { state: 'ready', value: change(part.value) } : part;
}
