// Sends single HTTP requests to the API server, and tracks the server's clock from the responses.
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { abortable, onAbort, throwIfAborted, type Signals } from '../../util/abort.ts';
import type { Connection, Impersonation } from '../config/connection.ts';
import { UnreachableError } from '../errors.ts';
import { Credentials, type Credential } from '../sign-in/credentials.ts';
import { openRoute, type Route } from './agent.ts';
import type { Gate } from './fence.ts';

/** The credential, socket pool and headers for sending a request as one user. */
export interface Access {
  credential: Credential;
  route: Route;
  headers: OutgoingHttpHeaders;
}

/** One HTTP request, ready to be sent. */
export interface Attempt {
  method: string;
  /** The path, including the query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body?: Buffer;
  /** The milliseconds allowed for the whole response. With `stream`, it covers only the headers. */
  timeout: number;
  stream?: boolean;
  /** Decides at the last moment whether the request is sent. After that, only `close` aborts it. */
  gate?: Gate;
}

const CONNECT_TIMEOUT = 10_000;

/** Owns the sockets to one API server. It sends each request once, and leaves retries to the caller. */
export class Transport {
  readonly credentials: Credentials;
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;
  private readonly url: URL;
  private readonly address: http.RequestOptions;
  private routing?: { cert?: string; route: Route };
  private clockOffset = 0;

  constructor(readonly connection: Connection) {
    this.credentials = new Credentials(connection, this.closed);
    this.url = new URL(connection.server);
    const { protocol, hostname, port } = urlToHttpOptions(this.url);
    this.address = { protocol, hostname, port };
  }

  now(): number {
    return Date.now() + this.clockOffset;
  }

  close(): void {
    this.closing.abort(new UnreachableError('the connection to the cluster was closed', 'ECLOSED'));
    this.routing?.route.agent.destroy();
  }

  async access(user: string | undefined, signals: Signals, urgent?: boolean): Promise<Access> {
    const credential = await abortable(this.credentials.get(urgent), signals);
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
    return { credential, headers, route: this.routing.route };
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
      let sent = false;
      const fail = (error: unknown): void => {
        reject(error);
        cleanUp();
        // Once it is complete, the socket may already serve another request.
        if (!response?.complete) (response ?? request).destroy(error as Error);
      };
      const cancelDeadline = this.expire(attempt.timeout, (cause) => fail(this.unreachable(cause, sent)));
      const connected = this.expire(CONNECT_TIMEOUT, (cause) => fail(this.unreachable(cause, false)));
      let stopListening = onAbort(signals, fail);
      const cleanUp = (): void => {
        cancelDeadline();
        connected();
        stopListening();
      };
      const commit = (): void => {
        sent = true;
        if (!attempt.gate) return;
        stopListening();
        stopListening = onAbort([this.closed], fail);
      };
      request.on('socket', () => {
        connected();
        transmit(request, attempt, { commit, fail });
      });
      request.on('error', (error) => fail(this.unreachable(error, sent)));
      request.on('close', cleanUp);
      request.on('response', (message) => {
        response = message.on('error', () => {});
        if (attempt.stream && message.statusCode === 200) cancelDeadline();
        this.readClock(message.headers.date, sentAt);
        resolve(message);
      });
    });
  }

  unreachable(error: unknown, sent?: boolean): UnreachableError {
    if (error instanceof UnreachableError) return error;
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = message === 'aborted' ? 'the connection broke' : message?.trim() || code;
    const via = this.connection.proxy ? ` through ${new URL(this.connection.proxy).host}` : '';
    return new UnreachableError(`cannot reach the cluster at ${this.url.origin}${via}: ${cause}`, code, sent);
  }

  /**
   * Starts a timeout and returns a function that cancels it. After a pause, the process first reads the data
   * that has arrived, so an answered request does not time out.
   */
  private expire(after: number, fail: (cause: object) => void): () => void {
    let immediate: NodeJS.Immediate | undefined;
    const cause = { code: 'ETIMEDOUT', message: `no answer in ${after / 1000}s` };
    const timer = setTimeout(() => (immediate = setImmediate(fail, cause)), after);
    return () => {
      clearTimeout(timer);
      clearImmediate(immediate);
    };
  }

  /**
   * A Date header has whole seconds, so it gives only a range for the offset. Move to the nearest value in it.
   */
  private readClock(date: string | undefined, sentAt: number): void {
    const time = Date.parse(date ?? '');
    if (Number.isNaN(time)) return;
    this.clockOffset = Math.min(Math.max(this.clockOffset, time - Date.now()), time + 1000 - sentAt);
  }
}

/** Writes the request to its socket, which is ready. The server acts on no write before it has the body. */
function transmit(
  request: ClientRequest,
  { gate, body }: Attempt,
  { commit, fail }: { commit: () => void; fail: (error: unknown) => void },
): void {
  let over = false;
  // A gateway may refuse a request by its headers. The body then stays here, and the connection is of no more use.
  request.once('response', (response) => {
    over = true;
    if (!request.writableEnded) response.once('end', () => request.destroy());
  });
  const step = (action: () => void): void => {
    try {
      if (!over && !request.destroyed) action();
    } catch (error) {
      fail(error);
    }
  };
  const finish = (): void => {
    gate?.beforeBody();
    commit();
    request.end(body);
  };
  step(() => {
    if (gate) request.path += `${request.path.includes('?') ? '&' : '?'}timeout=${gate.beforeHeaders()}ms`;
    if (gate && body) request.write('', (error) => error ?? step(finish));
    else finish();
  });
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
