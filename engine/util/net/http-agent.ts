// Creates the socket pool for every request that kplan sends: to a cluster, a registry or a web server.
import http, { type ClientRequest } from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { dial, type Endpoint } from './dial.ts';
import { contextOf, handshakeOptions, type TlsSettings } from './secure.ts';
import { authorityOf, ProxyServer, secured } from './tunnel.ts';

// Idle sockets are closed well before a server or a load balancer would close them under a request.
const POOL = { keepAlive: true, timeout: 30_000, maxFreeSockets: 64 };
const CONNECT_DEADLINE = 30_000;

/** Node's types leave this method out. */
type Agent = http.Agent & { addRequest(request: ClientRequest, server: Endpoint): void };
type Connect = (server: Endpoint, signal: AbortSignal) => Promise<Socket>;

/**
 * Creates an agent. It gives a request a socket only when that is connected, so data written in the `socket`
 * event is sent at once.
 */
export function agentFor(proxyUrl: string | undefined, secure: boolean, tls: TlsSettings = {}): http.Agent {
  const proxy = proxyUrl ? new ProxyServer(proxyUrl, tls) : undefined;
  const connect: Connect = proxy ? (server, signal) => proxy.tunnelTo(server, signal) : dial;
  const direct = secure ? secureAgent(connect, tls) : withConnector(new http.Agent(POOL), connect);
  return proxy && !proxy.isSocks && !secure ? forwardingAgent(proxy, direct) : direct;
}

function withConnector(pool: http.Agent, connect: Connect): Agent {
  const agent = pool as Agent;
  const attempts = new Set<AbortController>();
  agent.createConnection = (options, done) => {
    const attempt = new AbortController();
    const timedOut = Object.assign(new Error(`no connection in ${CONNECT_DEADLINE / 1000}s`), {
      code: 'ETIMEDOUT',
    });
    const timer = setTimeout(() => attempt.abort(timedOut), CONNECT_DEADLINE);
    attempts.add(attempt);
    connect({ ...options, host: options.host ?? '', port: Number(options.port) }, attempt.signal)
      .finally(() => {
        clearTimeout(timer);
        attempts.delete(attempt);
      })
      .then(
        (socket) => done?.(null, socket),
        (error: Error) => (done as (error: Error) => void)(error),
      );
    return undefined;
  };
  const destroy = agent.destroy.bind(agent);
  agent.destroy = () => {
    for (const attempt of attempts) attempt.abort(new Error('the connection is no longer needed'));
    destroy();
  };
  return agent;
}

function secureAgent(connect: Connect, tls: TlsSettings): Agent {
  const context = contextOf(tls);
  const agent = new https.Agent(POOL);
  // Node's own method resumes earlier TLS sessions.
  const startTls = agent.createConnection.bind(agent) as (options: object) => Socket;
  return withConnector(agent, async (server, signal) => {
    const handshake = handshakeOptions(tls.serverName ?? server.host, context, tls.insecure);
    return secured(startTls({ ...server, ...handshake, socket: await connect(server, signal) }), signal);
  });
}

/** Plain HTTP is handed to the proxy request by request, since many allow a tunnel only to port 443. */
function forwardingAgent(proxy: ProxyServer, tunnelling: Agent): Agent {
  const agent = withConnector(new http.Agent(POOL), (_server, signal) => proxy.connect(signal));
  const addRequest = agent.addRequest.bind(agent);
  agent.addRequest = (request, server) => {
    if (request.hasHeader('upgrade')) return tunnelling.addRequest(request, server);
    request.path = `http://${authorityOf(server)}${request.path}`;
    for (const [name, value] of Object.entries(proxy.headers)) request.setHeader(name, value);
    addRequest(request, server);
  };
  return agent;
}
