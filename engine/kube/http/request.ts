// Defines an API request, and the identity, hooks and fence with which it is sent.
import type { KubeObject } from '../../api/kube-object.ts';
import type { Signals } from '../../util/abort.ts';
import type { Action } from '../errors.ts';
import type { SentWrites } from './sent-writes.ts';

/** The query parameters of a request. Undefined and empty values are left out. */
export type Query = Record<string, string | number | boolean | undefined>;

/** Describes one request to the API server. */
export interface ApiRequest {
  /** Default: GET. */
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Query;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  action?: Action;
  /** Milliseconds for each attempt. */
  timeout?: number;
  /**
   * When the request may be retried. `safe`: after any transient error, because sending it twice does no harm,
   * as with a GET. `never`: not even after a 429. `answered`: only after an answer such as 429, because the
   * caller must learn that the server was unreachable.
   */
  retry?: 'safe' | 'never' | 'answered';
  /** If true, the request does not wait behind other requests or for a sign-in. */
  urgent?: boolean;
}

/** The identity, signals and hooks with which a request is sent. */
export interface Caller {
  /** Replaces the connection's default namespace. */
  namespace?: string;
  user?: string;
  signals: Signals;
  beforeWrite: readonly (() => void | Promise<void>)[];
  fence?: Fence;
  onLateCreate?: (object: KubeObject) => Promise<void>;
  onWarning?: (warning: string) => void;
  onCall?: (answer: Promise<unknown>) => void;
}

/** The right to write, which ends at a known time. A Lease is one. */
export interface Fence {
  readonly writes: SentWrites;
  /** Throws if the right is lost. */
  assertHeld(): void;
  /** Resolves once `timeToWrite` is above 0. */
  whenWritable(): Promise<void>;
  /**
   * Returns the milliseconds that the server may take for a write sent now, or 0 if the write must wait.
   * Throws if the right is lost.
   */
  timeToWrite(): number;
  /** Gives later writes more time, because the server needed longer than it was given. */
  allowSlowWrites(): void;
}
