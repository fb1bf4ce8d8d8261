// This module has the helpers with which a definition says which RBAC rights a task needs.
import { API_VERSION } from '../../api/labels.ts';

/** A right allows some verbs on one kind. */
export interface Right {
  apiVersion: string;
  kind: string;
  subresource?: string;
  /** Default: the Instance's, unless the kind is cluster-scoped. */
  namespace?: string;
  verbs: string[];
}

export const READ = ['get', 'list', 'watch'];
export const APPLY = [...READ, 'create', 'patch', 'delete'];
export const REMOVE = [...READ, 'delete'];

export function onCoreKind(kind: string, verbs: string[], subresource?: string): Right {
  return { apiVersion: 'v1', kind, verbs, subresource };
}

export function onKplanKind(kind: string, verbs: string[], subresource?: string): Right {
  return { apiVersion: API_VERSION, kind, verbs, subresource };
}

export function onStatefulSets(verbs: string[]): Right {
  return { apiVersion: 'apps/v1', kind: 'StatefulSet', verbs };
}

export const READ_PODS = onCoreKind('Pod', READ);
/** kplan shows what a pod prints only after it has read the pod's Secrets, so that it can mask their values. */
export const GET_SECRETS = onCoreKind('Secret', ['get']);
/** A WebSocket begins with GET, and newer servers ask for `create` as well. */
export const EXEC_IN_PODS = onCoreKind('Pod', ['get', 'create'], 'exec');

/** Returns the same rights for each of the namespaces. With no list, they are for the Instance's namespace. */
export function inNamespaces(namespaces: string[] | undefined, rights: Right[]): Right[] {
  return namespaces?.flatMap((namespace) => rights.map((right) => ({ ...right, namespace }))) ?? rights;
}
