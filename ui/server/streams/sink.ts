// Is the server's end of one stream.
import type { Connection, StreamEvent } from '../../api/streams.ts';
import { connectionOf } from '../failures.ts';

/** Sends the events of one page, and leaves out those that would tell it nothing new. */
export class Sink {
  private readonly last = new Map<string, string>();

  constructor(
    readonly send: (event: StreamEvent) => void,
    /** Aborts when the page has gone. */
    readonly signal: AbortSignal,
    private readonly clusterFlags: string[],
  ) {}

  /** Sends an event that replaces the last one of its type, if it differs from that. */
  replace(event: StreamEvent): void {
    const text = JSON.stringify(event);
    if (this.last.get(event.type) === text) return;
    this.last.set(event.type, text);
    this.send(event);
  }

  connection(connection: Connection): void {
    this.replace({ type: 'connection', connection });
  }

  /** Says that what has been sent is current. */
  live(): void {
    this.connection({ state: 'live' });
  }

  broken(error: unknown): void {
    this.connection(connectionOf(error, this.clusterFlags));
  }
}
