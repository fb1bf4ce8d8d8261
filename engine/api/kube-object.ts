// Defines the shape that all Kubernetes objects share, and how kplan identifies an object.

/** An entry of `metadata.ownerReferences`. */
export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

/** The fields of an object's `metadata` that kplan uses. */
export interface ObjectMeta {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: unknown[];
}

/** Any Kubernetes object, as raw JSON. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
  spec?: unknown;
  status?: unknown;
  data?: Record<string, string>;
}

/** Names one object. `namespace` is absent for a cluster-scoped object. */
export interface ObjectRef {
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export function refOf({ apiVersion, kind, metadata }: KubeObject): ObjectRef {
  return { apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

/** Returns the API group of an apiVersion, which is empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

/** Returns text such as `StatefulSet.apps` or `Pod`, which is the same in every version of the API. */
export function groupKind({ apiVersion, kind }: Pick<ObjectRef, 'apiVersion' | 'kind'>): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** Identifies an object whatever API version it is read in. */
export function keyOf(ref: ObjectRef): string {
  return `${groupKind(ref)}/${ref.namespace ?? ''}/${ref.name}`;
}

/** Names an object for a message, as in `Job web-check-4f2a1`. */
export function nameOf(object: KubeObject | ObjectRef): string {
  return `${object.kind} ${'metadata' in object ? object.metadata.name : object.name}`;
}

/** Compares two copies of the same object by their resource versions. */
export function isOlder(seen: KubeObject, known: KubeObject | undefined): boolean {
  return Number(seen.metadata.resourceVersion) < Number(known?.metadata.resourceVersion);
}
