// Reads the records that Helm 3 and 4 keep of a release, one for each revision, and hides them from Helm.
import { gunzipSync } from 'node:zlib';
import { type KubeObject, nameOf, refOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { HELM_LIMITS } from '../helm/limits.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { type Owner, ownerLabels, ownerReference } from '../objects/owner.ts';
import { InputError } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';

/** A file of the chart. `data` is in base64. */
export interface RecordedFile {
  name: string;
  data?: string | null;
}

/** This is what kplan uses of one revision, under Helm's own names. Go writes null for an empty list. */
export interface Revision {
  version: number;
  info: { status: string; notes?: string };
  chart: {
    metadata: { name: string; version: string };
    templates?: RecordedFile[] | null;
    files?: RecordedFile[] | null;
    values?: JsonObject | null;
  };
  /** The values that the user gave. */
  config?: JsonObject | null;
  manifest?: string;
  hooks?:
    { path: string; manifest: string; events?: string[] | null; last_run?: { phase?: string } }[] | null;
}

/** Names a release. */
export interface ReleaseName {
  namespace: string;
  releaseName: string;
}

export function statusOf({ metadata }: KubeObject): string {
  return metadata.labels?.status ?? 'unknown';
}

export function numberOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.version);
}

/** Returns the oldest first. With `anyDriver`, it also looks where HELM_DRIVER=configmap puts them. */
export async function listRecords(
  cluster: Cluster,
  { namespace, releaseName }: ReleaseName,
  anyDriver: boolean,
): Promise<KubeObject[]> {
  const query = { apiVersion: 'v1', namespace, labelSelector: `owner=helm,name=${releaseName}` };
  let found = await cluster.list({ ...query, kind: 'Secret' });
  if (found.length === 0 && anyDriver) {
    found = await cluster
      .list({ ...query, kind: 'ConfigMap' })
      .catch((error: unknown) => (isForbidden(error) ? [] : Promise.reject(error)));
  }
  return found.filter((each) => numberOf(each) > 0).sort((a, b) => numberOf(a) - numberOf(b));
}

/** Returns the names of Helm's releases in the namespace. */
export async function releaseNames(cluster: Cluster, namespace: string): Promise<string[]> {
  const labelSelector = 'owner=helm,status notin (superseded,uninstalled)';
  const records = await cluster.list({ apiVersion: 'v1', kind: 'Secret', namespace, labelSelector });
  return [...new Set(records.flatMap(({ metadata }) => metadata.labels?.name ?? []))].sort();
}

export function decodeRecord(record: KubeObject): Revision {
  try {
    const stored = record.data?.release ?? '';
    const bytes = Buffer.from(record.kind === 'Secret' ? atob(stored) : stored, 'base64');
    const text =
      bytes[0] === 0x1f ? gunzipSync(bytes, { maxOutputLength: 2 * HELM_LIMITS.outputBytes }) : bytes;
    const revision = JSON.parse(text.toString()) as Revision;
    if (revision.chart.metadata.name && revision.info.status && revision.version > 0) return revision;
  } catch {
    // The parser's message would quote the content, which holds secrets.
  }
  throw new InputError(`${nameOf(record)} is not a record of a Helm release that kplan can read`);
}

/**
 * Helm finds a release by the label `owner`, so after this no command of Helm's acts on it. The records keep their
 * content, and go when the Instance does.
 */
export async function hideRecords(cluster: Cluster, owner: Owner, records: KubeObject[]): Promise<void> {
  // The oldest go first: what a kill leaves to Helm still ends with the newest revision.
  for (const record of records) {
    const { uid, resourceVersion, labels, ownerReferences = [] } = record.metadata;
    const metadata = {
      uid,
      resourceVersion,
      labels: { ...ownerLabels(owner, owner.namespace), owner: 'kplan', [Label.helmRecord]: labels?.name },
      ownerReferences: owner.setsReferences ? [...ownerReferences, ownerReference(owner)] : undefined,
    };
    await cluster.patch(refOf(record), { metadata }, { fieldManager: owner.fieldManager });
  }
}
