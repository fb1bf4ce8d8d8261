// Serves the controller's HTTP endpoints: /healthz, /readyz and /metrics.
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import { InputError, messageOf } from '../../util/errors.ts';

/** Probes supplies the answers of the endpoints. */
export interface Probes {
  /** Says why the controller is not ready, or returns undefined if it is ready. */
  unready(): string | undefined;
  metrics(): Promise<{ contentType: string; text: string }>;
}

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
    const sendMetrics = async (): Promise<void> => {
      const { contentType, text } = await probes.metrics();
      if (!/\bgzip\b/.test(request.headers['accept-encoding'] ?? '')) return answer(200, text, contentType);
      const packed = await promisify(gzip)(text, { level: constants.Z_BEST_SPEED });
      response.writeHead(200, { 'content-type': contentType, 'content-encoding': 'gzip' }).end(packed);
    };
    sendMetrics().catch((error: unknown) => answer(500, `${messageOf(error)}\n`));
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
