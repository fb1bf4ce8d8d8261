// Implements the client side of the OCI distribution API for one repository, including its sign-in.
import { valueAt } from '../../template/data.ts';
import { excerpt } from '../../template/source.ts';
import { InputError, messageOf } from '../../util/errors.ts';
import { sha256Of } from '../archive/tgz.ts';
import {
  DeniedError,
  isLoopback,
  jsonIn,
  nextUrl,
  type Request,
  type Response,
  send,
  statusText,
  textAt,
} from '../http.ts';
import { type Credentials, dockerCredentials, isDockerHub } from './docker-credentials.ts';
import { DIGEST, formatOciReference, type OciReference } from './reference.ts';
import { answerChallenge } from './registry-auth.ts';

export const MANIFEST_TYPE = 'application/vnd.oci.image.manifest.v1+json';

// Accepting these types too lets kplan report an image as an image, and not as missing.
const OTHER_MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
];
const MAX_TAG_PAGES = 200;

export function contentDigest(bytes: Uint8Array): string {
  return `sha256:${sha256Of(bytes)}`;
}

export async function originOf(host: string): Promise<string> {
  if (process.env.KPLAN_PLAIN_HTTP?.split(/[\s,]+/).includes(host)) return `http://${host}`;
  const url = new URL(`https://${isDockerHub(host) ? 'registry-1.docker.io' : host}/v2/`);
  if (!isLoopback(url)) return url.origin;
  try {
    await send({ url });
    return url.origin;
  } catch (error) {
    const { code = '' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
    if (/^(EPROTO|ECONNRE(SET|FUSED)|ERR_SSL_)/.test(code)) return `http://${host}`;
    throw error;
  }
}

/** One repository in an OCI registry. */
export class Repository {
  readonly name: string;
  private authorization?: string;
  private credentials?: Promise<Credentials | undefined>;
  private advice: string;

  private constructor(
    private readonly reference: OciReference,
    private readonly base: URL,
  ) {
    const { host, repository } = reference;
    this.name = formatOciReference({ host, repository });
    this.advice = `check the name, and your credentials (docker login ${host})`;
  }

  static async open(reference: OciReference): Promise<Repository> {
    return new Repository(
      reference,
      new URL(`${await originOf(reference.host)}/v2/${reference.repository}/`),
    );
  }

  /**
   * Returns undefined if there is none. The content is checked against the requested or the announced digest.
   */
  async manifest(tagOrDigest: string): Promise<Buffer | undefined> {
    const headers = { accept: [MANIFEST_TYPE, ...OTHER_MANIFEST_TYPES].join(', ') };
    const response = await this.request(`manifests/${tagOrDigest}`, { headers }, [200, 404]);
    if (response.status === 404) return undefined;
    const announced = String(response.headers['docker-content-digest']);
    const expected = [tagOrDigest, announced].find((digest) => DIGEST.test(digest));
    return expected ? this.verified(response.body, expected) : response.body;
  }

  async blob(digest: string): Promise<Buffer> {
    return this.verified((await this.request(`blobs/${digest}`, {}, [200])).body, digest);
  }

  /** Returns undefined if the registry gives no list. */
  async tags(): Promise<string[] | undefined> {
    let tags: string[] = [];
    let next: string | undefined = 'tags/list';
    for (let page = 0; next !== undefined; page++) {
      if (page === MAX_TAG_PAGES) throw new InputError(`${this.name} has too many tags to search: name one`);
      const response: Response = await this.request(next, {}, [200, 404]);
      const listed = valueAt(jsonIn(response.body), ['tags']);
      if (page === 0 && textAt(jsonIn(response.body), 'errors', 0, 'code') === 'NAME_UNKNOWN') return [];
      if (response.status === 404 || !(Array.isArray(listed) || listed === null)) return undefined;
      tags = tags.concat((listed ?? []).filter((tag) => typeof tag === 'string'));
      const link = /<([^<>]+)>;\s*rel="?next/.exec(String(response.headers.link))?.[1];
      next = link && nextUrl(response.url, link).href;
    }
    return tags;
  }

  async putBlob(body: Uint8Array): Promise<void> {
    const started = await this.request('blobs/uploads/', { method: 'POST', body: Buffer.alloc(0) }, [202]);
    const url = nextUrl(started.url, started.headers.location ?? '');
    url.search += `${url.search ? '&' : ''}digest=${contentDigest(body)}`;
    const headers = { 'content-type': 'application/octet-stream' };
    await this.request(url.href, { method: 'PUT', headers, body }, [201]);
  }

  async putManifest(tagOrDigest: string, body: Uint8Array): Promise<void> {
    await this.request(
      `manifests/${tagOrDigest}`,
      { method: 'PUT', headers: { 'content-type': MANIFEST_TYPE }, body },
      [201],
    );
  }

  /** Makes the next request get a new token. A token has only the rights that existed when it was issued. */
  forgetToken(): void {
    this.authorization = undefined;
  }

  private verified(bytes: Buffer, digest: string): Buffer {
    const found = contentDigest(bytes);
    if (found === digest) return bytes;
    throw new InputError(`${this.name} sent content with the digest ${found}, not ${digest}`);
  }

  private async request(path: string, request: Omit<Request, 'url'>, accepted: number[]): Promise<Response> {
    const url = new URL(path, this.base);
    const isOurs = (target: URL): boolean => target.origin === this.base.origin;
    const attempt = (): Promise<Response> =>
      send({ ...request, url, authorization: isOurs(url) ? this.authorization : undefined });
    let response = await attempt();
    // A challenge names the server that gets the password, so only the registry itself may make one.
    if (response.status === 401 && isOurs(response.url)) {
      const scope = `repository:${this.reference.repository}:${request.method ? 'pull,push' : 'pull'}`;
      this.authorization = await answerChallenge(response, await this.signIn(), scope);
      if (this.authorization) response = await attempt();
    }
    if (accepted.includes(response.status)) return response;
    const detail = textAt(jsonIn(response.body), 'errors', 0, 'message');
    const denied = [401, 403].includes(response.status);
    const advice = denied ? `; ${this.advice}` : '';
    const verb = request.method ? 'push to' : 'read';
    throw new (denied ? DeniedError : InputError)(
      `cannot ${verb} ${this.name}: ${statusText(response)}${detail ? `: ${excerpt(detail)}` : ''}${advice}`,
    );
  }

  /** A public package needs no credentials, so trouble with them matters only if we are then refused. */
  private signIn(): Promise<Credentials | undefined> {
    this.credentials ??= dockerCredentials(this.reference.host).catch((error: unknown) => {
      this.advice = messageOf(error);
      return undefined;
    });
    return this.credentials;
  }
}
