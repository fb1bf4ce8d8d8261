// As much of ZooKeeper's protocol as the failover test needs, on a socket that is connected already.
import type { Socket } from 'node:net';
import { exchangeOn, int, sized, zeros } from './frames.ts';

const opcodes = { create: 1, getChildren: 8 };
export const nodeExists = -110;

const text = (value: string) => sized(Buffer.from(value));

function textsIn(list: Buffer) {
  const texts: string[] = [];
  for (let at = 4; at < list.length; at += 4 + list.readInt32BE(at))
    texts.push(list.toString('utf8', at + 4, at + 4 + list.readInt32BE(at)));
  return texts;
}

/** Opens a session. It takes one request at a time. */
export async function openSession(socket: Socket) {
  const exchange = exchangeOn(socket);
  let xid = 0;
  async function request(opcode: number, ...parts: Buffer[]) {
    const reply = await exchange(int(++xid), int(opcode), ...parts);
    if (reply.readInt32BE() !== xid) throw new Error('the server answered another request');
    // The upper half of a zxid is the epoch.
    return { epoch: reply.readUInt32BE(4), error: reply.readInt32BE(12), body: reply.subarray(16) };
  }

  // The protocol's version, the last zxid seen, the timeout, the session, its password, and whether reading is enough.
  const accepted = await exchange(int(0), zeros(8), int(30_000), zeros(8), sized(zeros(16)), zeros(1));
  const openToAll = [int(1), int(31), text('world'), text('anyone')];
  return {
    /** The first byte of a session's ID. */
    serverId: accepted.readUInt8(8),
    create: (path: string) => request(opcodes.create, text(path), text(''), ...openToAll, int(0)),
    children: async (path: string) => {
      const { error, body } = await request(opcodes.getChildren, text(path), zeros(1));
      if (error !== 0) throw new Error(`cannot list ${path}: error ${error}`);
      return textsIn(body);
    },
  };
}

/** What a server says of itself. It has no epoch while it is not part of a quorum. */
export async function statusOf(socket: Socket) {
  socket.setTimeout(2000, () => socket.destroy()).write('srvr');
  const answer = Buffer.concat(await socket.toArray()).toString();
  const zxid = /^Zxid: (\S+)$/m.exec(answer)?.[1];
  return { leads: answer.includes('Mode: leader'), epoch: zxid && Number(BigInt(zxid) >> 32n) };
}
