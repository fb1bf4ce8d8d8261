// Answers the plain requests: the page, its files, the session and the actions.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Path } from '../../api/paths.ts';
import type { Session } from '../../api/views.ts';
import type { Actions } from '../actions/actions.ts';
import type { ServerContext } from '../context.ts';
import { failureOf, Refusal, statusOf } from '../failures.ts';
import { type Asset, PAGE } from './assets.ts';
import { checkAddress, checkToken, SAFETY_HEADERS } from './guards.ts';
import { actionIn, nameIn, readBody } from './input.ts';
import { toJson } from './json.ts';

/** What the answers are made from. */
export interface Site {
  context: ServerContext;
  token: string;
  session: Session;
  assets: Map<string, Asset>;
  actions: Actions;
}

function json(value: object): Asset {
  return { type: 'application/json', body: toJson(value) };
}

function requireMethod({ method = '' }: IncomingMessage, ...allowed: string[]): void {
  if (!allowed.includes(method))
    throw new Refusal('input', `only ${allowed.join(' or ')} is allowed here`, 405);
}

function notFound(): never {
  throw new Refusal('input', 'there is nothing at this address', 404);
}

async function answerApi(request: IncomingMessage, path: string, site: Site): Promise<object> {
  checkToken(/^Bearer (.+)$/.exec(request.headers.authorization ?? '')?.[1], site.token);
  if (path === Path.session) {
    requireMethod(request, 'GET');
    return site.session;
  }
  if (path !== Path.preview && path !== Path.confirm) notFound();
  requireMethod(request, 'POST');
  if (site.context.readOnly) throw new Refusal('readOnly', 'kplan ui was started with --read-only');
  const body = await readBody(request);
  return path === Path.preview
    ? site.actions.preview(actionIn(body))
    : site.actions.confirm(nameIn('id', body.id));
}

async function answerTo(request: IncomingMessage, site: Site): Promise<Asset> {
  checkAddress(request);
  const [path = ''] = (request.url ?? '').split('?');
  if (!path.startsWith('/')) notFound();
  if (/^\/apis?(\/|$)/.test(path)) return json(await answerApi(request, path, site));
  requireMethod(request, 'GET', 'HEAD');
  return path.startsWith('/assets/') ? (site.assets.get(path) ?? notFound()) : PAGE;
}

export async function serveRequest(
  request: IncomingMessage,
  response: ServerResponse,
  site: Site,
): Promise<void> {
  const [status, { type, body }] = await answerTo(request, site).then(
    (asset) => [200, asset] as const,
    (error: unknown) => [statusOf(error), json(failureOf(error, site.context.clusterFlags))] as const,
  );
  // The rest of a refused body is discarded, so that its sender can read the answer.
  request.resume();
  response.writeHead(status, {
    ...SAFETY_HEADERS,
    'content-type': type,
    'content-length': Buffer.byteLength(body),
  });
  response.end(body);
}
