// Caches parsed packages for the controller.
import { LRUCache } from 'lru-cache';
import { shortHash } from '../api/derived-name.ts';
import type { OperatorVersion } from '../api/kplan-objects.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { operatorVersionRef, packageFrom, readPackage } from '../records/operator-versions.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Informer } from '../kube/watch/informer.ts';
import type { Package } from '../package/package.ts';

/** An OperatorVersion without its content. */
export interface VersionStub extends KubeObject {
  digest?: string;
}

export function versionStub({ apiVersion, kind, metadata, spec }: VersionStub): VersionStub {
  const { name, namespace, uid, resourceVersion } = metadata;
  const digest = shortHash([JSON.stringify(spec)], 64);
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion }, digest };
}

const MAX_CACHED = 100;

/** Parses each package once, however many namespaces hold a copy, and keeps the most recently used. */
export class Packages {
  private readonly byDigest = new LRUCache<string, Package>({ max: MAX_CACHED });

  constructor(private readonly versions: Informer<VersionStub>) {
    // If another namespace still has a copy, the next use parses it again.
    versions.subscribe(({ digest = '' }, change) => change === 'DELETED' && this.byDigest.delete(digest));
  }

  async get(cluster: Cluster, namespace: string, name: string): Promise<Package> {
    const cached = this.byDigest.get(this.versions.get(name, namespace)?.digest ?? '');
    if (cached) return cached;
    const version = await cluster.get<OperatorVersion>(operatorVersionRef(namespace, name));
    // readPackage throws the error for a missing OperatorVersion.
    if (!version) return readPackage(cluster, namespace, name);
    // Use the digest of what was read, not of what was watched: the content may have changed since.
    const { digest = '' } = versionStub(version);
    const pkg = this.byDigest.get(digest) ?? packageFrom(version);
    this.byDigest.set(digest, pkg);
    return pkg;
  }
}
