import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { abortable, onAbort, throwIfAborted, type Signals } from './abort.ts';
import { openRoute, type Route } from './agent.ts';
import type { Connection, Impersonation } from './connection.ts';
import { Credentials, type Credential } from './credentials.ts';
import { UnreachableError } from './errors.ts';

/** All that is needed to send a request as someone. */
export interface Access {
  credential: Credential;
  route: Route;
  headers: OutgoingHttpHeaders;
}

export interface Attempt {
  method: string;
  /** With its query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body?: Buffer;
  /** Milliseconds for the whole answer; with `stream`, for its headers. */
  timeout: number;
  stream?: boolean;
}

const CONNECT_TIMEOUT = 10_000;

/** The sockets to one API server. It sends each request once; retrying is the caller's business. */
export class Transport {
  readonly credentials: Credentials;
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;
  private readonly url: URL;
  private readonly address: http.RequestOptions;
  private routing?: { cert?: string; route: Promise<Route> };
  private clockOffset = 0;

  constructor(readonly connection: Connection) {
    this.credentials = new Credentials(connection.user, this.closed);
    this.url = new URL(connection.server);
    const { protocol, hostname, port } = urlToHttpOptions(this.url);
    this.address = { protocol, hostname, port };
  }

  now(): number {
    return Date.now() + this.clockOffset;
  }

  close(): void {
    this.closing.abort(new UnreachableError('the connection to the cluster was closed', 'ECLOSED'));
    this.routing?.route.then(({ agent }) => agent.destroy()).catch(() => {});
  }

  async access(user: string | undefined, signals: Signals): Promise<Access> {
    const credential = await abortable(this.credentials.get(), signals);
    if (!this.routing || this.routing.cert !== credential.cert) {
      // Sockets made with the old certificate finish their work, and then idle out.
      this.routing = { cert: credential.cert, route: openRoute(this.connection, credential) };
    }
    const headers = impersonationHeaders(user ? { user } : this.connection.impersonate);
    headers['user-agent'] = 'kplan';
    // Like kubectl, never send a credential in the clear.
    if (credential.authorization && this.url.protocol === 'https:') {
      headers.authorization = credential.authorization;
    }
    return { credential, headers, route: await this.routing.route };
  }

  /** Resolves once the headers are in. An abort or the deadline also breaks the body. */
  send(access: Access, attempt: Attempt, signals: Signals): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      throwIfAborted(signals);
      const sentAt = Date.now();
      const request = (this.url.protocol === 'https:' ? https : http).request({
        ...this.address,
        ...access.route,
        method: attempt.method,
        path: this.url.pathname.replace(/\/$/, '') + attempt.path,
        headers: { ...access.headers, ...attempt.headers },
      });
      let response: IncomingMessage | undefined;
      const fail = (error: unknown): void => {
        reject(error);
        // Once it is complete, the socket may already serve another request.
        if (!response?.complete) (response ?? request).destroy(error as Error);
      };
      const expire = (after: number): NodeJS.Timeout =>
        setTimeout(
          () => fail(this.unreachable({ code: 'ETIMEDOUT', message: `no answer in ${after / 1000}s` })),
          after,
        );
      const deadline = expire(attempt.timeout);
      const connecting = request.reusedSocket ? undefined : expire(CONNECT_TIMEOUT);
      const stopListening = onAbort(signals, fail);
      request.on('finish', () => clearTimeout(connecting));
      request.on('error', (error) => reject(this.unreachable(error)));
      request.on('close', () => {
        clearTimeout(deadline);
        clearTimeout(connecting);
        stopListening();
      });
      request.on('response', (message) => {
        response = message.on('error', () => {});
        if (attempt.stream && message.statusCode === 200) clearTimeout(deadline);
        this.readClock(message.headers.date, sentAt);
        resolve(message);
      });
      request.end(attempt.body);
    });
  }

  unreachable(error: unknown): UnreachableError {
    if (error instanceof UnreachableError) return error;
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = message === 'aborted' ? 'the connection broke' : message?.trim() || code;
    const via = this.connection.proxy ? ` through ${new URL(this.connection.proxy).host}` : '';
    return new UnreachableError(`cannot reach the cluster at ${this.url.origin}${via}: ${cause}`, code);
  }

  /** A Date header has whole seconds, so it only bounds the offset. Move no further than it forces us to. */
  private readClock(date: string | undefined, sentAt: number): void {
    const time = Date.parse(date ?? '');
    if (Number.isNaN(time)) return;
    this.clockOffset = Math.min(Math.max(this.clockOffset, time - Date.now()), time + 1000 - sentAt);
  }
}

function impersonationHeaders(who: Impersonation | undefined): OutgoingHttpHeaders {
  if (!who) return {};
  // Node writes headers as Latin-1, and the server reads UTF-8.
  const bytes = (text: string): string => Buffer.from(text).toString('latin1');
  const headers: OutgoingHttpHeaders = { 'impersonate-user': bytes(who.user) };
  if (who.uid) headers['impersonate-uid'] = bytes(who.uid);
  if (who.groups?.length) headers['impersonate-group'] = who.groups.map(bytes);
  for (const [key, values] of Object.entries(who.extra ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values.map(bytes);
  }
  return headers;
}
