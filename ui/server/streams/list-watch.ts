// Watches the Instances and their unfinished runs, in all namespaces that the user may see.
import type { Client, Instance, ListRequest, PlanRun, WatchEvent } from '../../../engine/index.ts';
import { isForbidden } from '../../../engine/entry-points/errors.ts';
import type { Scope } from '../../api/streams.ts';

const INCOMPLETE =
  'You may not list Instances or namespaces in the whole cluster, so there may be others. To add a namespace, open /?namespace=NAME.';

/** One attempt to watch. After any error it is given up, and a new one lists everything again. */
export class ListWatch {
  /** Both are by `namespace/name` of the Instance. */
  readonly instances = new Map<string, Instance>();
  readonly runs = new Map<string, Map<string, PlanRun>>();
  scope: Scope = { all: true, namespaces: [] };
  private readonly watched = new Set<string>();
  private unsynced = 0;
  private hasScope = false;

  constructor(
    private readonly client: Client,
    private readonly attempt: AbortController,
    /** It gets the key of each Instance that has changed, and no key when something else has. */
    private readonly changed: (key?: string) => void,
  ) {}

  get isSynced(): boolean {
    return this.hasScope && this.unsynced === 0;
  }

  /** Begins to watch the namespaces that have become visible. An error aborts the attempt. */
  async widen(also: string[]): Promise<void> {
    if (this.hasScope && this.scope.all) return;
    try {
      const { all, namespaces, isComplete } = await this.client.visibleNamespaces({ also }, this.attempt);
      if (this.hasScope && all) return this.attempt.abort(null);
      for (const namespace of all ? [''] : namespaces) this.watch(namespace);
      this.scope = { all, namespaces, note: isComplete ? undefined : INCOMPLETE };
      this.hasScope = true;
      this.changed();
    } catch (error) {
      this.attempt.abort(error);
    }
  }

  private watch(namespace: string): void {
    if (this.watched.has(namespace)) return;
    this.watched.add(namespace);
    const { client, attempt } = this;
    const request: ListRequest = namespace ? { namespace } : { allNamespaces: true };
    void this.consume(client.watch(request, attempt), (instance, exists) => {
      const key = `${instance.metadata.namespace}/${instance.metadata.name}`;
      if (exists) this.instances.set(key, instance);
      else this.instances.delete(key);
      this.changed(key);
    });
    void this.consume(orNone(client.watchRuns({ ...request, unfinished: true }, attempt)), (run, exists) => {
      const key = `${run.metadata.namespace}/${run.spec.instance}`;
      const runs = this.runs.get(key) ?? new Map<string, PlanRun>();
      if (exists) runs.set(run.metadata.name, run);
      else runs.delete(run.metadata.name);
      if (runs.size > 0) this.runs.set(key, runs);
      else this.runs.delete(key);
      this.changed(key);
    });
  }

  private async consume<T>(
    events: AsyncIterable<WatchEvent<T>>,
    take: (object: T, exists: boolean) => void,
  ): Promise<void> {
    let isSynced = false;
    this.unsynced += 1;
    try {
      for await (const event of events) {
        if (event.type === 'disconnected') throw event.error;
        if (event.type !== 'synced') take(event.object, event.type === 'changed');
        else if (!isSynced) {
          isSynced = true;
          this.unsynced -= 1;
          this.changed();
        }
      }
    } catch (error) {
      this.attempt.abort(error);
    }
  }
}

/** A user who may not list runs still gets the Instances. */
async function* orNone<T>(events: AsyncIterable<WatchEvent<T>>): AsyncGenerator<WatchEvent<T>> {
  try {
    yield* events;
  } catch (error) {
    if (!isForbidden(error)) throw error;
    yield { type: 'synced' };
  }
}
