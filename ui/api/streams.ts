// Declares the live streams: what a page can ask for, the events that it gets, and the states of a connection.
import type { RunView } from './run-view.ts';
import type { InstanceId, InstanceRow, InstanceView, RunId } from './views.ts';

/** Only in the state `live` is the data current. Every state but `badToken` recovers by itself. */
export type ConnectionState =
  | 'connecting'
  | 'live'
  /** The server cannot reach the cluster. */
  | 'lost'
  /** The cluster does not accept the user's credentials. */
  | 'expired'
  /** The user may not read this. */
  | 'forbidden'
  | 'noCrds'
  /** The page cannot reach `kplan ui`. */
  | 'serverGone'
  /** The page has no token, or that of an earlier start. */
  | 'badToken';

/** A state of a connection, with its cause and perhaps a command that helps. */
export interface Connection {
  state: ConnectionState;
  message?: string;
  command?: string;
}

/** What a stream is about. */
export type Topic =
  /** `namespace` is one more to try, for a user who may not list namespaces. It filters nothing. */
  | { topic: 'instances'; namespace?: string }
  | ({ topic: 'instance' } & InstanceId)
  | ({ topic: 'run' } & RunId)
  | ({ topic: 'logs' } & RunId);

/** The namespaces that a list covers. `all` is false if the user may not list Instances in the whole cluster. */
export interface Scope {
  all: boolean;
  namespaces: string[];
  /** Says that the list may be incomplete, and how to add a namespace. */
  note?: string;
}

/** The events of each topic. The data always comes before the `live` that vouches for it. */
export interface TopicEvents {
  /** With `reset`, forget all rows first. The cluster is empty if the stream is live and there are no rows. */
  instances: { type: 'rows'; reset: boolean; changed: InstanceRow[]; removed: string[]; scope: Scope };
  /** `view` is null while the Instance does not exist. */
  instance: { type: 'instance'; view: InstanceView | null };
  run: { type: 'run'; view: RunView | null };
  /**
   * `reset` forgets all lines. `source` begins a Job's log anew, and says where it is read from. `lines` appends to it.
   * `job` is the Job's UID.
   */
  logs:
    | { type: 'reset' }
    | { type: 'source'; job: string; source: string }
    | { type: 'lines'; job: string; lines: string[]; dropped?: number };
}

/** Every stream also has these events. `clock` has the API server's time, and shows that the stream still works. */
export type CommonEvent = { type: 'connection'; connection: Connection } | { type: 'clock'; now: number };

/** Anything that the server sends on a stream. */
export type StreamEvent = TopicEvents[keyof TopicEvents] | CommonEvent;

/** How often the server sends `clock`, in milliseconds. */
export const CLOCK_INTERVAL = 5000;
