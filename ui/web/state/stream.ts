// This module gives a component the data of a stream, and says whether that data is current.
import { useEffect, useState } from 'preact/hooks';
import type { Connection, Topic, TopicEvents } from '../../api/streams.ts';
import { now, subscribe } from '../server.ts';

/** The state of a stream's connection. `staleSince` is set while a stream that was live is not. */
export interface Liveness extends Connection {
  staleSince?: number;
}

/** `data` is undefined until the first event. */
export interface Stream<Data> {
  data?: Data;
  connection: Liveness;
}

function after(before: Liveness, connection: Connection): Liveness {
  if (connection.state === 'live') return connection;
  return { ...connection, staleSince: before.state === 'live' ? now() : before.staleSince };
}

/** Follows the topic while the component is shown. The topic must stay the same for that long. */
export function useStream<T extends Topic, Data>(
  topic: T,
  reduce: (data: Data | undefined, event: TopicEvents[T['topic']]) => Data,
): Stream<Data> {
  const [stream, setStream] = useState<Stream<Data>>({ connection: { state: 'connecting' } });
  useEffect(
    () =>
      subscribe(topic, {
        onEvent: (event) => setStream((old) => ({ ...old, data: reduce(old.data, event) })),
        onConnection: (next) => setStream((old) => ({ ...old, connection: after(old.connection, next) })),
      }),
    [],
  );
  return stream;
}
