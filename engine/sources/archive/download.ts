// Downloads a package archive from an HTTP or HTTPS URL, and verifies its checksum.
import { unescape } from 'node:querystring';
import { InputError } from '../../util/errors.ts';
import {
  basicAuthorization,
  DeniedError,
  isPrivate,
  type Request,
  send,
  shown,
  statusText,
} from '../http.ts';
import { sha256Of } from './tgz.ts';

export function parsePackageUrl(reference: string): { request: Request; checksum?: string } {
  if (!URL.canParse(reference)) throw new InputError("the package's URL is not valid");
  const url = new URL(reference);
  const checksum = /^#sha256[=:]([\da-f]{64})$/i.exec(url.hash)?.[1]?.toLowerCase();
  if (url.hash && !checksum)
    throw new InputError(`${shown(url)}: write the checksum as #sha256= and 64 hex digits`);
  if (!checksum && !isPrivate(url))
    throw new InputError(
      `${shown(url)} is plain HTTP, which anyone could alter: use https, or add #sha256=CHECKSUM`,
    );
  const { username, password } = url;
  [url.username, url.password] = ['', ''];
  const authorization =
    username || password ? basicAuthorization(unescape(username), unescape(password)) : undefined;
  return { request: { url, authorization }, checksum };
}

/** Returns the archive, if it has the checksum that its URL names. */
export function verified(archive: Buffer, reference: string): Buffer {
  const { request, checksum } = parsePackageUrl(reference);
  const found = sha256Of(archive);
  if (checksum && found !== checksum)
    throw new InputError(`${shown(request.url)} has the checksum ${found}, not ${checksum}`);
  return archive;
}

export async function download(reference: string): Promise<Buffer> {
  const { request } = parsePackageUrl(reference);
  const response = await send(request);
  if (response.status === 200) return verified(response.body, reference);
  const Failure = [401, 403].includes(response.status) ? DeniedError : InputError;
  throw new Failure(`cannot download ${shown(request.url)}: ${statusText(response)}`);
}
