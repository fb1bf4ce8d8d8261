import { once } from 'node:events';
import { chmod, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect as dial } from 'node:net';
import { dirname, join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { ExecutorLease, isLive } from '../../../../engine/kube/lease.ts';
import { run } from '../../../cluster/command.ts';
import { eventually } from '../../../support/eventually.ts';
import { faultProxy } from '../../../support/fault-proxy.ts';
import { testKubeconfig } from '../../../support/kubeconfig.ts';
import { testNamespace } from '../../../support/namespace.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { connect, failureOf } from '../client.ts';

/** `files` lie beside the kubeconfig. */
async function clientWith(context: TestContext, entries: { user: object; cluster: object }, files = {}) {
  const config = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: entries.cluster }],
    users: [{ name: 'u', user: entries.user }],
  };
  const folder = await writePackage(context, { config, ...files });
  const cluster = await connect(context, { kubeconfig: join(folder, 'config') });
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  const whoAmI = async () =>
    (await cluster.request<{ status }>({ method: 'POST', path, body: {} })).status.userInfo;
  return { folder, cluster, whoAmI };
}

async function server(context: TestContext) {
  const proxy = await faultProxy(context);
  return { proxy, token: proxy.token!, cluster: { server: proxy.url, 'certificate-authority': proxy.ca } };
}

const plugin = {
  apiVersion: 'client.authentication.k8s.io/v1',
  command: './plugin',
  provideClusterInfo: true,
};
const script = '#!/bin/sh\ncd "$(dirname "$0")"; echo "$KUBERNETES_EXEC_INFO" >> calls; cat answer';

test.concurrent('a token file is read again when its token is refused', async (context) => {
  const { cluster, token } = await server(context);
  const { folder, whoAmI } = await clientWith(
    context,
    { cluster, user: { tokenFile: 'token' } },
    { token: 'old' },
  );
  expect((await failureOf(whoAmI())).message).toContain('the credentials have expired');
  await writeFile(join(folder, 'token'), `${token}\n`);
  expect((await whoAmI()).username).toBe('admin');
});

test.concurrent(
  'an exec plugin runs once for parallel requests, and again on a 401 or expiry',
  async (context) => {
    const { proxy, cluster, token } = await server(context);
    const answer = (more = {}) => JSON.stringify({ status: { token, ...more } });
    const files = { plugin: script, answer: answer() };
    const { folder, whoAmI } = await clientWith(context, { cluster, user: { exec: plugin } }, files);
    await chmod(join(folder, 'plugin'), 0o755);
    const calls = async () => (await readFile(join(folder, 'calls'), 'utf8')).trim().split('\n');
    await Promise.all([whoAmI(), whoAmI(), whoAmI()]);
    expect((await calls()).map((line) => JSON.parse(line))).toMatchObject([
      { spec: { cluster: { server: proxy.url } } },
    ]);

    await writeFile(join(folder, 'answer'), answer({ expirationTimestamp: '2000-01-01T00:00:00Z' }));
    proxy.inject({ status: 401 });
    await whoAmI();
    expect(await calls()).toHaveLength(2);
    await whoAmI();
    expect(await calls()).toHaveLength(3);
  },
);

test.concurrent('a sign-in that takes longer than a Lease lasts does not cost the Lease', async (context) => {
  const [ns, { proxy, cluster: entry, token }] = await Promise.all([testNamespace(context), server(context)]);
  const slow =
    '#!/bin/sh\ncd "$(dirname "$0")"; [ -e first ] && mv first used && exec cat used; sleep 14; cat second';
  const expiry = Date.now() + 3000;
  const first = JSON.stringify({ status: { token, expirationTimestamp: new Date(expiry).toISOString() } });
  const files = { plugin: slow, first, second: JSON.stringify({ status: { token } }) };
  const { folder, cluster, whoAmI } = await clientWith(
    context,
    { cluster: entry, user: { exec: plugin } },
    files,
  );
  await chmod(join(folder, 'plugin'), 0o755);
  const lease = await ExecutorLease.acquire(cluster, { namespace: ns.name });
  await eventually(() => expect(Date.now()).toBeGreaterThan(expiry));
  proxy.inject({ status: 401 }, ({ path }) => path.includes('/leases/'));
  await whoAmI();
  expect([lease.lost.aborted, isLive(cluster, await ns.get('Lease', lease.name))]).toEqual([false, true]);
  await eventually(async () =>
    expect((await ns.get('Lease', lease.name)).spec.leaseDurationSeconds).toBe(13),
  );
});

