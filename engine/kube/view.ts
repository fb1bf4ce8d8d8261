import type { KubeObject, ObjectRef } from '../api/kube-object.ts';
import type { Resource } from './known-resources.ts';

/** Without a namespace, it covers all of them. */
export interface ListQuery {
  apiVersion: string;
  kind: string;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

/** Reads objects, live or from watches. What it returns may be shared: never change it. */
export interface View {
  /** `within` is a label selector that the object should match, so that many reads can share one watch. */
  get<T = KubeObject>(ref: ObjectRef, within?: string): Promise<T | undefined>;
  list<T = KubeObject>(query: ListQuery): Promise<T[]>;
  resource(apiVersion: string, kind: string): Promise<Resource>;
  /** The server's clock, to within a second. */
  now(): number;
  /** On watched copies: runs the check again after this time, even if nothing that it read has changed. */
  expireIn?(milliseconds: number): void;
}
