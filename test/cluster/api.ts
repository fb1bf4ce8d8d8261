// The tests' own way to the API server. It shares no code with the engine, whose work it checks.
import type { IncomingMessage } from 'node:http';
import { Agent, request, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';

export class RefusedError extends Error {
  readonly status: number;

  constructor(what: string, status: number, answer: string) {
    super(`${what}: ${status} ${answer}`);
    this.status = status;
  }
}

export function ignoreNotFound(error: unknown) {
  if (error instanceof RefusedError && error.status === 404) return undefined;
  throw error;
}

interface Call {
  body?: unknown;
  headers?: Record<string, string>;
}

export class Api {
  private readonly config = new KubeConfig();
  // Below the server's idle timeout, so that no request meets a closing socket.
  private readonly agent = new Agent({ keepAlive: true, timeout: 30_000 });

  constructor(kubeconfig: string) {
    this.config.loadFromFile(kubeconfig);
  }

  /** The response as a stream. Anything but a success is thrown. */
  async open(method: string, path: string, { body, headers }: Call = {}) {
    const payload = body === undefined ? '' : JSON.stringify(body);
    // Node does not work out the length of a DELETE's body.
    const content = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(payload) };
    const options: RequestOptions = { method, headers: { ...content, ...headers } };
    await this.config.applyToHTTPSOptions(options);
    const url = this.config.getCurrentCluster()!.server + path;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(url, { ...options, agent: this.agent }, resolve)
        .on('error', reject)
        .end(payload);
    });
    if (response.statusCode! < 300) return response;
    throw new RefusedError(`${method} ${path}`, response.statusCode!, await text(response));
  }

  async call(method: string, path: string, call?: Call) {
    const response = await this.open(method, path, call);
    const answer = await text(response);
    return response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  get(path: string) {
    return this.call('GET', path);
  }

  post(path: string, body: unknown) {
    return this.call('POST', path, { body });
  }

  /** A JSON merge patch. */
  patch(path: string, body: unknown) {
    return this.call('PATCH', path, { body, headers: { 'content-type': 'application/merge-patch+json' } });
  }

  apply(path: string, body: unknown) {
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    return this.call('PATCH', `${path}?fieldManager=test&force=true`, { body, headers });
  }

  delete(path: string, query = '') {
    return this.call('DELETE', `${path}?propagationPolicy=Background&${query}`).catch(ignoreNotFound);
  }

  close() {
    this.agent.destroy();
  }
}
