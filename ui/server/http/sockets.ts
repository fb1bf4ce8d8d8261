// Accepts the WebSockets of the pages, and gives each the events of its topic.
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { Path, STREAM_PROTOCOL } from '../../api/paths.ts';
import { CLOCK_INTERVAL, type StreamEvent, type Topic } from '../../api/streams.ts';
import type { ServerContext } from '../context.ts';
import { Refusal, statusOf } from '../failures.ts';
import { Sink } from '../streams/sink.ts';
import { checkAddress, checkToken } from './guards.ts';
import { topicIn } from './input.ts';
import { toJson } from './json.ts';

/** A page that is this far behind is disconnected. It then starts again with the present state. */
const LARGEST_BACKLOG = 64 * 1024 * 1024;

function queryOf(request: IncomingMessage, token: string): URLSearchParams {
  checkAddress(request);
  const [protocol, given] = (request.headers['sec-websocket-protocol'] ?? '').split(/\s*,\s*/);
  checkToken(protocol === STREAM_PROTOCOL ? given : undefined, token);
  const [path, ...query] = (request.url ?? '').split('?');
  if (path !== Path.stream) throw new Refusal('input', 'there is no stream at this address', 404);
  return new URLSearchParams(query.join('?'));
}

function sinkFor(socket: WebSocket, { client, clusterFlags }: ServerContext): Sink {
  const closed = new AbortController();
  const send = (event: StreamEvent): void =>
    socket.bufferedAmount > LARGEST_BACKLOG ? socket.terminate() : socket.send(toJson(event));
  const sendClock = (): void => send({ type: 'clock', now: client.now() });
  const clock = setInterval(sendClock, CLOCK_INTERVAL);
  socket.on('error', () => socket.terminate());
  socket.on('close', () => {
    clearInterval(clock);
    closed.abort();
  });
  sendClock();
  return new Sink(send, closed.signal, clusterFlags);
}

/** Returns the listener for the server's `upgrade` event. */
export function socketListener(
  context: ServerContext,
  token: string,
  feed: (topic: Topic, sink: Sink) => Promise<void>,
): (request: IncomingMessage, connection: Duplex, head: Buffer) => void {
  // The pages send nothing on a stream.
  const server = new WebSocketServer({
    noServer: true,
    maxPayload: 128,
    handleProtocols: () => STREAM_PROTOCOL,
  });
  context.signal.addEventListener('abort', () => server.clients.forEach((socket) => socket.terminate()));
  const serve = async (query: URLSearchParams, sink: Sink): Promise<void> => {
    let topic: Topic;
    try {
      topic = topicIn(query);
    } catch (error) {
      // A mistyped address names nothing that can exist, which is not a broken connection.
      const type = query.get('topic');
      if (type !== 'instance' && type !== 'run') return sink.broken(error);
      sink.send({ type, view: null });
      return sink.live();
    }
    return feed(topic, sink);
  };
  return (request, connection, head) => {
    connection.on('error', () => connection.destroy());
    try {
      const query = queryOf(request, token);
      server.handleUpgrade(request, connection, head, (socket) => {
        const sink = sinkFor(socket, context);
        serve(query, sink).catch((error: unknown) => {
          sink.broken(error);
          socket.close();
        });
      });
    } catch (error) {
      const status = statusOf(error);
      connection.end(
        `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`,
      );
    }
  };
}
