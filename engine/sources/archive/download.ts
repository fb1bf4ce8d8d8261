// Downloads a package archive from an HTTP or HTTPS URL, and verifies its checksum.
import { unescape } from 'node:querystring';
import { InputError } from '../../util/errors.ts';
import { basicAuthorization, isPrivate, type Request, send, shown, statusText } from '../http.ts';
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

export async function download(reference: string): Promise<Buffer> {
  const { request, checksum } = parsePackageUrl(reference);
  const response = await send(request);
  const name = shown(request.url);
  if (response.status !== 200) throw new InputError(`cannot download ${name}: ${statusText(response)}`);
  const found = sha256Of(response.body);
  if (checksum && found !== checksum)
    throw new InputError(`${name} has the checksum ${found}, not ${checksum}`);
  return response.body;
}
