// Has what the streams of an Instance's page and of a run's page share.
import type { InstanceSnapshot, PackageInfo } from '../../../engine/index.ts';
import type { InstanceId } from '../../api/views.ts';
import type { ServerContext } from '../context.ts';
import type { Packages } from './packages.ts';
import { Reread } from './reread.ts';
import type { Sink } from './sink.ts';

const BATCH_TIME = 30;
/** No watch shows that a controller's Lease has expired, so it is read this often. */
const TICK = 10_000;

/** Follows one Instance, and sends a view of it after each change. */
export abstract class Page {
  protected readonly pkg = new Reread<PackageInfo>(() => this.changed());
  protected readonly controller = new Reread<boolean>(() => this.changed());
  /** Rises every few seconds, for what must be read again from time to time. */
  protected tick = 0;
  private readonly parts: Reread<unknown>[] = [this.pkg, this.controller];
  /** It is absent while the connection is broken. */
  private current?: { value: InstanceSnapshot | undefined };
  private batch?: NodeJS.Timeout;

  constructor(
    protected readonly id: InstanceId,
    protected readonly sink: Sink,
    protected readonly deps: { context: ServerContext; packages: Packages },
  ) {}

  /** Sends the view. The snapshot is undefined if there is no such Instance. */
  protected abstract show(snapshot: InstanceSnapshot | undefined): void;

  /** Resolves when the page has gone. */
  async feed(): Promise<void> {
    const timer = setInterval(() => {
      this.tick += 1;
      for (const part of this.parts) part.retry();
      this.changed();
    }, TICK);
    try {
      for await (const event of this.deps.context.client.watchInstance(this.id, this.sink)) {
        this.current = event.type === 'current' ? event : undefined;
        if (!this.current?.value) this.parts.forEach((part) => part.forget());
        if (event.type === 'current') this.changed();
        else this.sink.broken(event.error);
      }
    } finally {
      clearInterval(timer);
      this.current = undefined;
    }
  }

  protected part<T>(): Reread<T> {
    const part = new Reread<T>(() => this.changed());
    this.parts.push(part);
    return part;
  }

  protected changed(): void {
    if (this.batch) return;
    this.batch = setTimeout(() => {
      this.batch = undefined;
      try {
        if (this.current) this.show(this.current.value);
      } catch (error) {
        // Anyone who may write a status can make one that does not fit. That must not end the runs that are executed here.
        this.sink.broken(error);
      }
    }, BATCH_TIME);
  }

  protected readPackage(operatorVersion: string): void {
    this.pkg.update(operatorVersion, () => this.deps.packages.get(this.id.namespace, operatorVersion));
  }

  protected readController(): void {
    this.controller.update(this.tick, () => this.deps.context.client.hasController(this.id, this.sink));
  }
}
