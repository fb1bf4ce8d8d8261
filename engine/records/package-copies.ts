// Keeps a copy of each package that an Instance uses, so that deleting an OperatorVersion loses nothing. A finalizer
// would also do that, but it would block every deletion while no controller runs.
import { labelValue, shortHash } from '../api/derived-name.ts';
import type { InstanceName } from '../api/instance-name.ts';
import type { Instance } from '../api/kplan-objects.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { ownedSelector, type Owner, ownerLabels, ownerOf, ownerReference, owns } from '../objects/owner.ts';
import { fromSecretParts, toSecretParts } from '../objects/secrets/secret-parts.ts';
import type { Package } from '../package/package.ts';
import { parsePackage } from '../package/parse.ts';
import { readSecret } from '../parameters/own-secrets.ts';
import type { Executor } from '../executor/executor.ts';
import { asFiles, LARGEST_UNPACKED, MissingVersionError, readPackage, unpack } from './operator-versions.ts';
import { acceptedVersions } from './versions-in-use.ts';

function listSecrets(cluster: Cluster, namespace: string, labelSelector: string): Promise<KubeObject[]> {
  return cluster.list({ apiVersion: 'v1', kind: 'Secret', namespace, labelSelector });
}

function listCopies(cluster: Cluster, instance: InstanceName): Promise<KubeObject[]> {
  return listSecrets(cluster, instance.namespace, `${ownedSelector(instance)},${Label.copyOf}`);
}

function isCopyOf({ metadata }: KubeObject, version: string): boolean {
  return metadata.labels?.[Label.copyOf] === labelValue(version);
}

function copyName(instance: string, version: string): string {
  return `${instance}-kplan-package-${shortHash([version])}`;
}

/** Reads the Secrets of one copy by name, because a list would make the server read all Secrets of the namespace. */
export async function partsOfCopy(
  cluster: Cluster,
  instance: InstanceName,
  version: string,
): Promise<KubeObject[]> {
  const parts: KubeObject[] = [];
  for (;;) {
    const name = `${copyName(instance.name, version)}-${parts.length}`;
    const part = await cluster.get({ apiVersion: 'v1', kind: 'Secret', namespace: instance.namespace, name });
    if (!part || !owns(instance, part) || !isCopyOf(part, version)) return parts;
    parts.push(part);
  }
}

export async function writeCopy(
  cluster: Cluster,
  owner: Owner,
  version: string,
  pkg: Package,
): Promise<void> {
  const { name, namespace, fieldManager } = owner;
  const secrets = toSecretParts(pkg.files, {
    name: copyName(name, version),
    namespace,
    labels: { ...ownerLabels(owner, namespace), [Label.copyOf]: labelValue(version) },
    ownerReferences: owner.setsReferences ? [ownerReference(owner)] : undefined,
  });
  for (const secret of secrets) await cluster.apply(secret, { fieldManager, force: true });
}

function packageIn(secrets: KubeObject[]): Package | undefined {
  const files = fromSecretParts(secrets, LARGEST_UNPACKED);
  return files === undefined ? undefined : parsePackage(asFiles(files));
}

async function readCopy(
  cluster: Cluster,
  instance: InstanceName,
  version: string,
): Promise<Package | undefined> {
  const copy = packageIn((await listCopies(cluster, instance)).filter((each) => isCopyOf(each, version)));
  if (copy) return copy;
  // This is where kplan 0.1.0 stored the copy of a package with a cleanup plan.
  const archive = (await readSecret(cluster, instance, 'package')).data[version];
  return archive === undefined ? undefined : parsePackage(unpack(archive));
}

/** If no copy can be read, the error still says that the OperatorVersion is missing. */
async function orCopy(read: Promise<Package>, copy: () => Promise<Package | undefined>): Promise<Package> {
  try {
    return await read;
  } catch (error) {
    if (!(error instanceof MissingVersionError)) throw error;
    const found = await copy().catch((other: unknown) =>
      isForbidden(other) ? undefined : Promise.reject(other),
    );
    return found ?? Promise.reject(error);
  }
}

/** Reads a package for an executor. It never uses a copy that an earlier Instance of this name left behind. */
export function packageFor(executor: Executor, instance: Instance, version: string): Promise<Package> {
  return orCopy(executor.packageOf(instance.metadata.namespace, version), async () =>
    acceptedVersions(instance).includes(version)
      ? readCopy(await executor.actAs(instance), instance.metadata, version)
      : undefined,
  );
}

/** Reads a package for a command that only checks or shows it, so it may use any Instance's copy. */
export function readPackageOrCopy(cluster: Cluster, namespace: string, version: string): Promise<Package> {
  return orCopy(readPackage(cluster, namespace, version), async () => {
    const secrets = await listSecrets(cluster, namespace, `${Label.copyOf}=${labelValue(version)}`);
    const holderOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[Label.instance];
    const [holder] = secrets.map(holderOf);
    return packageIn(secrets.filter((secret) => holderOf(secret) === holder));
  });
}

/** Adds the copies to an Instance that was rolled out by a release of kplan that kept none. */
export async function addMissingCopies(cluster: Cluster, instance: Instance): Promise<void> {
  const { metadata } = instance;
  const copies = await listCopies(cluster, metadata);
  for (const version of acceptedVersions(instance)) {
    if (copies.some((copy) => isCopyOf(copy, version))) continue;
    const pkg = await readPackage(cluster, metadata.namespace, version).catch((error: unknown) =>
      error instanceof MissingVersionError ? undefined : Promise.reject(error),
    );
    if (pkg) await writeCopy(cluster, ownerOf(instance, pkg.operator), version, pkg);
  }
}
