// A TLS proxy before the real API server. It sees every request, and can break the ones that a test picks.
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from 'node:http';
import { Agent, createServer, request as send, type RequestOptions } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext, type TLSSocket } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { TestContext } from 'vitest';
import { run } from '../cluster/command.ts';
import { testKubeconfig } from './kubeconfig.ts';
import { scratchFolder } from './run-folder.ts';

export interface SeenRequest {
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  headers: IncomingMessage['headers'];
  body: string;
  watch: boolean;
  /** By `performance.now()`. */
  at: number;
  /** Set once it is answered. */
  status?: number;
  /** The connection closed before the answer was through. */
  cutOff?: boolean;
}

export type Fault =
  /** Break the connection before the server sees the request. */
  | 'drop'
  /** Let the server carry it out, then break the connection. */
  | 'lose-reply'
  /** Neither pass it on nor answer. */
  | 'stall'
  | { delay: number }
  /** Answer in the server's place: with `body` if given, else with a Status. */
  | { status: number; reason?: string; message?: string; headers?: Record<string, string>; body?: string };

/** May take its time: the request is held meanwhile. */
type Hook = (request: SeenRequest) => Fault | undefined | void | Promise<Fault | undefined | void>;

interface ProxyOptions {
  /** The server and identity behind the proxy. Default: the test cluster's administrator. */
  kubeconfig?: string;
  namespace?: string;
  /** Keep no list of requests, for long runs. */
  forgetful?: boolean;
}

async function selfSigned(folder: string) {
  const subject = '-subj /CN=proxy -addext subjectAltName=IP:127.0.0.1,DNS:proxy.test';
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout tls.key';
  await run(`openssl req -x509 -days 2 ${key} ${subject} -out tls.crt`.split(' '), { cwd: folder });
  return { key: await readFile(join(folder, 'tls.key')), cert: await readFile(join(folder, 'tls.crt')) };
}

function statusBody(
  code: number,
  reason = STATUS_CODES[code]?.replaceAll(' ', ''),
  message = 'injected fault',
) {
  return { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message };
}

function answer(response: ServerResponse, fault: Extract<Fault, { status: number }>) {
  response.writeHead(fault.status, { 'content-type': 'application/json', ...fault.headers });
  response.end(fault.body ?? JSON.stringify(statusBody(fault.status, fault.reason, fault.message)));
}

function headOf({ statusCode, statusMessage, headers }: IncomingMessage) {
  const { 'transfer-encoding': _chunked, ...kept } = headers;
  const lines = Object.entries(kept).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  return `HTTP/1.1 ${statusCode} ${statusMessage}\r\n${lines.join('')}\r\n`;
}

