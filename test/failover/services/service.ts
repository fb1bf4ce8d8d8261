// All that the failover test needs to know of one kind of server. The rest of the test names none.
import type { Socket } from 'node:net';
import type { Image } from '../../cluster/image.ts';
import type { Reading, Receipt } from '../checker/history.ts';

/** A client's conversation with one server. It ends when its socket is destroyed. */
export interface Session {
  /** Makes the place for the rows, if there is none. */
  prepare: () => Promise<unknown>;
  /** Resolves with nothing if this server takes no writes. */
  write: (row: number) => Promise<Receipt | undefined>;
  read: () => Promise<Reading>;
}

/** One of an Instance's servers, for a session that must ask them who leads. */
export interface Peer {
  name: string;
  connect: () => Promise<Socket>;
}

/** A fault built into the operator on purpose, to show that the checker finds it. */
export interface Plant {
  parameters?: Record<string, string>;
  edit?: { file: string; from: string; to: string };
}

export interface Service {
  /** Its folder in operators/. */
  operator: string;
  images: Image[];
  /** They must give three servers, and leave the triggers' timing at its defaults. */
  parameters: Record<string, string>;
  /** Parameters that restart every server. They differ for each number. */
  update: (number: number) => Record<string, string>;
  namesOf: (instance: string) => { service: string; secret: string; pods: string[] };
  port: number;
  container: string;
  /** The rounds of a pass, if not all of them fit. Servers that elect by themselves need none of the next three fields. */
  rounds?: string[];
  /** Run in the container, it sends SIGKILL to the server's main process. */
  killCommand?: string[];
  failoverPlan?: string;
  /** What a run of that plan says when it is not safe to go on. */
  refusal?: RegExp;
  /** With asynchronous replication: for how many milliseconds before its end a primary's writes may be lost. */
  mayLose?: number;
  open: (socket: Socket, secret: Record<string, string>, peers: Peer[]) => Promise<Session>;
  plants: Record<string, Plant>;
}
