import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { InputError, messageOf } from '../../util/errors.ts';

export interface Probes {
  /** Why it is not ready; undefined if it is. */
  unready(): string | undefined;
  metrics(): Promise<{ contentType: string; text: string }>;
}

/** Serves /healthz, /readyz and /metrics. */
export async function serveEndpoints(
  address: { host?: string; port: number },
  probes: Probes,
): Promise<Server> {
  const server = createServer((request, response) => {
    const answer = (status: number, text: string, contentType = 'text/plain; charset=utf-8'): void => {
      response.writeHead(status, { 'content-type': contentType }).end(text);
    };
    const [path] = (request.url ?? '').split('?');
    if (path === '/healthz') return answer(200, 'ok\n');
    if (path === '/readyz') {
      const reason = probes.unready();
      return answer(reason ? 503 : 200, `${reason ?? 'ok'}\n`);
    }
    if (path !== '/metrics') return answer(404, 'try /healthz, /readyz or /metrics\n');
    probes.metrics().then(
      ({ contentType, text }) => answer(200, text, contentType),
      (error: unknown) => answer(500, `${messageOf(error)}\n`),
    );
  });
  try {
    await once(server.listen(address), 'listening');
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
    const cause = taken ? 'it is already in use (EADDRINUSE)' : messageOf(error);
    throw new InputError(`cannot listen on port ${address.port}: ${cause}; choose another with --port`);
  }
  return server;
}
