// Sends requests to the servers that hold packages. A credential goes only to the server that it is for.
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { Limits } from '../api/limits.ts';
import { valueAt } from '../template/data.ts';
import { InputError, messageOf } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { agentFor } from '../util/net/http-agent.ts';
import { proxyFor } from '../util/net/proxy.ts';

/** A request to a registry or a web server. */
export interface Request {
  url: URL;
  method?: string;
  headers?: Record<string, string>;
  /** The Authorization header, which is sent only to the origin of `url`. */
  authorization?: string;
  body?: Uint8Array;
  /** The body holds a credential, so the request is never redirected. */
  secretBody?: boolean;
}

/** A response with its whole body. */
export interface Response {
  /** The final URL, after redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

const MAX_REDIRECTS = 10;
const LONGEST_SILENCE = 60_000;
const DEADLINE = 600_000;

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** The server answered 401 or 403. Some registries also answer so for what does not exist. */
export class DeniedError extends InputError {}

/** Whether nobody on the way can read or change what is sent. */
export function isPrivate(url: URL): boolean {
  return url.protocol === 'https:' || isLoopback(url);
}

/** Returns the URL for messages, without a password or a signed query. */
export function shown({ origin, pathname }: URL): string {
  return origin + pathname;
}

/** Resolves a redirect. It refuses one from HTTPS to plain HTTP, and one from another host to this machine. */
export function nextUrl(from: URL, location: string): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InputError(`${from.host} sent us to what is not an HTTP URL`);
  const refused = isLoopback(url) ? !isLoopback(from) : isPrivate(from) && !isPrivate(url);
  if (refused) {
    const why = isLoopback(url) ? 'is on this machine' : 'is plain HTTP';
    throw new InputError(`${from.host} sent us to ${url.origin}, which ${why}`);
  }
  [url.username, url.password] = ['', ''];
  return url;
}

export function checkPrivacy({ url, authorization, secretBody }: Request): void {
  if ((authorization || secretBody) && !isPrivate(url))
    throw new InputError(`${url.host} needs credentials, which are never sent over plain HTTP`);
}

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((length += chunk.length) > Limits.archiveBytes)
      throw new Error(`the reply is larger than ${Limits.archiveBytes / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function reasonOf(error: unknown): string | undefined {
  const message = messageOf(error).trim();
  if (/wrong version number|packet length too long/.test(message))
    return 'the server does not speak TLS; name such a registry in KPLAN_PLAIN_HTTP, and begin such a URL with http://';
  // A refusal on each of several addresses has a code and no message.
  return message || (error as NodeJS.ErrnoException).code;
}

async function sendOnce({ url, method, authorization, body, ...request }: Request): Promise<Response> {
  const secure = url.protocol === 'https:';
  const agent = agentFor(proxyFor({ server: url.href }, process.env), secure);
  const headers = { 'user-agent': 'kplan', ...request.headers, ...(authorization && { authorization }) };
  const options = { method, headers, agent, timeout: LONGEST_SILENCE, signal: AbortSignal.timeout(DEADLINE) };
  try {
    return await new Promise((resolve, reject) => {
      const outgoing = (secure ? https : http).request(url, options, (incoming) => {
        const { statusCode: status = 0 } = incoming;
        bodyOf(incoming).then(
          (received) => resolve({ url, status, headers: incoming.headers, body: received }),
          reject,
        );
      });
      outgoing.on('timeout', () => reject(new Error(`no reply for ${LONGEST_SILENCE / 1000}s`)));
      outgoing.on('error', reject).end(body);
    });
  } catch (cause) {
    throw new InputError(`the request to ${shown(url)} failed: ${reasonOf(cause)}`, { cause });
  } finally {
    agent.destroy();
  }
}

export async function send(request: Request): Promise<Response> {
  checkPrivacy(request);
  let { url, authorization } = request;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendOnce({ ...request, url, authorization });
    const { location } = response.headers;
    if (![301, 302, 303, 307, 308].includes(response.status) || !location || request.secretBody)
      return response;
    url = nextUrl(url, location);
    if (url.origin !== request.url.origin) authorization = undefined;
  }
  throw new InputError(`${shown(request.url)} redirects more than ${MAX_REDIRECTS} times`);
}

export function statusText({ status }: Response): string {
  return `${status} ${http.STATUS_CODES[status] ?? ''}`.trim();
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

/** Returns undefined if the text is not JSON. */
export function jsonIn(text: Buffer | string): Json | undefined {
  try {
    return JSON.parse(text.toString()) as Json;
  } catch {
    return undefined;
  }
}

export function textAt(value: Json | undefined, ...path: (string | number)[]): string | undefined {
  const found = valueAt(value, path);
  return typeof found === 'string' ? found : undefined;
}
