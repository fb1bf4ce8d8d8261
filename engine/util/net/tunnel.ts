// Reaches a server through an HTTP, HTTPS or SOCKS5 proxy. The proxy resolves the server's name.
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { isIPv6, type Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { connect as connectTls, type SecureContext } from 'node:tls';
import { dial, type Endpoint } from './dial.ts';
import { contextOf, handshakeOptions, type TlsSettings } from './secure.ts';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

export function authorityOf({ host, port }: Endpoint): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

/** One proxy, through which connections to servers are opened. */
export class ProxyServer {
  readonly isSocks: boolean;
  /** The headers to send to an HTTP proxy with each request. */
  readonly headers: Record<string, string>;
  private readonly url: URL;
  private readonly endpoint: Endpoint;
  private readonly login: { userId: string; password: string };
  private context?: SecureContext;

  constructor(
    address: string,
    private readonly tls: TlsSettings,
  ) {
    const url = (this.url = new URL(address));
    const port = Number(url.port) || (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT);
    this.endpoint = { host: url.hostname.replaceAll(/[[\]]/g, ''), port };
    this.isSocks = url.protocol.startsWith('socks');
    this.login = { userId: unescape(url.username), password: unescape(url.password) };
    const pair = Buffer.from(`${this.login.userId}:${this.login.password}`).toString('base64');
    this.headers = url.username || url.password ? { 'proxy-authorization': `Basic ${pair}` } : {};
  }

  /** Connects to the proxy itself. */
  async connect(signal: AbortSignal): Promise<Socket> {
    const socket = await dial(this.endpoint, signal);
    if (this.url.protocol !== 'https:') return socket;
    this.context ??= contextOf(this.tls, { alsoSystem: true });
    const options = handshakeOptions(this.endpoint.host, this.context, this.tls.insecure);
    return secured(connectTls({ ...options, socket }), signal);
  }

  async tunnelTo(server: Endpoint, signal: AbortSignal): Promise<Socket> {
    const socket = await this.connect(signal);
    const destroySocket = (): void => void socket.destroy(signal.reason as Error);
    signal.addEventListener('abort', destroySocket);
    try {
      await (this.isSocks ? this.openSocksTunnel(socket, server) : this.openHttpTunnel(socket, server));
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    } finally {
      signal.removeEventListener('abort', destroySocket);
    }
  }

  private async openHttpTunnel(socket: Socket, server: Endpoint): Promise<void> {
    const path = authorityOf(server);
    const headers = { ...this.headers, host: path, connection: 'keep-alive' };
    const outgoing = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
    const [{ statusCode = 0, statusMessage }] = (await once(outgoing, 'connect')) as [IncomingMessage];
    if (statusCode === 200) return;
    // The proxy could not reach the server. This code makes the error retryable, as it is without a proxy.
    const code = statusCode >= 500 ? 'ECONNREFUSED' : undefined;
    throw Object.assign(new Error(`the proxy answered ${statusCode} ${statusMessage}`), { code });
  }

  private async openSocksTunnel(socket: Socket, destination: Endpoint): Promise<void> {
    const { SocksClient } = await import('socks');
    const proxy = { ...this.endpoint, ...this.login, type: 5 } as const;
    await SocksClient.createConnection({ command: 'connect', existing_socket: socket, proxy, destination });
  }
}

/** Resolves when the TLS handshake has finished and the peer's certificate has been checked. */
export async function secured(socket: Socket, signal: AbortSignal): Promise<Socket> {
  try {
    await once(
      socket.on('error', () => {}),
      'secureConnect',
      { signal },
    );
    return socket;
  } catch (error) {
    socket.destroy();
    throw signal.reason ?? error;
  }
}
