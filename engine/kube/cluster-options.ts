// Defines the options of the Cluster class and its methods.
import type { KubeObject } from '../api/kube-object.ts';
import type { Fence } from './http/request.ts';
import type { RequestObserver } from './http/requester.ts';
import type { WatchSeconds } from './watch/watched-objects.ts';

/** The signals and hooks that `Cluster.with` adds to a client. */
export interface ClusterOptions {
  signal?: AbortSignal;
  /** Runs before every attempt of every write and exec. If it throws, nothing is sent. */
  beforeWrite?: () => void | Promise<void>;
  /** Writes are sent only while the fence is held, with a server-side timeout that ends before it expires. */
  fence?: Fence;
  /** Receives an object that a fenced write created after its deadline, because the network delayed it. */
  onLateCreate?: (object: KubeObject) => Promise<void>;
  /** Receives the server's warnings, such as those about a deprecated API. */
  onWarning?: (warning: string) => void;
  /** Is called when a request for an object or a list starts. */
  onCall?: (answer: Promise<unknown>) => void;
}

/** The options of `Cluster.connect`, which hold for all clients of that connection. */
export interface ConnectOptions {
  onRequest?: RequestObserver;
  watchSeconds?: WatchSeconds;
  /** Receives each watched object before its managedFields are dropped. */
  beforeCaching?: (object: KubeObject) => void;
}

/** The preconditions and the propagation policy of a delete. */
export interface DeleteOptions {
  uid?: string;
  resourceVersion?: string;
  /** The default is Background. If no policy were sent, a deleted Job would leave its pods behind. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  /** The default is the pod's own. With 0, the pod is removed without waiting for its containers to stop. */
  gracePeriodSeconds?: number;
  /** If true, the request does not wait behind other requests or for a sign-in. */
  urgent?: boolean;
}

/** Selects which part of a pod's log to read. */
export interface LogOptions {
  container?: string;
  tailLines?: number;
  previous?: boolean;
}
