// Certificates, a stand-in for the API server and proxies, all on loopback.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http, { type RequestListener } from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';
import type { TestContext } from 'vitest';
import { WebSocketServer } from 'ws';
import { run } from '../../cluster/command.ts';
import { writePackage } from '../../support/package-folder.ts';
import { scratchFolder } from '../../support/run-folder.ts';
import { connect } from './client.ts';

// As kubeadm's: names and addresses, and no "localhost".
const SERVER_NAMES = 'subjectAltName=DNS:kubernetes,DNS:api.mock.test,IP:127.0.0.1,IP:::1,IP:192.0.2.10';

export async function makeCertificates() {
  const cwd = await scratchFolder();
  async function issue(name: string, signer?: string, extension?: string) {
    const key = `-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout ${name}.key`;
    const signing = signer ? ` -CA ${signer}.crt -CAkey ${signer}.key` : '';
    const leaf = extension ? ` -addext basicConstraints=CA:FALSE -addext ${extension}` : '';
    await run(
      `openssl req -x509 -days 2 ${key} -subj /CN=${name} -out ${name}.crt${signing}${leaf}`.split(' '),
      { cwd },
    );
    const file = join(cwd, `${name}.crt`);
    return {
      file,
      cert: await readFile(file, 'utf8'),
      key: await readFile(join(cwd, `${name}.key`), 'utf8'),
    };
  }
  const client = 'extendedKeyUsage=clientAuth';
  return {
    root: await issue('root'),
    stranger: await issue('stranger'),
    middle: await issue('middle', 'root'),
    api: await issue('api', 'root', SERVER_NAMES),
    apiOfMiddle: await issue('api-of-middle', 'middle', SERVER_NAMES),
    old: await issue('old', 'root', client),
    renewed: await issue('renewed', 'root', client),
  };
}

export async function listen(context: TestContext, server: net.Server, host = '127.0.0.1') {
  const sockets = new Set<net.Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, host), 'listening').catch((error) => {
    if (host === '::1') context.skip('this machine has no IPv6 loopback');
    throw error;
  });
  context.onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as net.AddressInfo;
  return { port, host, authority: `${net.isIPv6(host) ? `[${host}]` : host}:${port}` };
}

interface ApiOptions {
  host?: string;
  /** Is given the bearer token, or else the certificate's name. */
  accepts?: (identity: string) => boolean;
  /** A certificate that is not accepted ends the connection, as at a gateway. */
  hangsUp?: boolean;
}

/** Answers every request with who sent it, and lets every command in a pod succeed. */
export async function mockApi(
  context: TestContext,
  { cert, key }: { cert: string; key: string },
  { host, accepts = () => true, hangsUp }: ApiOptions = {},
) {
  const server = https.createServer(
    { cert, key, requestCert: true, rejectUnauthorized: false },
    (request, response) => {
      const name = (request.socket as TLSSocket).getPeerCertificate().subject?.CN;
      const identity = request.headers.authorization?.replace('Bearer ', '') ?? String(name);
      if (accepts(identity)) response.end(JSON.stringify({ identity, metadata: {}, items: [] }));
      else if (hangsUp) response.destroy();
      else response.writeHead(401).end();
    },
  );
  new WebSocketServer({ server }).on('connection', (socket) => {
    socket.send(Buffer.from('\u0003{"status":"Success"}'));
    socket.close();
  });
  const address = await listen(context, server, host);
  return { ...address, url: `https://${address.authority}` };
}

function pipeTo(target: { host: string; port: number }, client: net.Socket) {
  const onward = net.connect(target.port, target.host).on('error', () => client.destroy());
  client.on('error', () => {}).on('close', () => onward.destroy());
  client.pipe(onward).pipe(client);
}

/** Whatever a proxy is asked for, it connects to `target`. `asked` has what it was asked for, and by whom. */
export async function mockProxy(
  context: TestContext,
  scheme: 'http' | 'https' | 'socks5',
  target: { host: string; port: number },
  {
    host,
    tls,
    onRequest,
  }: { host?: string; tls?: { cert: string; key: string }; onRequest?: RequestListener } = {},
) {
  const asked: string[] = [];
  const web = () =>
    (tls ? https.createServer(tls, onRequest) : http.createServer(onRequest)).on(
      'connect',
      (request, client) => {
        const login = Buffer.from(
          request.headers['proxy-authorization']?.slice(6) ?? '',
          'base64',
        ).toString();
        asked.push(`${login && `${login}@`}${request.url}`);
        if (login.endsWith(':wrong'))
          return void client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
        client.write('HTTP/1.1 200 OK\r\n\r\n');
        pipeTo(target, client);
      },
    );
  const socks = () =>
    net.createServer((client) =>
      client.once('data', () => {
        client.write(Buffer.from([5, 0]));
        client.once('data', (wish) => {
          const address = wish.subarray(4, -2);
          const name = { 1: address.join('.'), 3: address.subarray(1).toString(), 4: '[::1]' }[wish[3]!];
          asked.push(`${name}:${wish.readUInt16BE(wish.length - 2)}`);
          client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
          pipeTo(target, client);
        });
      }),
    );
  const { authority } = await listen(context, scheme === 'socks5' ? socks() : web(), host);
  return { url: `${scheme}://${authority}`, asked };
}

export const kubeconfigOf = (cluster: object, user: object) => ({
  'current-context': 'c',
  contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
  clusters: [{ name: 'c', cluster }],
  users: [{ name: 'u', user }],
});

/** `files` lie beside the kubeconfig, which is the file `config`. */
export async function clientOf(context: TestContext, config: object | string, files = {}) {
  const folder = await writePackage(context, { config, ...files });
  const kubeconfig = join(folder, 'config');
  const cluster = await connect(context, { kubeconfig });
  const identity = async () => (await cluster.request<{ identity: string }>({ path: '/api' })).identity;
  return { folder, kubeconfig, cluster, identity };
}
