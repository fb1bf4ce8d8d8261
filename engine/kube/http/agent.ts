// Creates the socket pool for one API server and one client certificate.
import type http from 'node:http';
import { InputError, messageOf } from '../../util/errors.ts';
import { agentFor } from '../../util/net/http-agent.ts';
import type { Connection } from '../config/connection.ts';
import type { Credential } from '../sign-in/credentials.ts';

/** The request options that select the socket pool, which also holds the TLS and proxy settings. */
export interface Route {
  agent: http.Agent;
}

export function openRoute(
  { server, proxy, ca, insecure, serverName }: Connection,
  { cert, key }: Credential,
): Route {
  try {
    return { agent: agentFor(proxy, /^https:/i.test(server), { ca, cert, key, insecure, serverName }) };
  } catch (error) {
    throw new InputError(`the kubeconfig user's client certificate or key is unusable: ${messageOf(error)}`);
  }
}
