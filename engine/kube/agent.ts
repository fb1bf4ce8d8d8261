import type http from 'node:http';
import { createSecureContext, type SecureContext } from 'node:tls';
import { InputError, messageOf } from '../values/errors.ts';
import { agentFor } from '../values/http-agent.ts';
import type { Connection } from './connection.ts';
import type { Credential } from './credentials.ts';

/** A pool of sockets, and the TLS options that each request through it must carry. */
export interface Route {
  agent: http.Agent;
  secureContext?: SecureContext;
  servername?: string;
  rejectUnauthorized?: boolean;
}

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
