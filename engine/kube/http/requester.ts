// Sends API requests with retries, a limit on concurrency, and the caller's hooks and fence.
import type { IncomingMessage } from 'node:http';
import { abortable, backOff, pause, throwIfAborted } from '../../util/abort.ts';
import { isJsonObject } from '../../util/json.ts';
import { ApiError, isTransient, UnreachableError, type Action, type Status } from '../errors.ts';
import { verdictOn } from '../sign-in/credentials.ts';
import { type Answer, type Gate, sendFenced } from './fence.ts';
import type { ApiRequest, Caller } from './request.ts';
import { Slots } from './slots.ts';
import type { Access, Attempt, Transport } from './transport.ts';

/** Is called after every attempt. The status is 0 if no answer came. */
export type RequestObserver = (method: string, status: number) => void;

// Each request needs a socket, and hundreds of TLS handshakes at once would delay the Lease's renewal.
const IN_FLIGHT_PER_LANE = 32;
const TIMEOUT = 35_000;
const THROTTLED = { attempts: 10, within: 60_000 };
const TRANSIENT = { attempts: 4, within: 10_000 };
const TRANSIENT_CODES = /^(ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|HPE_)/;

/** Sends requests, and tries again where that is safe. */
export class Requester {
  private readonly slots = new Slots(IN_FLIGHT_PER_LANE);
  private readonly retryAfter = new WeakMap<ApiError, number>();

  constructor(
    readonly transport: Transport,
    private readonly observe?: RequestObserver,
  ) {}

  async json<T>(request: ApiRequest, caller: Caller): Promise<T> {
    const answer = this.text(request, caller);
    caller.onCall?.(answer);
    const text = await answer;
    try {
      return JSON.parse(text) as T;
    } catch {
      throw this.transport.unreachable({ message: 'its answer is not JSON; is it a Kubernetes API server?' });
    }
  }

  text(request: ApiRequest, caller: Caller): Promise<string> {
    const attempt = attemptOf(request);
    const send = async (gate?: Gate): Promise<Answer> => {
      const response = await this.open(request, { ...attempt, gate }, caller);
      return { status: response.statusCode ?? 0, text: await this.read(response, caller) };
    };
    const { fence } = caller;
    const once = async (): Promise<string> =>
      fence && attempt.method !== 'GET' && !request.query?.dryRun
        ? sendFenced(request, { ...caller, fence }, { send, serverTime: () => this.transport.now() })
        : (await send()).text;
    if (request.urgent) return this.retrying(request, caller, once);
    // Each user has separate lanes, so a slow tenant delays only itself. Writes are also separated by their
    // number of hooks, so a beforeWrite hook that writes never waits for the slot of the write that called it.
    const lane = `${caller.user ?? ''}/${attempt.method === 'GET' ? 'read' : caller.beforeWrite.length}`;
    return this.retrying(request, caller, () => this.slots.run(lane, once));
  }

