// Stores the status of an object that only this executor writes, and notices when someone else has written it.
import { type KubeObject, nameOf, refOf } from '../api/kube-object.ts';
import { canonicalJson } from '../util/json.ts';
import type { Cluster } from './cluster.ts';
import { isConflict, isNotFound, isTransient } from './errors.ts';
import { retrying } from './retry.ts';

/** Someone else wrote the status first. Whatever was decided from the older one must be decided again. */
export class StaleError extends Error {
  override name = 'StaleError';
}

/** StoreOptions connect a StoredStatus to its owner. */
export interface StoreOptions<T> {
  /** Whether a status that is not the one we last saw still leaves the object to us. */
  stillOurs(latest: T): boolean;
  /** The spec has changed, or the object was marked for deletion, or it is gone. */
  onChange(): void;
}

/**
 * An object whose status only this executor writes. `status` is edited in place, and save() stores it.
 * Every write carries a resourceVersion; a conflict that only the spec caused is retried.
 */
export class StoredStatus<T extends KubeObject & { status?: Status }, Status extends object> {
  gone = false;
  /** How many milliseconds the last write took. */
  writeTime = 0;
  /** The status as the server returned it from the last write, without the fields that its schema lacks. */
  answered?: Status;
  private stored: string;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    private readonly cluster: Cluster,
    private latest: T,
    readonly status: Status,
    private readonly options: StoreOptions<T>,
  ) {
    this.stored = canonicalJson(latest.status);
  }

  /** The latest known metadata and spec, with the status as it stands here. */
  get object(): T {
    return { ...this.latest, status: this.status };
  }

  /** Resolves once all edits made so far are stored. Calls that come during a write share the next one. */
  save(): Promise<void> {
    return this.inOrder(() => this.write());
  }

  /** Takes the object as a watch saw it. It may be old, so only a newer spec counts, and never its resourceVersion. */
  seen(object: T | undefined): void {
    if (object && object.metadata.uid !== this.latest.metadata.uid) return;
    if (!object) this.gone = true;
    else if ((object.metadata.generation ?? 0) < (this.latest.metadata.generation ?? 0)) return;
    else
      this.latest = {
        ...object,
        metadata: { ...object.metadata, resourceVersion: this.latest.metadata.resourceVersion },
      };
    this.options.onChange();
  }

  /** Changes the metadata, under the same guard as the status. */
  patchMetadata(change: (latest: T) => object | undefined): Promise<void> {
    return this.inOrder(() =>
      this.guarded(async () => {
        const metadata = change(this.latest);
        if (!metadata) return;
        const patch = { metadata: { ...metadata, resourceVersion: this.latest.metadata.resourceVersion } };
        this.adopt(await this.cluster.patch<T>(refOf(this.latest), patch));
      }),
    );
  }

  /** A write that fails rejects only for its own caller. Later writes are still sent. */
  private inOrder(write: () => Promise<void>): Promise<void> {
    const written = this.saving.then(write);
    this.saving = written.catch(() => {});
    return written;
  }

  private write(): Promise<void> {
    let sent: string | undefined;
    const send = async (): Promise<void> => {
      const text = canonicalJson(this.status);
      if (text === this.stored) return;
      sent = text;
      const { managedFields, ...metadata } = this.latest.metadata;
      const began = performance.now();
      const answer = await this.cluster.replaceStatus<T>({
        ...this.latest,
        metadata,
        status: JSON.parse(text) as Status,
      });
      this.writeTime = performance.now() - began;
      this.stored = text;
      this.answered = answer.status;
      this.adopt(answer);
    };
    return this.guarded(send, () => sent);
  }

  private adopt(object: T): void {
    const known = this.latest.metadata.generation ?? 0;
    const { generation = 0, resourceVersion } = object.metadata;
    // A watch may have brought a newer spec while the write was under way.
    if (generation < known)
      this.latest = { ...this.latest, metadata: { ...this.latest.metadata, resourceVersion } };
    else this.latest = object;
    if (generation > known) this.options.onChange();
  }

  private guarded(
    send: () => Promise<void>,
    sent: () => string | undefined = () => undefined,
  ): Promise<void> {
    const attempt = async (): Promise<void> => {
      for (let conflicts = 0; !this.gone; conflicts += 1) {
        try {
          return await send();
        } catch (error) {
          if (!(isConflict(error) || isNotFound(error)) || conflicts > 20) throw error;
          await this.reload(sent());
        }
      }
    };
    return retrying(attempt, {
      when: (error) => isTransient(error) || isConflict(error),
      signals: this.cluster.signals,
    });
  }

  private async reload(sent: string | undefined): Promise<void> {
    const latest = await this.cluster.get<T>(refOf(this.latest));
    if (!latest || latest.metadata.uid !== this.latest.metadata.uid) return this.seen(undefined);
    const text = canonicalJson(latest.status);
    if (text !== this.stored && text !== sent && !this.options.stillOurs(latest)) {
      throw new StaleError(`another executor wrote the status of ${nameOf(latest)}`);
    }
    this.stored = text;
    // If the reply to a write was lost, this read is the only answer that the write gets.
    this.answered = latest.status;
    this.latest = latest;
    this.options.onChange();
  }
}
