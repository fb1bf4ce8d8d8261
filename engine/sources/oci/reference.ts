// Parses and formats `oci://` references.
import { InputError } from '../../util/errors.ts';

/** The parts of `oci://HOST/REPOSITORY[:VERSION][@DIGEST]`. */
export interface OciReference {
  host: string;
  repository: string;
  /** A tag, or a range of versions. */
  version?: string;
  digest?: string;
}

const FORM = /^oci:\/\/([^/@\\?#\s]+)\/([^:@]+)(?::([^@]+))?(?:@(.+))?$/;
const REPOSITORY_PART = /^[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*$/;

export const DIGEST = /^sha256:[\da-f]{64}$/;

export function parseOciReference(text: string): OciReference {
  if (/^oci:\/\/[^/]*@/.test(text))
    throw new InputError('an oci:// reference takes no credentials: sign in with docker login');
  const [, host, repository, version, digest] = FORM.exec(text) ?? [];
  if (!host || !repository || !URL.canParse(`https://${host}`))
    throw new InputError(`${text} is not of the form oci://HOST/REPOSITORY[:VERSION][@DIGEST]`);
  if (!repository.split('/').every((part) => REPOSITORY_PART.test(part)))
    throw new InputError(
      `${text}: a repository's name is lower-case letters and digits, joined by / - . or _`,
    );
  if (digest !== undefined && !DIGEST.test(digest))
    throw new InputError(`${text}: write the digest as sha256: and 64 hex digits`);
  return { host: host.toLowerCase(), repository, version, digest };
}

/** A tag cannot contain `+`, so `_` replaces it. Returns undefined for text that can only be a range. */
export function tagOf(version: string): string | undefined {
  const tag = version.replace('+', '_');
  return /^\w[\w.-]{0,127}$/.test(tag) ? tag : undefined;
}

export function formatOciReference({ host, repository, version, digest }: OciReference): string {
  return `oci://${host}/${repository}${version ? `:${version}` : ''}${digest ? `@${digest}` : ''}`;
}
