import http from 'node:http';
import https from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { InputError, messageOf } from '../values/errors.ts';
import type { Connection } from './connection.ts';
import type { Credential } from './credentials.ts';

/** A pool of sockets, and the TLS options that each request through it must carry. */
export interface Route {
  agent: http.Agent;
  secureContext?: SecureContext;
  servername?: string;
  rejectUnauthorized?: boolean;
}

// Idle sockets are closed well before a server or a load balancer would close them under a request.
const POOL = { keepAlive: true, timeout: 30_000, maxFreeSockets: 64 };

export async function openRoute(connection: Connection, credential: Credential): Promise<Route> {
  const secure = /^https:/i.test(connection.server);
  const agent = await agentFor(connection.proxy, secure);
  if (!secure) return { agent };
  return {
    agent,
    secureContext: contextOf(connection, credential),
    rejectUnauthorized: !connection.insecure,
    ...(connection.serverName && { servername: connection.serverName }),
  };
}

/** Made once: given the PEM text instead, Node would parse it again for every socket. */
function contextOf({ ca }: Connection, { cert, key }: Credential): SecureContext {
  try {
    return createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new InputError(`the kubeconfig user's client certificate or key is unusable: ${messageOf(error)}`);
  }
}

async function agentFor(proxy: string | undefined, secure: boolean): Promise<http.Agent> {
  if (!proxy) return secure ? new https.Agent(POOL) : new http.Agent(POOL);
  if (proxy.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // kubectl lets the proxy resolve names, whichever scheme is written.
    return new SocksProxyAgent(proxy.replace(/^socks5:/, 'socks5h:'), { keepAlive: true });
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import('hpagent');
  return secure ? new HttpsProxyAgent({ ...POOL, proxy }) : new HttpProxyAgent({ ...POOL, proxy });
}
