// Remembers what the client has said about each stored package, because an OperatorVersion never changes.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { PackageInfo } from '../../../engine/index.ts';
import type { ServerContext } from '../context.ts';

const PARALLEL_READS = 8;
const FAILURE_KEPT = 3000;

/** Reads each package once. */
export class Packages {
  private readonly known = new LRUCache<string, Promise<PackageInfo>>({ max: 500 });
  private readonly versions = new LRUCache<string, string>({ max: 50_000 });
  private readonly limit = pLimit(PARALLEL_READS);

  constructor(private readonly context: Pick<ServerContext, 'client'>) {}

  get(namespace: string, operatorVersion: string): Promise<PackageInfo> {
    const key = `${namespace}/${operatorVersion}`;
    let read = this.known.get(key);
    if (!read) {
      read = this.context.client.describeVersion({ namespace, operatorVersion });
      this.known.set(key, read);
      read.then(
        ({ version }) => this.versions.set(sharedKey(namespace, operatorVersion), version),
        () => setTimeout(() => this.known.delete(key), FAILURE_KEPT).unref(),
      );
    }
    return read;
  }

  /** Returns the package's version, if it has been read. */
  knownVersion(namespace: string, operatorVersion: string): string | undefined {
    return this.versions.get(sharedKey(namespace, operatorVersion));
  }

  /** Reads the version for a list, unless it is known by the time that its turn comes. It never rejects. */
  readVersion(namespace: string, operatorVersion: string): Promise<void> {
    return this.limit(async () => {
      if (!this.knownVersion(namespace, operatorVersion))
        await this.get(namespace, operatorVersion).catch(() => {});
    });
  }
}

/** kplan ends such a name with a hash of the content, so it is the same package in every namespace. */
function sharedKey(namespace: string, name: string): string {
  return /-[0-9a-f]{8}$/.test(name) ? name : `${namespace}/${name}`;
}
