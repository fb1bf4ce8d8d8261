// Defines the read-only interface that both the live client and the watch caches implement.
import type { KubeObject, ObjectRef } from '../api/kube-object.ts';
import type { Resource } from './known-resources.ts';

/** Selects the objects to list or watch. Without a namespace, it covers all namespaces. */
export interface ListQuery {
  apiVersion: string;
  kind: string;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

/** Reads objects from the server or from watch caches. The objects may be shared, so never change them. */
export interface View {
  /** `within` is a label selector that the object should match, so that many reads can share one watch. */
  get<T = KubeObject>(ref: ObjectRef, within?: string): Promise<T | undefined>;
  list<T = KubeObject>(query: ListQuery): Promise<T[]>;
  resource(apiVersion: string, kind: string): Promise<Resource>;
  /** Returns the time on the server's clock, to within a second. */
  now(): number;
  /** Only in a cached view: runs the check again after this time, even if nothing that it read has changed. */
  expireIn?(milliseconds: number): void;
}
