// Streams the logs of a run's Jobs. A Job that prints without end must not flood the page.
import { InputError } from '../../../engine/index.ts';
import { pause } from '../../../engine/util/abort.ts';
import type { RunId } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';
import type { Sink } from './sink.ts';

const BATCH_TIME = 100;
const RETRY_DELAY = 2000;
const MOST_LINES = 5000;
const LONGEST_LINE = 10_000;

/** Gathers the lines of each Job for a moment, and keeps the last of them. */
export class LineBatches {
  private readonly jobs = new Map<string, { lines: string[]; dropped: number }>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly sink: Pick<Sink, 'send'>) {}

  has(job: string): boolean {
    return this.jobs.has(job);
  }

  begin(job: string): void {
    this.jobs.set(job, { lines: [], dropped: 0 });
  }

  add(job: string, text: string): void {
    const batch = this.jobs.get(job);
    if (!batch) return;
    batch.lines.push(text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text);
    if (batch.lines.length >= 2 * MOST_LINES) batch.dropped += batch.lines.splice(0, MOST_LINES).length;
    this.timer ??= setTimeout(() => this.flush(), BATCH_TIME);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const [job, { lines, dropped }] of this.jobs) {
      if (lines.length === 0) continue;
      this.sink.send({ type: 'lines', job, lines, dropped: dropped || undefined });
      this.begin(job);
    }
  }
}

async function sendLogs(id: RunId, sink: Sink, { client }: ServerContext): Promise<void> {
  const batches = new LineBatches(sink);
  try {
    for await (const event of client.watchLogs(id, sink)) {
      if (event.type === 'found') {
        sink.send({ type: 'reset' });
        sink.live();
      } else if (event.type === 'line') batches.add(event.jobUid, event.text);
      else if (batches.has(event.jobUid)) batches.add(event.jobUid, `── ${event.source}`);
      else {
        batches.begin(event.jobUid);
        sink.send({ type: 'source', job: event.jobUid, source: event.source });
      }
    }
  } finally {
    batches.flush();
  }
}

export async function feedLogs(id: RunId, sink: Sink, context: ServerContext): Promise<void> {
  while (!sink.signal.aborted) {
    try {
      return await sendLogs(id, sink, context);
    } catch (error) {
      // A run that does not exist has no logs.
      if (error instanceof InputError) {
        sink.send({ type: 'reset' });
        sink.live();
      } else sink.broken(error);
      await pause(RETRY_DELAY, [sink.signal]).catch(() => {});
    }
  }
}
