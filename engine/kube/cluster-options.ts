import type { KubeObject } from '../api/kube-object.ts';
import type { Fence } from './http/fence.ts';
import type { RequestObserver } from './http/requester.ts';
import type { WatchSeconds } from './watch/watched-objects.ts';

export interface ClusterOptions {
  signal?: AbortSignal;
  /** Runs before every attempt of every write and exec. If it throws, nothing is sent. */
  beforeWrite?: () => void | Promise<void>;
  /** Writes are sent only while it is held, and the server gives them up before it lapses. */
  fence?: Fence;
  /** Hears of an object that a fenced write made after its deadline, because the network held the request back. */
  onLateCreate?: (object: KubeObject) => Promise<void>;
  /** Hears the server's warnings, such as of a deprecated API. */
  onWarning?: (warning: string) => void;
  /** Hears of each request for an object or a list as it begins. */
  onCall?: (answer: Promise<unknown>) => void;
}

export interface ConnectOptions {
  onRequest?: RequestObserver;
  watchSeconds?: WatchSeconds;
  /** Sees each watched object while it still has its managedFields. */
  beforeCaching?: (object: KubeObject) => void;
}

export interface DeleteOptions {
  uid?: string;
  resourceVersion?: string;
  /** Default: Background. With none at all, a Job would leave its pods behind. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  /** It does not queue behind other requests, or behind a sign-in. */
  urgent?: boolean;
}

export interface LogOptions {
  container?: string;
  tailLines?: number;
  previous?: boolean;
}
