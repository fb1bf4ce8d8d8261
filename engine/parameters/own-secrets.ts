// Reads and edits the Secrets in which kplan keeps an Instance's secret values.
import type { InstanceName } from '../api/instance-name.ts';
import type { KubeObject, ObjectRef } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isForbidden } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { type Owner, ownerLabels, ownerReference, owns } from '../objects/owner.ts';
import { InputError } from '../util/errors.ts';
import { sameJson } from '../util/json.ts';

/**
 * What each Secret holds. `given` has the values from flags and files, `generated` has the generated ones, and `values`
 * has those that runs and `previous` use. `releases` says how far each chart's hooks have got.
 * kplan 0.1.0 kept a copy of the package in `package`, which is now only read
 * and deleted.
 */
export const SECRET_ROLES = ['given', 'generated', 'values', 'releases', 'package'] as const;
export type SecretRole = (typeof SECRET_ROLES)[number];

/** The decoded data of a Secret, and its annotations. */
export interface SecretContent {
  data: Record<string, string>;
  annotations?: Record<string, string>;
}

export function secretRef({ namespace, name }: InstanceName, role: SecretRole): ObjectRef {
  return { apiVersion: 'v1', kind: 'Secret', namespace, name: `${name}-kplan-${role}` };
}

function recode(
  data: Record<string, string> = {},
  from: BufferEncoding,
  to: BufferEncoding,
): Record<string, string> {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [key, Buffer.from(value, from).toString(to)]),
  );
}

export function contentOf(secret: KubeObject | undefined): SecretContent {
  return { data: recode(secret?.data, 'base64', 'utf8'), annotations: secret?.metadata.annotations };
}

async function getOwn(
  cluster: Cluster,
  instance: InstanceName,
  role: SecretRole,
): Promise<KubeObject | undefined> {
  const secret = await cluster.get(secretRef(instance, role));
  if (!secret || owns(instance, secret)) return secret;
  throw new InputError(`Secret ${secret.metadata.name} is not this Instance's, and kplan needs that name`);
}

export async function readSecret(
  cluster: Cluster,
  instance: InstanceName,
  role: SecretRole,
): Promise<SecretContent> {
  return contentOf(await getOwn(cluster, instance, role));
}

/** `change` edits a Secret's content in place. */
type Change = (content: SecretContent) => void;

/** Nothing is written if nothing changed. */
async function write(
  cluster: Cluster,
  owner: Owner,
  { role, live }: { role: SecretRole; live?: KubeObject },
  change: Change,
): Promise<SecretContent> {
  const content = contentOf(live);
  change(content);
  const { name, namespace } = secretRef(owner, role);
  const collected = role !== 'generated' && owner.setsReferences && owner.uid !== '';
  const metadata = {
    ...live?.metadata,
    name,
    namespace,
    labels: { ...live?.metadata.labels, ...ownerLabels(owner, namespace) },
    annotations: content.annotations,
    ownerReferences: collected ? [ownerReference(owner)] : undefined,
  };
  const secret = {
    ...live,
    apiVersion: 'v1',
    kind: 'Secret',
    metadata,
    data: recode(content.data, 'utf8', 'base64'),
  };
  if (live && !sameJson({ data: {}, ...live }, secret)) await cluster.replace(secret);
  if (!live && Object.keys(content.data).length > 0) await cluster.create(secret);
  return content;
}

/** Reads, changes and writes the Secret, and retries after a conflict. */
export function editSecret(
  cluster: Cluster,
  owner: Owner,
  role: SecretRole,
  change: Change,
): Promise<SecretContent> {
  const edit = async (): Promise<SecretContent> =>
    write(cluster, owner, { role, live: await getOwn(cluster, owner, role) }, change);
  return retrying(edit, { signals: cluster.signals, when: isConflict });
}

/** Works like `editSecret`, but saves a request if the Secret does not exist yet. */
export function editNewSecret(
  cluster: Cluster,
  owner: Owner,
  role: SecretRole,
  change: Change,
): Promise<SecretContent> {
  return write(cluster, owner, { role }, change).catch((error: unknown) => {
    // A full quota refuses a create before the server looks whether the Secret exists.
    if (!isConflict(error) && !isForbidden(error)) throw error;
    return editSecret(cluster, owner, role, change);
  });
}
