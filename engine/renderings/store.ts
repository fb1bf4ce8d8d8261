// Keeps an Instance's renderings of charts in Secrets.
import { createHash, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { InstanceName } from '../api/instance-name.ts';
import { type KubeObject, refOf } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { HELM_LIMITS } from '../helm/limits.ts';
import type { ChartSpec, Rendering } from '../helm/rendering.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ownedSelector, type Owner, ownerLabels, ownerReference, owns } from '../objects/owner.ts';
import { fromSecretParts, toSecretParts } from '../objects/secrets/secret-parts.ts';
import { compareText } from '../util/compare.ts';
import { canonicalJson } from '../util/json.ts';

/** One revision of a release. Two charts may share a release's name, so the chart's name is part of its identity. */
export interface StoredRendering {
  releaseName: string;
  chartName: string;
  specDigest: string;
  rendering: Rendering;
}

/** The Secrets of one rendering. A kill can leave only some of them, and then there is no `stored`. */
export interface StoredParts {
  secrets: KubeObject[];
  stored?: StoredRendering;
}

// Parallel steps store their charts side by side, so the parts of a write that goes on look like those of a lost one.
// Only the holder of the Instance's lock writes, so the ids that this process has begun tell the two apart.
const begun = new LRUCache<string, true>({ max: 1000 });

/** Whether these are the remains of a write that will never end. */
export function isCutOff({ stored, secrets: [first] }: StoredParts): boolean {
  return !stored && !begun.has(first?.metadata.labels?.[Label.rendering] ?? '');
}

export function specDigest({ chart, values, releaseName, namespace }: ChartSpec): string {
  const text = canonicalJson([chart.digest, values, releaseName, namespace]);
  return createHash('sha256').update(text).digest('hex');
}

/** Returns the newest first. It relies on labels only, which a restore from a backup keeps. */
export async function readParts(cluster: Cluster, instance: InstanceName): Promise<StoredParts[]> {
  const listed = await cluster.list({
    apiVersion: 'v1',
    kind: 'Secret',
    namespace: instance.namespace,
    labelSelector: `${ownedSelector(instance)},${Label.rendering}`,
  });
  const byId = new Map<string, KubeObject[]>();
  for (const secret of listed.filter((each) => owns(instance, each))) {
    const id = secret.metadata.labels?.[Label.rendering] ?? '';
    byId.set(id, [...(byId.get(id) ?? []), secret]);
  }
  const revisionOf = ({ stored }: StoredParts): number => stored?.rendering.revision ?? 0;
  return [...byId]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, secrets]) => {
      const stored = fromSecretParts(secrets, 2 * HELM_LIMITS.outputBytes) as StoredRendering | undefined;
      return { secrets, stored: stored?.rendering ? stored : undefined };
    })
    .sort((a, b) => revisionOf(b) - revisionOf(a));
}

/** Returns the whole renderings, the newest first. */
export async function readRenderings(cluster: Cluster, instance: InstanceName): Promise<StoredRendering[]> {
  return (await readParts(cluster, instance)).flatMap(({ stored }) => stored ?? []);
}

/** Each write has an id of its own, so that its parts never mix with those of one that was cut off. */
export async function writeRendering(cluster: Cluster, owner: Owner, stored: StoredRendering): Promise<void> {
  const { name, namespace, fieldManager } = owner;
  const id = `${stored.rendering.revision}-${randomBytes(4).toString('hex')}`;
  const secrets = toSecretParts(stored, {
    name: `${name}-kplan-chart-${id}`,
    namespace,
    labels: { ...ownerLabels(owner, namespace), [Label.rendering]: id },
    ownerReferences: owner.setsReferences ? [ownerReference(owner)] : undefined,
  });
  begun.set(id, true);
  try {
    for (const secret of secrets) await cluster.apply(secret, { fieldManager, force: true });
  } catch (error) {
    begun.delete(id);
    throw error;
  }
}

export async function deleteParts(cluster: Cluster, parts: StoredParts[]): Promise<void> {
  const secrets = parts.flatMap((each) => each.secrets);
  await Promise.all(secrets.map((secret) => cluster.delete(refOf(secret), { uid: secret.metadata.uid })));
}
