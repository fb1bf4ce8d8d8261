// Stores packages in the cluster as OperatorVersions, and reads them back.
import { brotliCompressSync, brotliDecompressSync, constants, gunzipSync, gzipSync } from 'node:zlib';
import { derivedName, labelValue } from '../api/derived-name.ts';
import type { OperatorVersion } from '../api/kplan-objects.ts';
import type { ObjectRef } from '../api/kube-object.ts';
import { API_VERSION, Label } from '../api/labels.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { NotYetError } from '../kube/retry.ts';
import type { Package, PackageFiles } from '../package/package.ts';
import { parsePackage } from '../package/parse.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { canonicalJson, isJsonObject } from '../util/json.ts';

const LARGEST_PLAIN = 200 * 1024;
// etcd refuses more than 1.5 MB.
const LARGEST_ARCHIVE = 1400 * 1024;
export const LARGEST_UNPACKED = 32 * 1024 * 1024;

/** The OperatorVersion does not exist. It may still arrive, as when a GitOps tool applies objects in any order. */
export class MissingVersionError extends NotYetError {}

export function operatorVersionName({ operator, digest }: Package): string {
  return derivedName(`${operator.name}-${operator.operatorVersion}`, [digest]);
}

export function operatorVersionRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: API_VERSION, kind: 'OperatorVersion', namespace, name };
}

/** `kubectl apply` copies an object into an annotation, which holds 256 KB, and escapes what HTML would. */
export function fitsAnnotation(content: object): boolean {
  return Buffer.byteLength(JSON.stringify(content).replaceAll(/[<>&]/g, '\\u0000')) <= LARGEST_PLAIN;
}

export function toOperatorVersion(pkg: Package, namespace: string): OperatorVersion {
  const { name, operatorVersion: version, appVersion } = pkg.operator;
  const archive = fitsAnnotation(pkg.files) ? undefined : pack(pkg.files);
  if (archive && archive.length > LARGEST_ARCHIVE) {
    throw new InputError(
      `the package ${name} is ${archive.length} bytes when packed, and a cluster stores at most ${LARGEST_ARCHIVE}`,
    );
  }
  const labels = { [Label.operator]: labelValue(name), [Label.managedBy]: 'kplan' };
  return {
    apiVersion: API_VERSION,
    kind: 'OperatorVersion',
    metadata: { name: operatorVersionName(pkg), namespace, labels },
    spec: {
      name,
      version,
      ...(appVersion ? { appVersion } : {}),
      ...(archive ? { archive } : { files: pkg.files }),
    },
  };
}

/** Its name is derived from its content, so one that exists is the same. Returns whether it existed. */
export async function storeOperatorVersion(cluster: Cluster, version: OperatorVersion): Promise<boolean> {
  try {
    await cluster.create(version);
    return false;
  } catch (error) {
    if (!isConflict(error)) throw error;
    return true;
  }
}

export function pack(files: PackageFiles): string {
  const text = canonicalJson(files);
  const gzipped = gzipSync(text).toString('base64');
  if (gzipped.length <= LARGEST_ARCHIVE) return gzipped;
  // Large charts are mostly CRDs that repeat each other, further apart than gzip looks.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return brotliCompressSync(text, { params }).toString('base64');
}

export function unpack(archive: string): PackageFiles {
  const bytes = Buffer.from(archive, 'base64');
  const decompress = bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync : brotliDecompressSync;
  const text = decompress(bytes, { maxOutputLength: LARGEST_UNPACKED }).toString();
  return asFiles(JSON.parse(text));
}

export function asFiles(files: unknown): PackageFiles {
  if (isJsonObject(files) && Object.values(files).every((text) => typeof text === 'string'))
    return files as PackageFiles;
  throw new Error('its archive is not a map of texts');
}

export function packageFrom({ metadata, spec }: OperatorVersion): Package {
  try {
    return parsePackage(spec.files ?? unpack(spec.archive ?? ''));
  } catch (error) {
    throw new InputError(`OperatorVersion ${metadata.name}: ${messageOf(error)}`);
  }
}

export async function readPackage(cluster: Cluster, namespace: string, name: string): Promise<Package> {
  const version = await cluster.get<OperatorVersion>(operatorVersionRef(namespace, name));
  if (!version)
    throw new MissingVersionError(`OperatorVersion ${name} does not exist in namespace ${namespace}`);
  return packageFrom(version);
}
