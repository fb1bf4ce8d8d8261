// The results of the client's methods for live views. They are public.
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import type { ObjectRef } from '../../api/kube-object.ts';

/** The present `value`, or the `error` that makes the last one stale. The stream keeps trying after an error. */
export type Snapshot<T> = { type: 'current'; value: T } | { type: 'disconnected'; error: Error };

/** An Instance with what belongs to it. */
export interface InstanceSnapshot {
  instance: Instance;
  /** Newest first. */
  runs: PlanRun[];
  children: Instance[];
  /** Whether a controller or a command is working on the Instance. Absent if that may not be read. */
  hasExecutor?: boolean;
}

/** How one object is doing. It has none of the object's content. */
export interface ObjectHealth extends ObjectRef {
  /** `unknown` means that the object cannot be read or judged. */
  verdict: 'healthy' | 'waiting' | 'unproven' | 'failed' | 'missing' | 'unknown';
  reason: string;
  /** It changes whenever the object is edited, and not with its status alone. */
  edition?: string;
  /** A pod's role, node and number of restarts. */
  role?: string;
  node?: string;
  restarts?: number;
  pods: ObjectHealth[];
}

/** `found` comes first, once the run has been read. Then each container gives a `source`, and its lines. */
export type JobLogEvent =
  | { type: 'found' }
  | { type: 'source'; jobUid: string; source: string }
  | { type: 'line'; jobUid: string; text: string };

/** Where the user may list Instances. */
export interface VisibleNamespaces {
  /** The user may list them in the whole cluster. Then `namespaces` is empty. */
  all: boolean;
  namespaces: string[];
  /** False if the user may not list namespaces either, so that there may be others. */
  isComplete: boolean;
}
