// Stands in for the API server while Helm runs, so that Helm holds no credential and can only read.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, isNotFound, isTransient } from '../kube/errors.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import { type AddedKind, type DiscoveryAnswer, withGroups, withResources } from './added-kinds.ts';

/** A server on loopback that passes reads on to the cluster, as the identity of kplan's own client. */
export interface ReadEndpoint {
  /** Its path is a token that is new for each endpoint. Helm sends no bearer token without TLS. */
  url: string;
  /** The kinds that discovery reports besides the cluster's own. */
  addedKinds: AddedKind[];
  /** The data of the Secrets that were read, which an error must not quote. */
  secretsRead: Set<string>;
  /** An error of the cluster that may pass, so that Helm's failure is not the chart's fault. */
  outage?: unknown;
  close(): void;
}

interface Answer {
  code: number;
  body: unknown;
  type?: string;
}

const API_ROOT = String.raw`/api/v1|/apis/[^/]+/[^/]+`;
const DISCOVERY = new RegExp(`^(/version|/apis?|${API_ROOT})$`);
// A subresource is left out: a GET of `proxy` or `exec` does more than read.
const OBJECTS = new RegExp(`^(${API_ROOT})(/namespaces/[^/]+)?/(?!watch/|proxy/)[^/]+(/[^/]+)?$`);
const AGGREGATED = 'APIGroupDiscoveryList';

function failure(code: number, reason: string, message: string): Answer {
  return { code, body: { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message } };
}

function isRead(method: string | undefined, path: string): boolean {
  if (method !== 'GET' || /%2[ef]|%5c|%25|\\|\/\.\.?(\/|$)/i.test(path)) return false;
  return DISCOVERY.test(path) || OBJECTS.test(path);
}

function secretDataIn(body: Json): string[] {
  if (!isJsonObject(body)) return [];
  const secrets = body.kind === 'Secret' ? [body] : body.kind === 'SecretList' ? [body.items].flat() : [];
  return secrets
    .flatMap((secret) =>
      isJsonObject(secret) && isJsonObject(secret.data) ? Object.values(secret.data) : [],
    )
    .map((data) => (typeof data === 'string' ? Buffer.from(data, 'base64').toString() : ''));
}

async function read(cluster: Cluster, endpoint: ReadEndpoint, path: string, accept = ''): Promise<Answer> {
  const { addedKinds } = endpoint;
  const get = <T>(as?: string): Promise<T> =>
    cluster.request<T>({ path, accept: as, action: { verb: 'get', target: `${path} for a chart` } });
  if (path === '/apis' && addedKinds.length > 0)
    return { code: 200, body: withGroups(await get<DiscoveryAnswer>(), addedKinds) };
  const added = addedKinds.filter(({ apiVersion }) => path === `/apis/${apiVersion}`);
  if (added.length > 0) {
    const served = await get<DiscoveryAnswer>().catch((error: unknown) => {
      if (isNotFound(error)) return undefined;
      throw error;
    });
    return { code: 200, body: withResources(served, added) };
  }
  // Aggregated discovery takes two requests in place of one for each group.
  const aggregates = addedKinds.length === 0 && /^\/apis?$/.test(path) && accept.includes(AGGREGATED);
  const body = await get<{ kind?: string; apiVersion?: string }>(aggregates ? accept : undefined);
  for (const data of secretDataIn(body)) endpoint.secretsRead.add(data);
  const [group, version] = body.apiVersion?.split('/') ?? [];
  const parameters = body.kind === AGGREGATED ? `;g=${group};v=${version};as=${AGGREGATED}` : '';
  return { code: 200, body, type: `application/json${parameters}` };
}

export async function openReadEndpoint(
  cluster: Cluster,
  secretsRead = new Set<string>(),
): Promise<ReadEndpoint> {
  const prefix = Buffer.from(`/${randomBytes(24).toString('hex')}`);
  const answer = async ({ method, url = '', headers }: IncomingMessage): Promise<Answer> => {
    const given = Buffer.from(url).subarray(0, prefix.length);
    if (given.length !== prefix.length || !timingSafeEqual(given, prefix))
      return failure(401, 'Unauthorized', 'the token is wrong');
    const [path = ''] = url.slice(prefix.length).split('?', 1);
    if (!isRead(method, path)) return failure(403, 'Forbidden', 'a chart can only read objects');
    try {
      return await read(cluster, endpoint, path, headers.accept);
    } catch (error) {
      // Helm goes on without a group whose own server is down.
      const isOneGroup = error instanceof ApiError && path.startsWith('/apis/') && DISCOVERY.test(path);
      if (!(error instanceof ApiError) || (isTransient(error) && !isOneGroup)) endpoint.outage ??= error;
      return error instanceof ApiError
        ? failure(error.status, error.reason, error.serverMessage)
        : failure(503, 'ServiceUnavailable', 'the cluster did not answer');
    }
  };
  const server = createServer((request, response) => {
    void answer(request).then(({ code, body, type = 'application/json' }) =>
      response.writeHead(code, { 'content-type': type }).end(JSON.stringify(body)),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint: ReadEndpoint = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix.toString()}`,
    addedKinds: [],
    secretsRead,
    close: () => server.close().closeAllConnections(),
  };
  return endpoint;
}