/** Call `close` when done. In a test, `faultProxy` does that for you. */
export async function startFaultProxy(options: ProxyOptions = {}) {
  const config = new KubeConfig();
  config.loadFromFile(options.kubeconfig ?? testKubeconfig());
  const upstream: RequestOptions = {};
  await config.applyToHTTPSOptions(upstream);
  // Without a context of its own, the agent parses the certificates again for each socket.
  const secureContext = createSecureContext(upstream);
  upstream.agent = new Agent({ keepAlive: true, timeout: 30_000, secureContext });

  const hooks = new Set<Hook>();
  const requests: SeenRequest[] = [];
  const watches = new Map<ServerResponse, { seen: SeenRequest; stall(): void }>();
  const sockets = new Set<Duplex>();
  const handshakes = { full: 0, resumed: 0 };

  async function faultFor(incoming: IncomingMessage, body: string, response?: ServerResponse) {
    const { pathname: path, searchParams: query } = new URL(incoming.url!, 'https://proxy');
    const watch = ['true', '1'].includes(query.get('watch') ?? '');
    const { method = 'GET', headers } = incoming;
    const seen: SeenRequest = { method, path, query, headers, body, watch, at: performance.now() };
    response?.on('close', () => (seen.cutOff = !response.writableEnded));
    if (response?.destroyed) seen.cutOff = true;
    if (!options.forgetful) requests.push(seen);
    for (const hook of hooks) {
      const fault = await hook(seen);
      if (typeof fault === 'object' && 'delay' in fault) await sleep(fault.delay);
      else if (fault) return { seen, fault };
    }
    return { seen };
  }

  function forward({ method, url, headersDistinct: { host: _host, ...headers } }: IncomingMessage) {
    return send(config.getCurrentCluster()!.server + url, { ...upstream, method, headers });
  }

  /** Passes on whole lines only, so that an event can be slipped in between. */
  function relayWatch(seen: SeenRequest, reply: IncomingMessage, response: ServerResponse) {
    let rest = '';
    let stalled = false;
    watches.set(response, { seen, stall: () => (stalled = true) });
    response.on('close', () => watches.delete(response)).flushHeaders();
    reply.setEncoding('utf8').on('data', (chunk: string) => {
      const all = rest + chunk;
      const end = all.lastIndexOf('\n') + 1;
      rest = all.slice(end);
      if (!stalled && !response.writableEnded) response.write(all.slice(0, end));
    });
    reply.on('end', () => stalled || response.end());
  }

  async function serve(incoming: IncomingMessage, response: ServerResponse) {
    const began = performance.now();
    const body = await text(incoming);
    // The server's `timeout` runs from the headers on. Passing such a request on would start it anew.
    const timeout = /[?&]timeout=(\d+)ms/.exec(incoming.url!)?.[1];
    if (performance.now() - began > Number(timeout))
      return answer(response, { status: 504, reason: 'Timeout' });
    const { seen, fault } = await faultFor(incoming, body, response);
    if (fault === 'stall') return;
    if (fault === 'drop') return void response.destroy();
    if (typeof fault === 'object') {
      seen.status = fault.status;
      return answer(response, fault);
    }
    // A delayed write still arrives after its sender has given up, as it may on a real network.
    if (seen.method === 'GET' && response.destroyed) return;
    const outgoing = forward(incoming).on('error', () => response.destroy());
    if (seen.method === 'GET')
      response.on('close', () => (response.writableEnded && !seen.watch ? undefined : outgoing.destroy()));
    const [reply] = (await once(outgoing.end(Buffer.from(seen.body)), 'response')) as [IncomingMessage];
    seen.status = reply.statusCode;
    reply.on('error', () => response.destroy());
    if (fault === 'lose-reply' || response.destroyed) {
      reply.resume();
      return void response.destroy();
    }
    response.writeHead(reply.statusCode!, reply.headers);
    if (seen.watch && reply.statusCode === 200) relayWatch(seen, reply, response);
    else reply.pipe(response);
  }

  async function upgrade(incoming: IncomingMessage, client: Duplex) {
    const { seen, fault } = await faultFor(incoming, '');
    if (fault === 'stall') return;
    if (fault === 'drop') return void client.destroy();
    if (typeof fault === 'object') {
      const body = JSON.stringify(statusBody(fault.status, fault.reason, fault.message));
      return void client.end(`HTTP/1.1 ${fault.status} Fault\r\nconnection: close\r\n\r\n${body}`);
    }
    const outgoing = forward(incoming).on('error', () => client.destroy());
    outgoing.on('response', (reply) => {
      seen.status = reply.statusCode;
      client.write(headOf(reply));
      reply.pipe(client);
    });
    outgoing.end().on('upgrade', (reply, server, head) => {
      seen.status = reply.statusCode;
      client.on('close', () => server.destroy()).write(Buffer.concat([Buffer.from(headOf(reply)), head]));
      server.on('error', () => client.destroy());
      client.pipe(server);
      if (fault === 'lose-reply') server.on('close', () => client.destroy()).resume();
      else server.pipe(client);
    });
  }

  const folder = await scratchFolder();
  const server = createServer({ ...(await selfSigned(folder)), keepAliveTimeout: 90_000, requestTimeout: 0 });
  server.on(
    'request',
    (incoming, response) => void serve(incoming, response).catch(() => response.destroy()),
  );
  server.on('upgrade', (incoming, client) => void upgrade(incoming, client).catch(() => client.destroy()));
  server.on('secureConnection', (socket: TLSSocket) => {
    handshakes[socket.isSessionReused() ? 'resumed' : 'full']++;
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const ca = join(folder, 'tls.crt');
  const token = config.getCurrentUser()?.token;
  const kubeconfig = join(folder, 'kubeconfig');
  const namespace = options.namespace ?? config.getContextObject(config.currentContext)?.namespace;
  const document = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'proxy',
    clusters: [{ name: 'proxy', cluster: { server: url, 'certificate-authority': ca } }],
    users: [{ name: 'proxy', user: { token } }],
    contexts: [{ name: 'proxy', context: { cluster: 'proxy', user: 'proxy', namespace } }],
  };
  await writeFile(kubeconfig, JSON.stringify(document), { mode: 0o600 });

  /** Returns the function that removes the hook. */
  function intercept(hook: Hook) {
    hooks.add(hook);
    return () => void hooks.delete(hook);
  }

  const resetConnections = () => sockets.forEach((socket) => socket.destroy());

  return {
    url,
    ca,
    token,
    kubeconfig,
    requests,
    handshakes,
    intercept,
    resetConnections,
    openSockets: () => sockets.size,
    openWatches: () => [...watches.values()].map(({ seen }) => seen),
    /** Breaks the next requests that match. Returns a function that tells how many it has broken. */
    inject: (fault: Fault, matches: (request: SeenRequest) => boolean = () => true, times = 1) => {
      let broken = 0;
      intercept((request) => (broken < times && matches(request) && ++broken ? fault : undefined));
      return () => broken;
    },
    /** `expire` sends a 410 event; `stall` passes on nothing more, not even the end. */
    breakWatches: (how: 'reset' | 'stall' | 'expire' | 'end', matches = (_: SeenRequest) => true) => {
      const expired = JSON.stringify({ type: 'ERROR', object: statusBody(410, 'Expired') });
      for (const [response, watch] of watches) {
        if (!matches(watch.seen) || response.writableEnded) continue;
        if (how === 'reset') response.destroy();
        else if (how === 'stall') watch.stall();
        else response.end(how === 'expire' ? `${expired}\n` : '');
      }
    },
    close: () => {
      server.close();
      resetConnections();
      (upstream.agent as Agent).destroy();
    },
  };
}

export type FaultProxy = Awaited<ReturnType<typeof startFaultProxy>>;

/** A proxy that goes when the test ends. Give its `kubeconfig` to the client under test. */
export async function faultProxy(context: Pick<TestContext, 'onTestFinished'>, options?: ProxyOptions) {
  const proxy = await startFaultProxy(options);
  context.onTestFinished(proxy.close);
  return proxy;
}