  /** Yields the response's lines in batches. It fails if no data comes for `silence` milliseconds. */
  async *lines(request: ApiRequest, caller: Caller, silence?: number): AsyncGenerator<string[]> {
    const attempt = { ...attemptOf(request), stream: true };
    const response = await this.retrying(request, caller, () => this.open(request, attempt, caller));
    const stalled = (): void =>
      void response.destroy(this.transport.unreachable({ code: 'ETIMEDOUT', message: 'it fell silent' }));
    const timer = silence === undefined ? undefined : setTimeout(stalled, silence);
    let rest = '';
    try {
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        timer?.refresh();
        const lines = chunk.split('\n');
        lines[0] = rest + lines[0];
        rest = lines.pop() ?? '';
        if (lines.length > 0) yield lines;
      }
    } catch (error) {
      throwIfAborted(caller.signals);
      throw this.transport.unreachable(error);
    } finally {
      clearTimeout(timer);
    }
    if (rest) yield [rest];
  }

  /** Turns an error response into an ApiError. */
  async refusal(response: IncomingMessage, action: Action, caller: Caller): Promise<ApiError> {
    const status = statusOf(await this.read(response, caller), response);
    if (status.code === 401) status.message += ' (the credentials have expired, or are not for this cluster)';
    const error = new ApiError(action, status);
    const seconds = Number(response.headers['retry-after']);
    if (seconds > 0) this.retryAfter.set(error, seconds * 1000);
    return error;
  }

  /** Tries once more if the credential is refused and there is another. */
  private async open(request: ApiRequest, attempt: Attempt, caller: Caller): Promise<IncomingMessage> {
    const { credentials } = this.transport;
    for (let replaced = false; ; replaced = true) {
      const access = await this.transport.access(caller.user, caller.signals, request.urgent);
      try {
        return await this.exchange(request, attempt, access, caller);
      } catch (error) {
        const verdict = verdictOn(access.credential, error);
        if (verdict) credentials.refused(access.credential);
        if (verdict !== 'refused' || replaced) throw error;
        if (!(await abortable(credentials.replace(access.credential), caller.signals))) throw error;
      }
    }
  }

  private async exchange(
    request: ApiRequest,
    attempt: Attempt,
    access: Access,
    caller: Caller,
  ): Promise<IncomingMessage> {
    if (attempt.method !== 'GET') for (const hook of caller.beforeWrite) await hook();
    await attempt.gate?.beforeConnecting();
    let response: IncomingMessage | undefined;
    try {
      response = await this.transport.send(access, attempt, caller.signals);
    } finally {
      this.observe?.(attempt.method, response?.statusCode ?? 0);
    }
    if (caller.onWarning) warningsOf(response).forEach((warning) => caller.onWarning?.(warning));
    if ((response.statusCode ?? 0) < 300) return response;
    throw await this.refusal(
      response,
      request.action ?? { verb: attempt.method, target: request.path },
      caller,
    );
  }

  private read(response: IncomingMessage, caller: Caller): Promise<string> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const broken = (error: unknown): void =>
        reject(caller.signals.find((signal) => signal.aborted)?.reason ?? this.transport.unreachable(error));
      if (response.destroyed) broken(response.errored ?? { code: 'ECONNRESET', message: 'aborted' });
      response.on('data', (chunk: Buffer) => chunks.push(chunk));
      response.on('end', () => resolve(Buffer.concat(chunks).toString()));
      response.on('error', broken);
    });
  }

  private async retrying<T>(request: ApiRequest, caller: Caller, once: () => Promise<T>): Promise<T> {
    const start = performance.now();
    for (let failures = 1; ; failures++) {
      try {
        return await once();
      } catch (error) {
        throwIfAborted(caller.signals);
        const budget = budgetFor(error, request);
        const asked = error instanceof ApiError ? (this.retryAfter.get(error) ?? 0) : 0;
        const delay = asked + backOff(failures, 100, asked ? 1000 : 5000);
        if (!budget || failures >= budget.attempts || performance.now() + delay - start > budget.within)
          throw error;
        await pause(delay, caller.signals);
      }
    }
  }
}

function budgetFor(error: unknown, { method = 'GET', retry }: ApiRequest): typeof TRANSIENT | undefined {
  if (retry === 'never' || !isTransient(error)) return undefined;
  if (error instanceof ApiError && error.status === 429) return THROTTLED;
  if (error instanceof UnreachableError && (retry === 'answered' || !TRANSIENT_CODES.test(error.code ?? '')))
    return undefined;
  const harmless = method === 'GET' || retry === 'safe' || (error instanceof UnreachableError && !error.sent);
  return harmless ? TRANSIENT : undefined;
}

function attemptOf(request: ApiRequest): Attempt {
  const query = Object.entries(request.query ?? {})
    .flatMap(([key, value]) =>
      value === undefined || value === '' ? [] : `${key}=${encodeURIComponent(value)}`,
    )
    .join('&');
  const body = request.body === undefined ? undefined : Buffer.from(toJson(request.body));
  return {
    method: request.method ?? 'GET',
    path: query ? `${request.path}?${query}` : request.path,
    headers: {
      accept: request.accept ?? 'application/json, */*',
      ...(body !== undefined && {
        'content-type': request.contentType ?? 'application/json',
        'content-length': body.length,
      }),
    },
    body,
    timeout: request.timeout ?? TIMEOUT,
  };
}

/** The server reads an apply as YAML, which refuses these characters or takes them for line breaks. */
function toJson(value: unknown): string {
  return JSON.stringify(value).replaceAll(
    /[\u007F-\u009F\u2028\u2029\uFEFF\uFFFE\uFFFF]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function statusOf(text: string, { statusCode: code, statusMessage }: IncomingMessage): Status {
  try {
    const body: unknown = JSON.parse(text);
    if (isJsonObject(body) && typeof body.message === 'string') return { ...(body as Status), code };
  } catch {
    // Proxies, and some of the server's own handlers, answer in plain text or HTML.
  }
  const words = text.trimStart().startsWith('<') ? '' : text.trim().slice(0, 300);
  return { code, message: words || `${code} ${statusMessage}` };
}

function warningsOf(response: IncomingMessage): string[] {
  const quoted = String(response.headers.warning ?? '').matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...quoted].map(([, text = '']) => text.replaceAll(/\\(.)/g, '$1'));
}
