import { chmod, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test, type TestContext } from 'vitest';
import { parse, stringify } from 'yaml';
import { connect, failureOf } from '../client.ts';
import { clientOf, kubeconfigOf, listen, makeCertificates, mockApi } from '../mock-servers.ts';

const pki = await makeCertificates();
const base64 = (pem: string) => Buffer.from(pem).toString('base64');
const clusterAt = ({ url }: { url: string }) => ({ server: url, 'certificate-authority': pki.root.file });

test.concurrent('a plugin may print YAML', async (context) => {
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1',
    command: 'echo',
    args: ['kind: ExecCredential\nstatus:\n  token: abc'],
  };
  const { identity } = await clientOf(
    context,
    kubeconfigOf(clusterAt(await mockApi(context, pki.api)), { exec }),
  );
  expect(await identity()).toBe('abc');
});

const inline = ({ cert, key }) => ({
  'client-certificate-data': base64(cert),
  'client-key-data': base64(key),
});
const inFiles = { 'client-certificate': 'cert', 'client-key': 'key' };

test.concurrent.for([
  ['a token in the kubeconfig', { token: 'old' }, { token: 'renewed' }, false],
  ['a certificate in the kubeconfig', inline(pki.old), inline(pki.renewed), false],
  ['a certificate in a file', inFiles, inFiles, false],
  ['a certificate that a gateway hangs up on', inFiles, inFiles, true],
] as const)('%s is read again once it is refused', async ([, before, after, hangsUp], context) => {
  let valid = 'old';
  const cluster = clusterAt(await mockApi(context, pki.api, { accepts: (name) => name === valid, hangsUp }));
  const { cert, key } = pki.old;
  const { folder, kubeconfig, identity } = await clientOf(context, kubeconfigOf(cluster, before), {
    cert,
    key,
  });
  expect(await identity()).toBe('old');
  await writeFile(kubeconfig, JSON.stringify(kubeconfigOf(cluster, after)));
  for (const name of ['cert', 'key']) await writeFile(join(folder, name), pki.renewed[name]);
  valid = 'renewed';
  expect(await identity()).toBe('renewed');
});

test.concurrent('a certificate whose key has yet to be written is waited for', async (context) => {
  let valid = 'old';
  const cluster = clusterAt(await mockApi(context, pki.api, { accepts: (name) => name === valid }));
  const { cert, key } = pki.old;
  const { folder, identity } = await clientOf(context, kubeconfigOf(cluster, inFiles), { cert, key });
  await identity();
  valid = 'renewed';
  await writeFile(join(folder, 'cert'), pki.renewed.cert);
  expect((await failureOf(identity())).status).toBe(401);
  await writeFile(join(folder, 'key'), pki.renewed.key);
  expect(await identity()).toBe('renewed');
});

test.concurrent("another cluster's token under the same names is not sent", async (context) => {
  const seen: string[] = [];
  const cluster = clusterAt(await mockApi(context, pki.api, { accepts: (name) => !seen.push(name) }));
  const { kubeconfig, identity } = await clientOf(context, kubeconfigOf(cluster, { token: 'old' }));
  await writeFile(
    kubeconfig,
    JSON.stringify(kubeconfigOf({ server: 'https://127.0.0.1:1' }, { token: 'other' })),
  );
  expect([(await failureOf(identity())).status, seen]).toEqual([401, ['old']]);
});

const jwt = (seconds: number) =>
  `e30.${Buffer.from(JSON.stringify({ exp: Date.now() / 1000 + seconds })).toString('base64url')}.x`;

/** An identity provider that takes each refresh token once. `inForm`: it wants the client's name in the form. */
async function oidc(context: TestContext, { inForm = false, givesIdToken = true } = {}) {
  const [fresh, spent] = [jwt(3600), [] as string[]];
  const server = createServer(pki.api, (request, response) => {
    void text(request).then((body) => {
      const form = new URLSearchParams(body);
      const reply = (status: number, fields: object) =>
        response.writeHead(status).end(JSON.stringify(fields));
      if (request.url === '/.well-known/openid-configuration')
        return reply(200, { token_endpoint: `${issuer}/token` });
      const known = inForm
        ? form.get('client_id') === 'app' && form.get('client_secret') === 'pass'
        : request.headers.authorization === `Basic ${base64('app:pass')}`;
      if (!known) return reply(401, { error: 'invalid_client' });
      const token = form.get('refresh_token')!;
      if (token !== `s3cret-${spent.length}`)
        return reply(400, { error: 'invalid_grant', error_description: token });
      spent.push(token);
      return reply(200, {
        id_token: givesIdToken ? fresh : undefined,
        refresh_token: `s3cret-${spent.length}`,
      });
    });
  });
  const issuer = `https://${(await listen(context, server)).authority}`;
  const cluster = clusterAt(await mockApi(context, pki.api));
  const config = (more: object) => {
    const client = { 'client-id': 'app', 'client-secret': 'pass', 'refresh-token': 's3cret-0' };
    const provider = {
      'idp-issuer-url': issuer,
      'idp-certificate-authority': pki.root.file,
      ...client,
      ...more,
    };
    return kubeconfigOf(cluster, { 'auth-provider': { name: 'oidc', config: provider } });
  };
  return { fresh, spent, config };
}

test.concurrent('an OIDC token that is valid is not refreshed', async (context) => {
  const [{ config, spent }, token] = [await oidc(context), jwt(600)];
  const { identity } = await clientOf(context, config({ 'id-token': token }));
  expect([await identity(), spent]).toEqual([token, []]);
});

test.concurrent.for([
  [
    'has expired',
    { 'id-token': jwt(-600) },
    false,
    (config) => `# Mine\nnote: 010\n${stringify(config)}`,
    /^# Mine\nnote: 010\n/,
  ],
  ['is missing', {}, true, JSON.stringify, /^\{[^]*"users"/],
] as const)(
  'an OIDC token that %s is refreshed once, and stored',
  async ([, token, inForm, write, kept], context) => {
    const { config, fresh, spent } = await oidc(context, { inForm });
    const { folder, kubeconfig, identity } = await clientOf(context, write(config(token)));
    await chmod(kubeconfig, 0o600);
    const other = await connect(context, { kubeconfig });
    const identities = await Promise.all([identity(), identity(), other.request({ path: '/api' })]);
    expect([identities, spent]).toMatchObject([[fresh, fresh, { identity: fresh }], ['s3cret-0']]);
    const stored = await readFile(kubeconfig, 'utf8');
    expect(stored).toMatch(kept);
    expect(parse(stored)).toMatchObject(config({ 'id-token': fresh, 'refresh-token': 's3cret-1' }));
    expect([(await stat(kubeconfig)).mode & 0o777, await readdir(folder)]).toEqual([0o600, ['config']]);
  },
);

test.concurrent('a refresh that fails is explained, and loses no refresh token', async (context) => {
  const { config } = await oidc(context, { inForm: true, givesIdToken: false });
  const revoked = await clientOf(context, config({ 'refresh-token': 's3cret-revoked' }));
  expect((await failureOf(revoked.identity())).message).toMatch(
    /of user u: \S+ answered 400 \(invalid_grant\); sign in again$/,
  );
  const { kubeconfig, identity } = await clientOf(context, config({}));
  expect((await failureOf(identity())).message).toContain('gave no id_token');
  expect(await readFile(kubeconfig, 'utf8')).toContain('s3cret-1');
});
