import { once } from 'node:events';
import { createServer } from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dial } from '../../../engine/util/net/dial.ts';
import { kplan } from '../../support/cli.ts';
import { writePackage } from '../../support/package-folder.ts';
import { startProcess } from '../../support/process.ts';
import { failureOf } from './client.ts';
import { clientOf, kubeconfigOf, listen, makeCertificates, mockApi, mockProxy } from './mock-servers.ts';

const pki = await makeCertificates();
const user = { token: 't' };
const trusting = ({ file }: { file: string }) => ({ 'certificate-authority': file });
const withChain = { ...pki.apiOfMiddle, cert: pki.apiOfMiddle.cert + pki.middle.cert };

test.concurrent.for([
  ['an intermediate', pki.middle, pki.apiOfMiddle],
  ['an intermediate that the server sends too', pki.middle, withChain],
  ['the root of a chain', pki.root, withChain],
  ["the server's own certificate", pki.api, pki.api],
] as const)('the CA may be %s', async ([, ca, served], context) => {
  const { url } = await mockApi(context, served);
  const { identity } = await clientOf(context, kubeconfigOf({ server: url, ...trusting(ca) }, user));
  expect(await identity()).toBe('t');
});

test.concurrent.for([
  ['another root', pki.stranger],
  ['an intermediate that did not sign it', pki.middle],
  ['a certificate with the same names', pki.apiOfMiddle],
] as const)('a server is refused if the CA is %s', async ([, ca], context) => {
  const { url } = await mockApi(context, pki.api);
  const { identity } = await clientOf(context, kubeconfigOf({ server: url, ...trusting(ca) }, user));
  expect((await failureOf(identity())).message).toMatch(/certificate/);
});

test.concurrent("without a CA the system's store counts, and with one it does not", async (context) => {
  const { url } = await mockApi(context, pki.api);
  const broken = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
  const folder = await writePackage(context, {
    open: kubeconfigOf({ server: url }, user),
    pinned: kubeconfigOf({ server: url, ...trusting(pki.stranger) }, user),
    'store/ours.pem': broken + pki.root.cert,
  });
  const exitCode = async (config: string, env: Record<string, string>) =>
    (await kplan(['--kubeconfig', join(folder, config), 'get', 'instances'], { env })).code;
  const codes = await Promise.all([
    exitCode('open', { SSL_CERT_FILE: pki.root.file }),
    exitCode('open', { SSL_CERT_DIR: `${folder}/none:${folder}/store` }),
    exitCode('open', { NODE_EXTRA_CA_CERTS: pki.root.file }),
    exitCode('open', {}),
    exitCode('pinned', { SSL_CERT_FILE: pki.root.file }),
  ]);
  expect(codes).toEqual([0, 0, 0, 3, 3]);
});

test.concurrent('tls-server-name may be an address', async (context) => {
  const { url } = await mockApi(context, pki.api);
  const as = async (name: string) => {
    const cluster = { server: url, 'tls-server-name': name, ...trusting(pki.root) };
    return (await clientOf(context, kubeconfigOf(cluster, user))).identity();
  };
  expect(await as('192.0.2.10')).toBe('t');
  expect((await failureOf(as('192.0.2.11'))).message).toContain('192.0.2.11');
});

const routes = (['http', 'https', 'socks5'] as const).flatMap(
  (scheme) =>
    [
      [scheme, '127.0.0.1', 'api.mock.test'],
      [scheme, '127.0.0.1', '127.0.0.1'],
      [scheme, '::1', '[::1]'],
    ] as const,
);

test.concurrent.for(routes)(
  'an %s proxy at %s takes requests and commands to %s',
  async ([scheme, host, name], context) => {
    const api = await mockApi(context, pki.api);
    const proxy = await mockProxy(context, scheme, api, {
      host,
      tls: scheme === 'https' ? pki.api : undefined,
    });
    const server = `${name}:${api.port}`;
    const entry = { server: `https://${server}`, 'proxy-url': proxy.url, ...trusting(pki.root) };
    const { cluster, identity } = await clientOf(context, kubeconfigOf(entry, user));
    expect([await identity(), await identity(), proxy.asked]).toEqual(['t', 't', [server]]);
    expect((await cluster.exec('default', 'pod', { command: ['true'] })).exitCode).toBe(0);
  },
);

