// Starts `kplan ui`, and talks to it as its pages do.
import type { TestContext } from 'vitest';
import { WebSocket } from 'ws';
import { cliPath, startCli } from './cli.ts';
import { eventually } from './eventually.ts';
import { testKubeconfig } from './kubeconfig.ts';

interface UiOptions {
  namespace?: string;
  /** Default: the test cluster's administrator. */
  kubeconfig?: string;
  readOnly?: boolean;
  port?: string;
  env?: Record<string, string>;
}

/** Opens a stream, and keeps its events. `view` is the latest view, and `rows` the list that the events add up to. */
function openStream(origin: string, token: string, topic: Record<string, string>) {
  const socket = new WebSocket(`${origin.replace('http', 'ws')}/api/stream?${new URLSearchParams(topic)}`, [
    'kplan',
    token,
  ]);
  const stream = {
    socket,
    events: [],
    connection: { state: 'connecting' },
    view: undefined,
    rows: new Map(),
    /** Resolves with the check's result once the stream is live and the check passes. */
    when: (check) =>
      eventually(() => {
        if (stream.connection.state !== 'live')
          throw new Error(`not live: ${JSON.stringify(stream.connection)}`);
        return check(stream.view);
      }),
  };
  socket.on('error', () => {});
  socket.on('message', (data: Buffer) => {
    const event = JSON.parse(data.toString());
    stream.events.push(event);
    if (event.type === 'connection') stream.connection = event.connection;
    if ('view' in event) stream.view = event.view;
    if (event.type !== 'rows') return;
    if (event.reset) stream.rows.clear();
    for (const row of event.changed) stream.rows.set(row.key, row);
    for (const key of event.removed) stream.rows.delete(key);
  });
  return stream;
}

/** A server that several tests share. Call `stop` when they are done. It does not run `kplan init`. */
export async function launchUi({
  namespace,
  kubeconfig = testKubeconfig(),
  readOnly,
  port,
  env,
}: UiOptions = {}) {
  const args = [
    'ui',
    '--no-open',
    ...(namespace ? ['-n', namespace] : []),
    ...(port ? ['--port', port] : []),
    ...(readOnly ? ['--read-only'] : []),
  ];
  const server = startCli(await cliPath(), args, { env: { KUBECONFIG: kubeconfig, ...env } });
  const [url, origin, token] = await server.waitFor(/(http:\S+)\/\?token=(\S+)(?=\n)/);
  const post = async (path: string, body: object) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(origin + path, { method: 'POST', headers, body: JSON.stringify(body) });
    return { status: response.status, ...(await response.json()) };
  };
  return {
    url,
    origin,
    token,
    server,
    preview: (request: object) => post('/api/preview', request),
    confirm: ({ id }) => post('/api/confirm', { id }),
    stream: (topic: Record<string, string>) => openStream(origin, token, topic),
    /** Stops it as Ctrl-C does, and resolves with its result. */
    stop: () => {
      server.kill('SIGINT');
      return server.done;
    },
  };
}

export type TestUi = Awaited<ReturnType<typeof launchUi>>;

/** A server of this test's own. */
export async function startUi(context: Pick<TestContext, 'onTestFinished'>, options?: UiOptions) {
  const ui = await launchUi(options);
  context.onTestFinished(() => ui.stop().then(() => {}), 120_000);
  return ui;
}
