// Implements the kubeconfig's `auth-provider: oidc`: it uses the ID token, and gets a new one with the refresh
// token.
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { messageOf } from '../../util/errors.ts';
import { isJsonObject, type JsonObject } from '../../util/json.ts';
import { agentFor } from '../../util/net/http-agent.ts';
import type { OidcLogin } from '../config/connection.ts';
import { UnreachableError } from '../errors.ts';
import { storeTokens, withTokenLock } from './stored-tokens.ts';

interface IdToken {
  token: string;
  expiresAt: number;
}

interface Reply {
  status: number;
  fields: JsonObject;
}

// A token counts as expired this much sooner, as in kubectl, since clocks differ.
const EXPIRY_MARGIN = 10_000;
const DEADLINE = 15_000;

/**
 * `reread` reads the login from the kubeconfig again, because another program may have used the refresh token.
 */
export async function idTokenOf(
  login: OidcLogin,
  reread: () => Promise<OidcLogin | undefined>,
): Promise<IdToken> {
  const latest = async (): Promise<OidcLogin> => (await reread()) ?? login;
  try {
    return (
      usableToken(login) ??
      usableToken(await latest()) ??
      (await withTokenLock(login.file, async () => {
        const current = await latest();
        return usableToken(current) ?? refresh(current);
      }))
    );
  } catch (error) {
    throw new UnreachableError(
      `cannot refresh the OIDC token of user ${login.userName}: ${messageOf(error)}`,
      'ECREDENTIALS',
    );
  }
}

function usableToken({ idToken: token, refreshToken }: OidcLogin): IdToken | undefined {
  if (!token) return undefined;
  // Without a refresh token there is no alternative, so let the server decide whether it is valid.
  if (!refreshToken) return { token, expiresAt: Infinity };
  const expiresAt = expiryOf(token) - EXPIRY_MARGIN;
  return expiresAt > Date.now() ? { token, expiresAt } : undefined;
}

function expiryOf(token: string): number {
  const { exp } = fieldsIn(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return typeof exp === 'number' ? exp * 1000 : Infinity;
}

async function refresh(login: OidcLogin): Promise<IdToken> {
  const { status, fields } = await exchange(await tokenEndpointOf(login), login);
  const [token, refreshToken, error] = [fields.id_token, fields.refresh_token, fields.error].map((value) =>
    typeof value === 'string' && value ? value : undefined,
  );
  // The provider's description of the error is left out, because it may quote the token.
  if (status !== 200)
    throw new Error(
      `${login.issuer} answered ${status}${/^\w{1,40}$/.test(error ?? '') ? ` (${error})` : ''}; sign in again`,
    );
  // The old refresh token may be invalid by now, even if no ID token came.
  storeTokens(login, { 'id-token': token, 'refresh-token': refreshToken });
  if (!token) throw new Error(`${login.issuer} gave no id_token; sign in with the scope "openid"`);
  // A clock that is far ahead must not cost a refresh for each request.
  return { token, expiresAt: Math.max(expiryOf(token) - EXPIRY_MARGIN, Date.now() + 1000) };
}

async function tokenEndpointOf(login: OidcLogin): Promise<string> {
  const { issuer, clientId } = login;
  if (!issuer || !clientId) throw new Error('its auth-provider needs idp-issuer-url and client-id');
  const url = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const { status, fields } = await requestJson(url, login);
  if (typeof fields.token_endpoint === 'string') return fields.token_endpoint;
  throw new Error(`${url} answered ${status}, with no token_endpoint`);
}

/** Providers want the client's ID either in a header or in the form, and not all say which. This tries both. */
async function exchange(endpoint: string, login: OidcLogin): Promise<Reply> {
  const { clientId = '', clientSecret = '', refreshToken = '' } = login;
  const form = { grant_type: 'refresh_token', refresh_token: refreshToken };
  const pair = Buffer.from(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
  const reply = await requestJson(endpoint, login, form, {
    authorization: `Basic ${pair.toString('base64')}`,
  });
  if (reply.status < 400 || reply.status >= 500) return reply;
  return requestJson(endpoint, login, {
    ...form,
    client_id: clientId,
    ...(clientSecret && { client_secret: clientSecret }),
  });
}

async function requestJson(
  url: string,
  { ca, proxyFor }: OidcLogin,
  form?: Record<string, string>,
  more: Record<string, string> = {},
): Promise<Reply> {
  if (!/^https:/i.test(url) || !URL.canParse(url)) throw new Error(`${url} is not an https URL`);
  const agent = agentFor(proxyFor(url), true, { ca });
  const headers = {
    ...more,
    accept: 'application/json',
    'user-agent': 'kplan',
    ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
  };
  const signal = AbortSignal.timeout(DEADLINE);
  try {
    const outgoing = request(url, { method: form ? 'POST' : 'GET', headers, agent, signal }).on(
      'error',
      () => {},
    );
    outgoing.end(form && new URLSearchParams(form).toString());
    const [response] = (await once(outgoing, 'response', { signal })) as [IncomingMessage];
    return { status: response.statusCode ?? 0, fields: fieldsIn(await text(response)) };
  } catch (cause) {
    const why = signal.aborted ? `no answer in ${DEADLINE / 1000}s` : messageOf(cause);
    throw new Error(`cannot reach ${new URL(url).host}: ${why}`, { cause });
  } finally {
    agent.destroy();
  }
}

function fieldsIn(json: string): JsonObject {
  try {
    const value: unknown = JSON.parse(json);
    return isJsonObject(value) ? value : {};
  } catch {
    return {};
  }
}