test.concurrent.for(['http', 'socks5'] as const)(
  "the server's name is checked behind an %s proxy",
  async (scheme, context) => {
    const api = await mockApi(context, pki.api);
    const { url } = await mockProxy(context, scheme, api);
    const entry = { server: `https://127.0.0.2:${api.port}`, 'proxy-url': url, ...trusting(pki.root) };
    const { identity } = await clientOf(context, kubeconfigOf(entry, user));
    expect((await failureOf(identity())).message).toContain('127.0.0.2 is not in the cert');
  },
);

test.concurrent("a proxy's password is sent, and shows in no error", async (context) => {
  const api = await mockApi(context, pki.api);
  const proxy = await mockProxy(context, 'http', api);
  const as = async (login: string) => {
    const entry = {
      server: api.url,
      'proxy-url': proxy.url.replace('//', `//${login}@`),
      ...trusting(pki.root),
    };
    return (await clientOf(context, kubeconfigOf(entry, user))).identity();
  };
  await as('jo:p%40ss');
  expect(proxy.asked).toEqual([`jo:p@ss@${api.authority}`]);
  const { message } = await failureOf(as('jo:wrong'));
  expect([message.includes('the proxy answered 407'), message.includes('wrong')]).toEqual([true, false]);
});

test.concurrent('plain HTTP is handed to a proxy without a tunnel', async (context) => {
  const onRequest = ({ url }, response) => response.end(JSON.stringify({ identity: url }));
  const proxy = await mockProxy(context, 'http', { host: '127.0.0.1', port: 0 }, { onRequest });
  const entry = { server: 'http://api.mock.test:8080', 'proxy-url': proxy.url };
  expect(await (await clientOf(context, kubeconfigOf(entry, {}))).identity()).toBe(
    'http://api.mock.test:8080/api',
  );
});

test.concurrent("a download goes through HTTPS_PROXY, and trusts the system's store", async (context) => {
  const web = await listen(
    context,
    createServer(pki.apiOfMiddle, (_request, response) => response.writeHead(410).end()),
  );
  const proxy = await mockProxy(context, 'socks5', web);
  const env = { HTTPS_PROXY: proxy.url, NO_PROXY: '', no_proxy: '', SSL_CERT_FILE: pki.middle.file };
  const { stderr } = await kplan(['package', 'verify', 'https://api.mock.test/a.tgz'], { env });
  expect([stderr, proxy.asked]).toEqual([expect.stringContaining('410'), ['api.mock.test:443']]);
});

const named = (...addresses: string[]) =>
  ((_name, _options, done) =>
    done(
      null,
      addresses.map((address) => ({ address, family: 4 })),
    )) as net.LookupFunction;

/** A port whose queue is full until `accept` is called. Until then the kernel leaves a new connection unanswered. */
async function slowPort(context) {
  const script = `const server = require('node:net').createServer().listen({ host: '127.0.0.1', port: 0, backlog: 1 },
    () => { require('node:fs').writeSync(1, 'port ' + server.address().port + '\\n'); process.kill(process.pid, 'SIGSTOP'); })`;
  const child = startProcess(process.execPath, ['-e', script]);
  context.onTestFinished(() => child.kill('SIGKILL'));
  const port = Number((await child.waitFor(/port (\d+)/))[1]);
  for (let queued = 0; queued < 2; queued++)
    await once(
      net.connect(port, '127.0.0.1').on('error', () => {}),
      'connect',
    );
  return { port, accept: () => child.kill('SIGCONT') };
}

test.concurrent(
  'an address that is slow to answer is still reached after the next one has failed',
  async (context) => {
    const { port, accept } = await slowPort(context);
    const dialling = dial({ host: 'far', port }, context.signal, named('127.0.0.1', '127.0.0.2'));
    setTimeout(accept, 600);
    const socket = await dialling;
    expect(socket.remoteAddress).toBe('127.0.0.1');
    socket.destroy();
  },
);

test.concurrent('an address that does not answer holds up no other', async (context) => {
  const { port } = await slowPort(context);
  const other = net.createServer().listen(port, '127.0.0.2');
  context.onTestFinished(() => void other.close());
  await once(other, 'listening');
  const socket = await dial({ host: 'far', port }, context.signal, named('127.0.0.1', '127.0.0.2'));
  expect(socket.remoteAddress).toBe('127.0.0.2');
  socket.destroy();
});
