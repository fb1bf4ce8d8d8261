// Answers a registry's WWW-Authenticate challenge.
import { InputError } from '../../util/errors.ts';
import {
  basicAuthorization,
  jsonIn,
  nextUrl,
  type Request,
  type Response,
  send,
  statusText,
  textAt,
} from '../http.ts';
import type { Credentials } from './docker-credentials.ts';

function parametersOf(challenge: string): Map<string, string> {
  const pairs = [...challenge.matchAll(/\b(realm|service|scope)=(?:"([^"]*)"|([^\s,]+))/gi)];
  return new Map(pairs.map(([, key = '', quoted, bare = '']) => [key.toLowerCase(), quoted ?? bare]));
}

function tokenRequest(url: URL, query: URLSearchParams, credentials: Credentials | undefined): Request {
  if (credentials && 'refreshToken' in credentials) {
    query.set('grant_type', 'refresh_token');
    query.set('client_id', 'kplan');
    query.set('refresh_token', credentials.refreshToken);
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return { url, method: 'POST', headers, body: Buffer.from(query.toString()), secretBody: true };
  }
  for (const [key, value] of query) url.searchParams.append(key, value);
  return {
    url,
    authorization: credentials && basicAuthorization(credentials.username, credentials.password),
  };
}

/** Returns the Authorization header to try next, if any. `scope` is used if the challenge names none. */
export async function answerChallenge(
  { url, headers }: Response,
  credentials: Credentials | undefined,
  scope: string,
): Promise<string | undefined> {
  const challenge = headers['www-authenticate'] ?? '';
  const parameters = parametersOf(challenge.slice(Math.max(challenge.search(/\bbearer\s/i), 0)));
  const [realm, service] = [parameters.get('realm'), parameters.get('service')];
  if (!realm || !/\bbearer\s/i.test(challenge))
    return credentials && 'password' in credentials
      ? basicAuthorization(credentials.username, credentials.password)
      : undefined;
  const query = new URLSearchParams(service ? { service } : {});
  for (const each of (parameters.get('scope') ?? scope).split(' ')) query.append('scope', each);
  const reply = await send(tokenRequest(nextUrl(url, realm), query, credentials));
  if (reply.status >= 500 || reply.status === 429)
    throw new InputError(`cannot get a token from ${reply.url.host}: ${statusText(reply)}`);
  const granted = reply.status === 200 ? jsonIn(reply.body) : undefined;
  const token = textAt(granted, 'token') || textAt(granted, 'access_token');
  return token && `Bearer ${token}`;
}
