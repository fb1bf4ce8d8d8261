// As much of Kafka's protocol as the failover test needs, for partition 0 of one topic. Each record is one number.
import type { Socket } from 'node:net';
import { exchangeOn, int, sized, zeros } from './frames.ts';

/** Each request's key, and a version from before fields had lengths of varying size. */
const apis = { produce: [0, 7], fetch: [1, 11], listOffsets: [2, 5], metadata: [3, 7] } as const;
const batchHeader = 61;
/** In zigzag: its length, no attributes, time or offset of its own, no key, and a value of four bytes. */
const recordHeader = Buffer.from([20, 0, 0, 0, 1, 8]);

const short = (value: number) => int(value).subarray(2);
const text = (value: string) => Buffer.concat([short(value.length), Buffer.from(value)]);

function long(value: number) {
  const bytes = zeros(8);
  bytes.writeBigInt64BE(BigInt(value));
  return bytes;
}

function crc32c(bytes: Buffer) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  }
  return int(~crc);
}

function batchOf(row: number) {
  const time = long(Date.now());
  const noProducer = [long(-1), short(-1), int(-1)];
  const checked = Buffer.concat([
    short(0),
    int(0),
    time,
    time,
    ...noProducer,
    int(1),
    recordHeader,
    int(row),
    zeros(1),
  ]);
  return Buffer.concat([
    long(0),
    sized(Buffer.concat([int(-1), Buffer.from([2]), crc32c(checked), checked])),
  ]);
}

function rowsIn(batches: Buffer) {
  const rows: number[] = [];
  for (let at = 0; at < batches.length; at += 12 + batches.readInt32BE(at + 8))
    rows.push(batches.readInt32BE(at + batchHeader + recordHeader.length));
  return rows;
}

/** It takes one request at a time. */
export function partitionClient(socket: Socket, topic: string) {
  const exchange = exchangeOn(socket);
  const partition = Buffer.concat([int(1), text(topic), int(1), int(0)]);
  const request = ([key, version]: readonly [number, number], ...body: Buffer[]) =>
    exchange(short(key), short(version), int(0), text('failover'), ...body);
  /** What an answer says after the topic's name. */
  const ofTopic = (answer: Buffer) => answer.subarray(answer.indexOf(text(topic)) + text(topic).length);
  /** An answer for one partition begins with its error code. */
  const ofPartition = (answer: Buffer) => ofTopic(answer).subarray(8);

  return {
    /** This broker's ID and its epoch, if it leads the partition. */
    leadership: async () => {
      const known = ofTopic(await request(apis.metadata, int(1), text(topic), zeros(1)));
      const [id, epoch] = [known.readInt32BE(11), known.readInt32BE(15)];
      // Only the leader of that epoch answers this without an error.
      const end = await request(apis.listOffsets, int(-1), zeros(1), partition, int(epoch), long(-1));
      return ofPartition(end).readInt16BE() === 0 ? { id, epoch } : undefined;
    },
    /** With acks=all. */
    produce: async (row: number) => {
      const answer = await request(
        apis.produce,
        short(-1),
        short(-1),
        int(30_000),
        partition,
        sized(batchOf(row)),
      );
      const error = ofPartition(answer).readInt16BE();
      if (error !== 0) throw new Error(`cannot write row ${row}: error ${error}`);
    },
    /** All that this replica has and knows to be committed. A follower answers too. */
    rows: async () => {
      const most = int(2 ** 25);
      const atOnce = [int(-1), int(0), int(0), most, zeros(1), int(0), int(-1)];
      const fromStart = [partition, int(-1), long(0), long(-1), most];
      const answer = ofPartition(await request(apis.fetch, ...atOnce, ...fromStart, int(0), text('')));
      if (answer.readInt16BE() !== 0) throw new Error(`cannot read: error ${answer.readInt16BE()}`);
      // Before the records come the error, three offsets, no aborted transactions, a replica and their size.
      return rowsIn(answer.subarray(2 + 3 * 8 + 3 * 4));
    },
  };
}
