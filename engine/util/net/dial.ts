// Opens a TCP connection to whichever address of a name answers first (RFC 8305).
import dns, { type LookupAddress } from 'node:dns';
import { connect, type LookupFunction, type Socket } from 'node:net';

export interface Endpoint {
  /** An IPv6 address has no brackets. */
  host: string;
  port: number;
}

// Node's own way ends each attempt after this time, and so never reaches a server that is further away.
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
  return race(alternating(addresses), port, signal);
}

function alternating(addresses: LookupAddress[]): string[] {
  const preferred = addresses.filter(({ family }) => family === addresses[0]?.family);
  const others = addresses.filter((each) => !preferred.includes(each));
  return addresses
    .flatMap((_each, index) => [preferred[index] ?? [], others[index] ?? []].flat())
    .map(({ address }) => address);
}

function race(untried: string[], port: number, signal: AbortSignal): Promise<Socket> {
  return new Promise((resolve, reject) => {
    const attempts = new Set<Socket>();
    const errors: NodeJS.ErrnoException[] = [];
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
      for (const socket of attempts) socket.destroy();
    };
    const giveUp = (): void => {
      stop();
      reject(signal.reason ?? errors.find(({ code = '' }) => !NO_ROUTE.test(code)) ?? errors[0]);
    };
    const tryNext = (): void => {
      clearTimeout(timer);
      const host = untried.shift();
      if (host === undefined) return attempts.size === 0 ? giveUp() : undefined;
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
    signal.addEventListener('abort', giveUp);
    tryNext();
  });
}
