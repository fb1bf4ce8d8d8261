import { appendFile, chmod, readFile, writeFile } from 'node:fs/promises';
import { request } from 'node:http';
import { delimiter, join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { parsePackage } from '../../../engine/package/parse.ts';
import { packArchive } from '../../../engine/sources/archive/tgz.ts';
import { dockerCredentials } from '../../../engine/sources/oci/docker-credentials.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { push } from '../../../engine/sources/oci/artifact.ts';
import { parseOciReference } from '../../../engine/sources/oci/reference.ts';
import { contentDigest } from '../../../engine/sources/oci/repository.ts';
import { kplan } from '../../support/cli.ts';
import { writePackage } from '../../support/package-folder.ts';
import { startRegistry } from '../../support/registry.ts';
import { packageFiles, parentOf } from '../package/fixture.ts';
import { basic, certificateFiles, htpasswd, login, refreshToken, serve, tokenService } from './servers.ts';

async function packed(operatorVersion: string, description = 'A package') {
  const files = packageFiles({ operator: { operatorVersion, description } });
  return { package: parsePackage(files), archive: await packArchive(files) };
}

const versionAt = async (reference: string) => (await loadPackage(reference)).operator.operatorVersion;

/** The CLI beside a package, with this Docker configuration and a helper named "vault" that knows the login. */
async function signedIn(context: TestContext, config: object, env = {}) {
  const reply = JSON.stringify({ Username: login.username, Secret: login.password });
  const helper = `#!/bin/sh\n[ "$1" = get ] && grep -q '^127.0.0.1:' && echo '${reply}'\n`;
  const cwd = await writePackage(context, {
    ...packageFiles(),
    'config.json': JSON.stringify(config),
    'docker-credential-vault': helper,
  });
  await chmod(join(cwd, 'docker-credential-vault'), 0o755);
  const options = { cwd, env: { DOCKER_CONFIG: cwd, PATH: cwd + delimiter + process.env.PATH, ...env } };
  return {
    push: (host: string) => kplan(['package', 'push', '.', `oci://${host}/a`], options),
    pull: (host: string) => kplan(['package', 'create', `oci://${host}/a`, '--out', 'a.tgz'], options),
  };
}

test('a package is found by tag, range or digest, also as a child', async (context) => {
  const name = `oci://${(await startRegistry(context)).host}/team/web`;
  const first = await push(await packed('1.2.0'), name);
  for (const version of ['1.10.0+build.5', '1.9.0', '2.0.0', '3.0.0-rc.1'])
    await push(await packed(version), name);
  await push(await packed('1.2.0'), `${name}:2.x`);
  const expected = {
    '': '2.0.0',
    ':1.9.0': '1.9.0',
    ':1.10.0+build.5': '1.10.0+build.5',
    ':^1.2': '1.10.0+build.5',
    ':>=1.0.0 <1.10.0': '1.9.0',
    ':1.9': '1.9.0',
    ':2.x': '1.2.0',
    ':3.0.0-rc.1': '3.0.0-rc.1',
    [`@${first.digest}`]: '1.2.0',
    [`:2.0.0@${first.digest}`]: '1.2.0',
  };
  for (const [suffix, version] of Object.entries(expected))
    expect(await versionAt(name + suffix), suffix).toBe(version);
  const parent = await loadPackage(await writePackage(context, parentOf(`${name}:~1.9`)));
  expect(parent.children.get(`${name}:~1.9`)?.operator.operatorVersion).toBe('1.9.0');
  await expect(loadPackage(`${name}:^4`)).rejects.toThrow(
    /has no version \^4 \(its tags: 1.2.0, 1.9.0, 1.10.0_build.5/,
  );
  await expect(loadPackage(`${name}-site:1.0.0`)).rejects.toThrow('there is no package');
  await expect(loadPackage(`${name}@sha256:${'0'.repeat(64)}`)).rejects.toThrow('there is no package');
});

test('a published version is replaced only by force', async (context) => {
  const name = `oci://${(await startRegistry(context)).host}/web`;
  const first = await push(await packed('1.0.0'), name);
  expect(await push(await packed('1.0.0'), name)).toEqual({ ...first, pushed: false });
  await expect(push(await packed('1.0.0', 'Changed'), name)).rejects.toThrow('exists with other content');
  expect((await loadPackage(name)).operator.description).toBe('A package');
  await push(await packed('1.0.0', 'Changed'), name, { force: true });
  expect((await loadPackage(name)).operator.description).toBe('Changed');
});

/** A real registry behind a front that answers the reads that `denies` picks with that status. */
async function denying(
  context: TestContext,
  status: number,
  denies: (url: string, written: string) => boolean,
) {
  const real = await startRegistry(context);
  const writes: string[] = [];
  const front = await serve(context, (incoming, response) => {
    const { method, url = '', headers } = incoming;
    if (method === 'GET' && denies(url, writes.join(' '))) return response.writeHead(status).end();
    if (method === 'PUT') writes.push(url);
    const onward = request(`http://${real.host}${url}`, { method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
    );
    return incoming.pipe(onward);
  });
  return { name: `oci://${front.host}/web`, direct: `oci://${real.host}/web` };
}

test.concurrent.for([
  ['a repository until it has a blob', 401, (_url, written) => !written],
  ['a repository until it has a manifest', 403, (_url, written) => !written.includes('/manifests/')],
  ['every tag that it lacks', 403, (url, written) => url.includes('/manifests/') && !written.includes(url)],
] as const)('the first push works where the registry denies %s', async ([, status, denies], context) => {
  const { name } = await denying(context, status, denies);
  expect((await push(await packed('1.0.0'), name)).pushed).toBe(true);
  await expect(push(await packed('1.0.0', 'Changed'), name)).rejects.toThrow('exists with other content');
  expect((await loadPackage(name)).operator.description).toBe('A package');
});

test.concurrent.for([
  ['anything', () => true, 'may be published already'],
  ['manifests', (url) => url.includes('/manifests/'), 'may be published already'],
  ['before it has written', (_url, written) => !written, 'exists with other content'],
] as const)('an account that may not read %s replaces no version', async ([, denies, message], context) => {
  const { name, direct } = await denying(context, 403, denies);
  await push(await packed('1.0.0'), direct);
  await expect(push(await packed('1.0.0', 'Changed'), name)).rejects.toThrow(message);
  expect((await loadPackage(direct)).operator.description).toBe('A package');
});

test("what was altered on the registry's disk is refused", async (context) => {
  const { host, fileOf } = await startRegistry(context);
  const honest = await packed('1.0.0');
  const { reference, digest } = await push(honest, `oci://${host}/web`);
  await writeFile(fileOf(contentDigest(honest.archive)), (await packed('1.0.0', 'Altered')).archive);
  await expect(loadPackage(reference)).rejects.toThrow(`not ${contentDigest(honest.archive)}`);
  await appendFile(fileOf(digest), ' ');
  await expect(loadPackage(reference)).rejects.toThrow(`not ${digest}`);
});

test('basic auth takes the password from config.json or a helper, over TLS that is checked', async (context) => {
  const path = join(await writePackage(context, { htpasswd }), 'htpasswd');
  const tls = await certificateFiles();
  const { host } = await startRegistry(context, { tls, auth: { htpasswd: { realm: 'tests', path } } });
  const user = (config: object) => signedIn(context, config, { NODE_EXTRA_CA_CERTS: tls.certificate });
  const stored = { auths: { [`https://${host}/v1/`]: { auth: basic } } };
  expect((await (await signedIn(context, stored)).push(host)).stderr).toMatch(/self.signed certificate/);
  expect((await (await user({})).push(host)).stderr).toContain(`docker login ${host}`);
  expect((await (await user(stored)).push(host)).stdout).toMatch(/^Pushed oci:.*\/a:1.0.0@sha256:/);
  expect((await (await user({ credsStore: 'gone', credHelpers: { [host]: 'vault' } })).pull(host)).code).toBe(
    0,
  );
  const { code, stderr } = await (await user({ credsStore: 'gone' })).pull(host);
  expect([code, stderr]).toEqual([
    2,
    expect.stringContaining('docker-credential-gone failed: it is not on the PATH'),
  ]);
});

test('token auth works with a password, a refresh token or, to read, nothing', async (context) => {
  const { host } = await startRegistry(context, { auth: await tokenService(context) });
  const stranger = await signedIn(context, { credsStore: 'gone' });
  expect((await stranger.push(host)).stderr).toContain('cannot push to');
  expect((await (await signedIn(context, { credsStore: 'vault' })).push(host)).output).toMatch(/^Pushed/);
  expect((await stranger.pull(host)).output).toMatch(/^Wrote a.tgz/);
  const refreshing = await signedIn(context, { auths: { [host]: { identitytoken: refreshToken } } });
  expect((await refreshing.push(`${host}/other`)).output).toMatch(/^Pushed/);
});

test('a blob store that the registry redirects to gets no credentials, even if it asks', async (context) => {
  const real = await startRegistry(context);
  const content = await packed('1.0.0');
  const manifest = await readFile(real.fileOf((await push(content, `oci://${real.host}/a`)).digest));
  let asks = false;
  const store = await serve(context, (_request, response) => {
    if (asks) response.writeHead(401, { 'www-authenticate': 'Bearer realm="/token"' });
    response.end(content.archive);
  });
  // It also gives its tags a page at a time, as large registries do.
  const front = await serve(context, ({ url = '', headers }, response) => {
    if (headers.authorization !== `Basic ${basic}`)
      response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    else if (url.includes('/blobs/')) response.writeHead(307, { location: store.url }).end();
    else if (url.endsWith('/manifests/1.0.0')) response.end(manifest);
    else if (url.endsWith('?last=0.1.0')) response.end('{"tags":["1.0.0"]}');
    else
      response.writeHead(200, { link: '</v2/a/tags/list?last=0.1.0>; rel="next"' }).end('{"tags":["0.1.0"]}');
  });
  const user = await signedIn(context, { auths: { [front.host]: login } });
  expect((await user.pull(front.host)).output).toMatch(/^Wrote/);
  asks = true;
  expect((await user.pull(front.host)).stderr).toContain('401 Unauthorized');
  expect(store.authorizations).toEqual([undefined, undefined]);
});

test('stored credentials belong to their host alone', async (context) => {
  const auths = { 'https://index.docker.io/v1/': { auth: basic }, 'registry.invalid:5000': { auth: basic } };
  const env = {
    DOCKER_CONFIG: await writePackage(context, { 'config.json': `\uFEFF${JSON.stringify({ auths })}` }),
  };
  for (const host of ['docker.io', 'registry.invalid:5000'])
    expect(await dockerCredentials(host, env)).toEqual(login);
  for (const host of ['registry.invalid', 'docker.io.invalid'])
    expect(await dockerCredentials(host, env)).toBeUndefined();
});

test.for([
  ['oci://registry.invalid', /not of the form/],
  ['oci://registry.invalid/Web', /lower-case/],
  ['oci://registry.invalid/a/../b', /lower-case/],
  ['oci://registry.invalid/a@sha256:abc', /64 hex digits/],
  ['oci://ada:x@registry.invalid/a', /^an oci:\/\/ reference takes no credentials/],
] as const)('%s is refused', ([text, message]) => {
  expect(() => parseOciReference(text)).toThrow(message);
});
