// Messages that begin with their length in four bytes, as ZooKeeper and Kafka send them.
import { on } from 'node:events';
import type { Socket } from 'node:net';

export function int(value: number) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export const sized = (bytes: Buffer) => Buffer.concat([int(bytes.length), bytes]);
export const zeros = (count: number) => Buffer.alloc(count);

async function* framesOf(socket: Socket) {
  let pending = zeros(0);
  for await (const [chunk] of on(socket, 'data', { close: ['close'] })) {
    pending = Buffer.concat([pending, chunk]);
    while (pending.length >= 4 && pending.length >= 4 + pending.readInt32BE()) {
      const end = 4 + pending.readInt32BE();
      yield pending.subarray(4, end);
      pending = pending.subarray(end);
    }
  }
}

/** Returns a function that sends its parts as one message, and resolves with the answer. It takes one call at a time. */
export function exchangeOn(socket: Socket) {
  const frames = framesOf(socket);
  return async (...parts: Buffer[]): Promise<Buffer> => {
    socket.write(sized(Buffer.concat(parts)));
    const { value } = await frames.next();
    if (!value) throw new Error('the server closed the connection');
    return value;
  };
}
