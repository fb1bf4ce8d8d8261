import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test, type TestContext } from 'vitest';
import { loadConnection } from '../../../../engine/kube/config/kubeconfig.ts';
import { InputError } from '../../../../engine/util/errors.ts';
import { proxyFor } from '../../../../engine/util/net/proxy.ts';
import { writePackage } from '../../../support/package-folder.ts';

const good = `current-context: one
contexts: [{name: one, context: {cluster: c, user: u}}, {name: two, context: {cluster: c, namespace: web}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
users: [{name: u, user: {token: s3cret}}]
`;

async function load(context: TestContext, config: string | Uint8Array, flags = {}) {
  return loadConnection(
    { kubeconfig: join(await writePackage(context, { config }), 'config'), ...flags },
    {},
  );
}

test('flags come before the context, and that before the defaults', async (context) => {
  expect(await load(context, good)).toMatchObject({ namespace: 'default', user: { token: 's3cret' } });
  expect(await load(context, good, { context: 'two' })).toMatchObject({ namespace: 'web', user: {} });
  expect(await load(context, good, { context: 'two', namespace: 'db' })).toMatchObject({ namespace: 'db' });
});

test('files saved on Windows read the same', async (context) => {
  const text = `\uFEFF${good.replaceAll('\n', '\r\n')}`;
  for (const saved of [text, Buffer.from(text, 'utf16le')]) {
    expect(await load(context, saved)).toEqual({
      ...(await load(context, good)),
      knownNamespaces: expect.any(Function),
      rereadUser: expect.any(Function),
    });
  }
});

test('paths are relative to the file that holds them', async (context) => {
  const user = { tokenFile: 'token', exec: { apiVersion: 'v', command: 'bin/plugin' } };
  const folder = await writePackage(context, {
    'a/config': { users: [{ name: 'u', user }] },
    '.kube/config': good,
  });
  const KUBECONFIG = `${folder}/a/config:${folder}/.kube/config`;
  expect((await loadConnection({}, { KUBECONFIG })).user).toMatchObject({
    tokenFile: `${folder}/a/token`,
    exec: { command: `${folder}/a/bin/plugin` },
  });
  expect((await loadConnection({}, { HOME: folder })).user.token).toBe('s3cret');
});

test('no configuration is an error, not a guess', async (context) => {
  const HOME = await writePackage(context, {});
  await expect(loadConnection({}, { HOME })).rejects.toThrow(`no kubeconfig at ${HOME}/.kube/config; pass`);
  await expect(loadConnection({ kubeconfig: `${HOME}/x` }, {})).rejects.toThrow('/x does not exist');
  await expect(loadConnection({ kubeconfig: HOME }, {})).rejects.toThrow('cannot read kubeconfig');
});

test.for([
  ['current-context: one', '', 'has no current context; pass --context (contexts: one, two)'],
  ['current-context: one', 'current-context: six', 'context "six" is not in the kubeconfig'],
  ['name: two', 'name: one', 'context "one" is defined twice'],
  ['user: u}', 'user: v}', 'context "one": user "v" is not defined'],
  ['user: u}', 'user: u, namespace: A/b}', '"A/b" is not a namespace\'s name'],
  ['https:', 'ftp:', 'cluster "c": server must be a URL'],
  ['{server', '{certificate-authority: ca.crt, server', 'cannot read certificate-authority'],
  ['{server', '{certificate-authority-data: AAAA, server', 'holds no PEM certificate'],
  ['{server', '{proxy-url: nonsense, server', 'proxy-url must be an http, https or socks5 URL'],
  ['s3cret', '[s3cret]', 'user "u": token must be a string'],
  ['s3cret', '"s3cret', 'config:5:1: not valid YAML'],
  ['s3cret', '*s3cret', 'an alias or a merge key cannot be resolved'],
  ['token: s3cret', 'as-groups: [a]', 'need "as"'],
  ['token: s3cret', 'auth-provider: {name: gcp}', "use your provider's exec plugin"],
])('%s changed to %j is explained', async ([from, to, message], context) => {
  const error = await load(context, good.replace(from!, to!)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
  expect(error.message).not.toContain('s3cret');
});

test('any content gives a connection or a clear error', async (context) => {
  const kubeconfig = join(await writePackage(context, {}), 'config');
  const noise = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 4 }),
    fc.constantFrom(...'[]{}:,&*!#"\n'.split(''), '<<: ', 'null'),
  );
  const damaged = fc
    .tuple(fc.nat(good.length), fc.nat(12), noise)
    .map(([at, cut, text]) => good.slice(0, at) + text + good.slice(at + cut));
  const fields = (...keys: string[]) =>
    fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  const mistyped = fc
    .tuple(
      fields(
        'server',
        'proxy-url',
        'certificate-authority-data',
        'insecure-skip-tls-verify',
        'tls-server-name',
      ),
      fields(
        'token',
        'tokenFile',
        'exec',
        'as',
        'as-groups',
        'as-user-extra',
        'auth-provider',
        'client-key-data',
      ),
    )
    .map(([cluster, user]) =>
      JSON.stringify({
        'current-context': 'c',
        contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
        clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:1', ...cluster } }],
        users: [{ name: 'u', user }],
      }),
    );
  const property = fc.asyncProperty(fc.oneof(damaged, mistyped, fc.json()), async (text) => {
    writeFileSync(kubeconfig, text);
    const result = await loadConnection({ kubeconfig }, {}).catch((error) => error);
    expect(result instanceof InputError || URL.canParse(result.server), String(result)).toBe(true);
  });
  await fc.assert(property, { seed: 7, numRuns: 1500 });
});

test.for([
  ['api.example.test', '', true],
  ['api.example.test', 'example.test', false],
  ['example.test', '.example.test', true],
  ['api.example.test', ' other.test, *.EXAMPLE.test', false],
  ['badexample.test', 'example.test', true],
  ['example.test:6443', 'example.test:443', true],
  ['example.test', 'example.test:443', false],
  ['192.0.2.7', '192.0.2.0/24', false],
  ['192.0.2.7', '2.7,192.0.3.0/24,1/99', true],
  ['[2001:db8::1]', '2001:db8::/32', false],
  ['[2001:db8::1]', '2001:db8::1', false],
  ['example.test', '*', false],
  ['127.0.0.1', '', false],
  ['localhost', '', false],
] as const)('%s with NO_PROXY=%s is proxied: %s', ([host, NO_PROXY, proxied]) => {
  const proxy = proxyFor({ server: `https://${host}` }, { https_proxy: 'gate.test:3128', NO_PROXY });
  expect(proxy).toBe(proxied ? 'http://gate.test:3128' : undefined);
});
