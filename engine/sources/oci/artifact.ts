// Pushes and pulls a package as an OCI artifact: a manifest, a small config, and the .tgz as its only layer.
import maxSatisfying from 'semver/ranges/max-satisfying.js';
import validRange from 'semver/ranges/valid.js';
import type { Package } from '../../package/package.ts';
import { valueAt } from '../../template/data.ts';
import { InputError } from '../../util/errors.ts';
import { DeniedError, jsonIn, textAt } from '../http.ts';
import { DIGEST, formatOciReference, type OciReference, parseOciReference, tagOf } from './reference.ts';
import { contentDigest, MANIFEST_TYPE, Repository } from './repository.ts';

const CONFIG_TYPE = 'application/vnd.kplan.package.config.v1+json';
const LAYER_TYPE = 'application/vnd.kplan.package.v1.tar+gzip';
const CHART_CONFIG_TYPE = 'application/vnd.cncf.helm.config.v1+json';
const MAX_TAGS_SHOWN = 10;

/** The result of a push. */
export interface Pushed {
  /** The full reference, with the tag and the digest. */
  reference: string;
  digest: string;
  /** False if the tag already held this package. */
  pushed: boolean;
}

/** A tag of that name wins; otherwise the version is read as a range. */
async function findManifest(repository: Repository, reference: OciReference): Promise<Buffer | undefined> {
  const { version = '*', digest } = reference;
  const exact = digest ?? tagOf(version);
  const manifest = exact === undefined ? undefined : await repository.manifest(exact);
  if (manifest || digest) return manifest;
  if (exact === undefined && validRange(version) === null)
    throw new InputError(`${version} is neither a tag nor a range of versions such as ^1.2`);
  const tags = (await repository.tags()) ?? [];
  const versions = tags.map((tag) => tag.replace('_', '+'));
  const best = maxSatisfying(versions, version);
  const tag = best === null ? undefined : tagOf(best);
  if (tag !== undefined) return repository.manifest(tag);
  if (tags.length === 0) return undefined;
  const some = tags.sort(new Intl.Collator('en', { numeric: true }).compare).slice(-MAX_TAGS_SHOWN);
  const more = some.length < tags.length ? '…, ' : '';
  throw new InputError(
    `${repository.name} has no version ${reference.version ?? 'that is a release'} (its tags: ${more}${some.join(', ')})`,
  );
}

/** Returns `chart` if the artifact is one of Helm's, which Helm fetches. */
export async function pull(text: string): Promise<Buffer | 'chart'> {
  const reference = parseOciReference(text);
  const repository = await Repository.open(reference);
  const manifest = await findManifest(repository, reference);
  if (!manifest) throw new InputError(`there is no package ${text}`);
  if (textAt(jsonIn(manifest), 'config', 'mediaType') === CHART_CONFIG_TYPE) return 'chart';
  const layers = valueAt(jsonIn(manifest), ['layers']);
  const layer = Array.isArray(layers)
    ? layers.find((each) => textAt(each, 'mediaType') === LAYER_TYPE)
    : undefined;
  const digest = textAt(layer, 'digest') ?? '';
  if (!DIGEST.test(digest))
    throw new InputError(`${text} is not a kplan package or a chart: it may be an image`);
  return repository.blob(digest);
}

function descriptor(mediaType: string, bytes: Uint8Array): object {
  return { mediaType, digest: contentDigest(bytes), size: bytes.length };
}

function artifactOf(
  { operator, digest }: Package,
  archive: Uint8Array,
): Record<'config' | 'manifest', Buffer> {
  const { name, operatorVersion, appVersion, description, url } = operator;
  const config = Buffer.from(JSON.stringify({ name, operatorVersion, appVersion, digest }));
  const annotations = {
    'org.opencontainers.image.title': name,
    'org.opencontainers.image.version': operatorVersion,
    'org.opencontainers.image.description': description,
    'org.opencontainers.image.url': url,
  };
  const manifest = {
    schemaVersion: 2,
    mediaType: MANIFEST_TYPE,
    config: descriptor(CONFIG_TYPE, config),
    layers: [descriptor(LAYER_TYPE, archive)],
    annotations,
  };
  return { config, manifest: Buffer.from(JSON.stringify(manifest)) };
}

/**
 * Returns the tag's manifest, undefined if the tag certainly does not exist, or the denial if that is unknown.
 * `readable` means that a read from this repository has just succeeded.
 */
async function lookUp(
  tag: string,
  repository: Repository,
  readable = false,
): Promise<Buffer | undefined | DeniedError> {
  try {
    return await repository.manifest(tag);
  } catch (error) {
    if (!(error instanceof DeniedError)) throw error;
    // A virtual repository in Artifactory may deny every tag that it lacks.
    const tags = await repository.tags().catch(() => undefined);
    // An empty list could also be the answer to someone who may not read.
    return tags && !tags.includes(tag) && (readable || tags.length > 0) ? undefined : error;
  }
}

/**
 * Returns the manifest that the tag already has, if any. Docker Hub and Artifactory deny reads of a repository
 * that does not exist yet, just as any registry denies an account that may only write. To tell the two apart,
 * this creates the repository with uploads that cannot replace anything, and then asks again.
 */
async function publishedAs(
  tag: string,
  repository: Repository,
  { upload, manifest }: { upload: () => Promise<void>; manifest: Buffer },
): Promise<Buffer | undefined> {
  let found = await lookUp(tag, repository);
  if (!(found instanceof DeniedError)) return found;
  await upload();
  found = await lookUp(tag, repository);
  if (!(found instanceof DeniedError)) return found;
  await repository.putManifest(contentDigest(manifest), manifest);
  repository.forgetToken();
  const readBack = await repository.manifest(contentDigest(manifest)).catch(() => undefined);
  found = await lookUp(tag, repository, readBack !== undefined);
  if (!(found instanceof DeniedError)) return found;
  throw new InputError(
    `${repository.name}:${tag} may be published already, so it was not pushed (--force pushes it anyway): ${found.message}`,
  );
}

/** Without `force`, a tag that holds anything else is left alone. */
export async function push(
  { package: pkg, archive }: { package: Package; archive: Uint8Array },
  target: string,
  { force = false } = {},
): Promise<Pushed> {
  const reference = parseOciReference(target);
  const tag = tagOf(reference.version ?? pkg.operator.operatorVersion);
  if (tag === undefined || reference.digest)
    throw new InputError(`${target}: push takes a tag, not a range or a digest`);
  const repository = await Repository.open(reference);
  const { config, manifest } = artifactOf(pkg, archive);
  let uploaded: Promise<void> | undefined;
  const upload = (): Promise<void> =>
    (uploaded ??= repository.putBlob(config).then(() => repository.putBlob(archive)));
  const existing = force ? undefined : await publishedAs(tag, repository, { upload, manifest });
  // Compare the configs: they identify the package's content, whichever version of gzip compressed it.
  if (existing && textAt(jsonIn(existing), 'config', 'digest') !== contentDigest(config))
    throw new InputError(
      `${repository.name}:${tag} exists with other content: raise operatorVersion, or replace it with --force`,
    );
  if (!existing) {
    await upload();
    await repository.putManifest(tag, manifest);
  }
  const digest = contentDigest(existing ?? manifest);
  return { reference: formatOciReference({ ...reference, version: tag, digest }), digest, pushed: !existing };
}