test.concurrent('a missing or broken plugin is explained, without its output', async (context) => {
  const { cluster } = await server(context);
  const user = { exec: { ...plugin, installHint: 'Get it from us.' } };
  const { folder, whoAmI } = await clientWith(context, { cluster, user }, { answer: 's3cret' });
  expect((await failureOf(whoAmI())).message).toMatch(/plugin: it is not installed. Get it from us.$/);
  await run(['sh', '-c', 'printf %s "$0" > plugin; chmod +x plugin', script], { cwd: folder });
  expect((await failureOf(whoAmI())).message).toMatch(
    /plugin: it did not print an ExecCredential as JSON or YAML$/,
  );
});

test.concurrent('as, as-groups and as-user-extra are sent', async (context) => {
  const { cluster, token } = await server(context);
  const user = { token, as: 'zoë', 'as-groups': ['a', 'b'], 'as-user-extra': { 'test.dev/key': ['v'] } };
  const { whoAmI } = await clientWith(context, { cluster, user });
  expect(await whoAmI()).toEqual({
    username: 'zoë',
    groups: ['a', 'b', 'system:authenticated'],
    extra: { 'test.dev/key': ['v'] },
  });
});

test.concurrent("the server's certificate is checked, against tls-server-name if given", async (context) => {
  const { cluster, token } = await server(context);
  const tryWith = async (fields: object) =>
    (await clientWith(context, { cluster: fields, user: { token } })).whoAmI();
  expect((await tryWith({ ...cluster, 'tls-server-name': 'proxy.test' })).username).toBe('admin');
  expect((await failureOf(tryWith({ ...cluster, 'tls-server-name': 'other.test' }))).message).toContain(
    'other.test',
  );
  expect((await failureOf(tryWith({ server: cluster.server }))).message).toContain('self-signed certificate');
  expect((await tryWith({ server: cluster.server, 'insecure-skip-tls-verify': true })).username).toBe(
    'admin',
  );
});

test.concurrent('a client certificate identifies its subject', async (context) => {
  const home = dirname(testKubeconfig());
  const { cluster } = JSON.parse(await readFile(testKubeconfig(), 'utf8')).clusters[0];
  const cwd = await writePackage(context, {});
  const key = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key';
  const signer = ['-CA', join(home, 'tls.crt'), '-CAkey', join(home, 'tls.key')];
  await run([...`openssl req -x509 ${key} -subj /CN=carol -out cert`.split(' '), ...signer], { cwd });
  const user = {
    'client-certificate': join(cwd, 'cert'),
    'client-key-data': await readFile(join(cwd, 'key'), 'base64'),
  };
  expect((await (await clientWith(context, { cluster, user })).whoAmI()).username).toBe('carol');
});

test.concurrent('proxy-url tunnels requests, on one connection', async (context) => {
  const { proxy, cluster, token } = await server(context);
  const { host, port } = new URL(proxy.url);
  const tunnels: unknown[] = [];
  const gateway = createServer().on('connect', (request, client) => {
    tunnels.push(request.url);
    const onward = dial(Number(port), '127.0.0.1').on('error', () => client.destroy());
    client.on('error', () => onward.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(onward).pipe(client);
  });
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => void gateway.close());
  const through = { ...cluster, 'proxy-url': `http://127.0.0.1:${gateway.address()!['port']}` };
  const { whoAmI } = await clientWith(context, { cluster: through, user: { token } });
  await whoAmI();
  expect((await whoAmI()).username).toBe('admin');
  expect(tunnels).toEqual([host]);
});
