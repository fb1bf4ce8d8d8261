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

const KEPT = 100;

/** Parses each package once, however many namespaces hold a copy, and keeps those used last. */
export class Packages {
  private readonly byDigest = new Map<string, Package>();

  constructor(private readonly versions: Informer<VersionStub>) {
    // If another namespace has a copy, that is read again.
    versions.subscribe(({ digest = '' }, change) => change === 'DELETED' && this.byDigest.delete(digest));
  }

  async get(cluster: Cluster, namespace: string, name: string): Promise<Package> {
    const cached = this.recall(this.versions.get(name, namespace));
    if (cached) return cached;
    const version = await cluster.get<OperatorVersion>(operatorVersionRef(namespace, name));
    // This says that it is missing.
    if (!version) return readPackage(cluster, namespace, name);
    // By what was read, not by what was watched: the name may have been given to other content since.
    const stub = versionStub(version);
    const pkg = this.recall(stub) ?? packageFrom(version);
    this.byDigest.set(stub.digest ?? '', pkg);
    const [oldest = ''] = this.byDigest.keys();
    if (this.byDigest.size > KEPT) this.byDigest.delete(oldest);
    return pkg;
  }

  private recall(stub: VersionStub | undefined): Package | undefined {
    const digest = stub?.digest ?? '';
    const pkg = this.byDigest.get(digest);
    if (pkg && this.byDigest.delete(digest)) this.byDigest.set(digest, pkg);
    return pkg;
  }
}
