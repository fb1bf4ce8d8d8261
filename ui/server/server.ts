// Starts and stops the server of the web view.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { InputError, messageOf } from '../../engine/util/errors.ts';
import manifest from '../../package.json' with { type: 'json' };
import { TOKEN_PARAMETER } from '../api/paths.ts';
import type { Topic } from '../api/streams.ts';
import { Actions } from './actions/actions.ts';
import { Executions, type Unfinished } from './actions/executions.ts';
import type { ServerContext } from './context.ts';
import { readAssets } from './http/assets.ts';
import { LOOPBACK } from './http/guards.ts';
import { serveRequest } from './http/requests.ts';
import { socketListener } from './http/sockets.ts';
import { InstanceList } from './streams/instance-list.ts';
import { feedInstance } from './streams/instance-page.ts';
import { feedLogs } from './streams/logs.ts';
import { Packages } from './streams/packages.ts';
import { feedRun } from './streams/run-page.ts';
import type { Sink } from './streams/sink.ts';

/** A server that is listening. */
export interface RunningServer {
  /** It carries the token. */
  url: string;
  /** Resolves once the context's signal has aborted and the runs that are executed here have been let go. */
  stopped: Promise<Unfinished[]>;
}

/** Port 0 takes a free one. The server asks the cluster nothing until a page does. */
export async function startServer(context: ServerContext, port: number): Promise<RunningServer> {
  const { client, clusterFlags, readOnly, signal } = context;
  const token = randomBytes(32).toString('base64url');
  const packages = new Packages(context);
  const executions = new Executions(context);
  const list = new InstanceList(context, packages);
  const feed = (topic: Topic, sink: Sink): Promise<void> => {
    if (topic.namespace) list.consider(topic.namespace);
    if (topic.topic === 'instances') return list.feed(sink);
    if (topic.topic === 'instance') return feedInstance(topic, sink, { context, packages });
    return topic.topic === 'run'
      ? feedRun(topic, sink, { context, packages, executions })
      : feedLogs(topic, sink, context);
  };
  const site = {
    context,
    token,
    session: {
      version: manifest.version,
      context: client.context,
      namespace: client.namespace,
      clusterFlags,
      readOnly,
    },
    assets: await readAssets(),
    actions: new Actions(context, packages, executions),
  };
  const server = createServer((request, response) => void serveRequest(request, response, site));
  server.on('upgrade', socketListener(context, token, feed));
  await once(server.listen(port, LOOPBACK), 'listening').catch((error: NodeJS.ErrnoException) => {
    const cause = error.code === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new InputError(`cannot listen on port ${port}: ${cause}. Leave out --port to take a free one`);
  });
  const stop = async (): Promise<Unfinished[]> => {
    if (!signal.aborted) await once(signal, 'abort');
    server.close().closeAllConnections();
    return executions.ended();
  };
  const address = server.address() as AddressInfo;
  return { url: `http://${LOOPBACK}:${address.port}/?${TOKEN_PARAMETER}=${token}`, stopped: stop() };
}
