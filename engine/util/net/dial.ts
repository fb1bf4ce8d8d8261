// Opens a TCP connection to whichever address of a name answers first (RFC 8305).
import dns, { type LookupAddress } from 'node:dns';
import { connect, type LookupFunction, type Socket } from 'node:net';

/** The host and port of a server. */
export interface Endpoint {
  /** An IPv6 address has no brackets. */
  host: string;
  port: number;
}

// Milliseconds before the next address is tried too. Node's `autoSelectFamily` would cancel the earlier attempt
// at this point, and so never reach a distant server.
const HEAD_START = 250;
const NO_ROUTE = /^(ENETUNREACH|EADDRNOTAVAIL|EAFNOSUPPORT)$/;

export async function dial(
  { host, port }: Endpoint,
  signal: AbortSignal,
  lookup: LookupFunction = dns.lookup,
): Promise<Socket> {
  const addresses = await new Promise<LookupAddress[]>((resolve, reject) =>
    lookup(host, { all: true }, (error, found) =>
      error ? reject(error) : resolve(found as LookupAddress[]),
    ),
  );
  signal.throwIfAborted();
  return connectToFirst(interleaveFamilies(addresses), port, signal);
}

function interleaveFamilies(addresses: LookupAddress[]): string[] {
  const preferred = addresses.filter(({ family }) => family === addresses[0]?.family);
  const others = addresses.filter((each) => !preferred.includes(each));
  return addresses
    .flatMap((_each, index) => [preferred[index] ?? [], others[index] ?? []].flat())
    .map(({ address }) => address);
}

function connectToFirst(untried: string[], port: number, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const attempts = new Set<Socket>();
    const errors: NodeJS.ErrnoException[] = [];
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', fail);
      for (const socket of attempts) socket.destroy();
    };
    const fail = (): void => {
      stop();
      reject(signal.reason ?? errors.find(({ code = '' }) => !NO_ROUTE.test(code)) ?? errors[0]);
    };
    const tryNext = (): void => {
      clearTimeout(timer);
      const host = untried.shift();
      if (host === undefined) return attempts.size === 0 ? fail() : undefined;
      const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 30_000 });
      attempts.add(socket);
      socket.on('error', (error) => {
        if (!attempts.delete(socket)) return;
        errors.push(error);
        tryNext();
      });
      socket.once('connect', () => {
        attempts.delete(socket);
        stop();
        resolve(socket);
      });
      timer = setTimeout(tryNext, HEAD_START);
    };
    signal.addEventListener('abort', fail);
    tryNext();
  });
}
