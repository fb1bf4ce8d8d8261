// Stores compressed JSON in as many Secrets as it takes, since one holds only 1 MiB.
import { gunzipSync, gzipSync } from 'node:zlib';
import type { KubeObject, ObjectMeta } from '../../api/kube-object.ts';
import { compareText } from '../../util/compare.ts';

const PART_SIZE = 1000 * 1024;

/** Each Secret is named `metadata.name` plus a number. */
export function toSecretParts(content: unknown, metadata: ObjectMeta): KubeObject[] {
  const packed = gzipSync(JSON.stringify(content));
  return Array.from({ length: Math.ceil(packed.length / PART_SIZE) }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { ...metadata, name: `${metadata.name}-${index}` },
    data: { part: packed.subarray(index * PART_SIZE, (index + 1) * PART_SIZE).toString('base64') },
  }));
}

/** Returns undefined if a part is missing or damaged, or if the content has more than `limit` bytes. */
export function fromSecretParts(secrets: KubeObject[], limit: number): unknown {
  const parts = secrets
    .toSorted(
      ({ metadata: a }, { metadata: b }) => a.name.length - b.name.length || compareText(a.name, b.name),
    )
    .map(({ data }) => Buffer.from(data?.part ?? '', 'base64'));
  try {
    return JSON.parse(gunzipSync(Buffer.concat(parts), { maxOutputLength: limit }).toString());
  } catch {
    return undefined;
  }
}
