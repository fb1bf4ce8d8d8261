import { sign, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { TestContext } from 'vitest';
import { writeCertificate } from '../../cluster/credentials.ts';
import { scratchFolder } from '../../support/run-folder.ts';

export const login = { username: 'ada', password: 'open:sesame' };
export const basic = Buffer.from(`${login.username}:${login.password}`).toString('base64');
export const htpasswd = 'ada:$2a$04$kplanTestsOnlySaltValu2vF/FdVzxhSFs4BlyDZnk77zG5E0NWG\n';
export const refreshToken = 'long-lived';

/** A web server on loopback that remembers each request's Authorization header. */
export async function serve(
  context: TestContext,
  answer: (request: IncomingMessage, response: ServerResponse) => unknown,
) {
  const authorizations: (string | undefined)[] = [];
  const server = createServer((request, response) => {
    authorizations.push(request.headers.authorization);
    void answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, authorizations };
}

/** A self-signed certificate for 127.0.0.1. */
export async function certificateFiles() {
  const folder = await scratchFolder();
  await writeCertificate(folder);
  return { certificate: join(folder, 'tls.crt'), key: join(folder, 'tls.key') };
}

/** Lets anyone pull and the one user push. Returns the `auth` of a registry that trusts it. */
export async function tokenService(context: TestContext) {
  const files = await certificateFiles();
  const key = await readFile(files.key);
  const x5c = [new X509Certificate(await readFile(files.certificate)).raw.toString('base64')];
  const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const { url } = await serve(context, async (request, response) => {
    const query = new URLSearchParams(
      request.method === 'POST' ? await text(request) : request.url!.split('?')[1],
    );
    const known =
      request.headers.authorization === `Basic ${basic}` || query.get('refresh_token') === refreshToken;
    const access = query.getAll('scope').map((scope) => {
      const [type, name, actions] = scope.split(':');
      return { type, name, actions: actions!.split(',').filter((action) => known || action === 'pull') };
    });
    const now = Math.floor(Date.now() / 1000);
    const claims = { iss: 'tests', aud: query.get('service'), nbf: now - 60, exp: now + 600, access };
    const unsigned = `${encode({ typ: 'JWT', alg: 'ES256', x5c })}.${encode(claims)}`;
    const signature = sign('sha256', Buffer.from(unsigned), { key, dsaEncoding: 'ieee-p1363' });
    const field = request.method === 'POST' ? 'access_token' : 'token';
    response.end(JSON.stringify({ [field]: `${unsigned}.${signature.toString('base64url')}` }));
  });
  return {
    token: { realm: `${url}/token`, service: 'registry', issuer: 'tests', rootcertbundle: files.certificate },
  };
}
