// Builds RBAC objects, and defines the roles that let users work with kplan's kinds.
import { groupOf, type KubeObject } from '../api/kube-object.ts';
import { API_VERSION, Label } from '../api/labels.ts';
import { RBAC } from '../executor/service-account.ts';

/** A Rule is one rule of a Role or ClusterRole. */
export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

export const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'update', 'patch', 'delete'];

export function kplanRule(resources: string[], verbs: string[]): Rule {
  return { apiGroups: [groupOf(API_VERSION)], resources, verbs };
}

export function leaseRule(verbs: string[]): Rule {
  return { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs };
}

/** Returns a Role, or a ClusterRole if there is no namespace. */
export function role(name: string, rules: Rule[], namespace?: string, labels = {}): KubeObject {
  const metadata = { name, namespace, labels: { [Label.managedBy]: 'kplan', ...labels } };
  const object = { apiVersion: `${RBAC}/v1`, kind: namespace ? 'Role' : 'ClusterRole', metadata, rules };
  return object;
}

/** Returns the role, and a binding of the same name for the subject. */
export function withBinding(given: KubeObject, subject: object): KubeObject[] {
  const { apiVersion, kind, metadata } = given;
  const roleRef = { apiGroup: RBAC, kind, name: metadata.name };
  const binding = { apiVersion, kind: `${kind}Binding`, metadata, roleRef, subjects: [subject] };
  return [given, binding];
}

/** Adds kplan's kinds to the built-in view, edit and admin roles. */
export function userRoles(): KubeObject[] {
  const kinds = ['instances', 'operatorversions', 'planruns'];
  const statuses = ['instances/status', 'planruns/status'];
  const into = (...names: string[]): object =>
    Object.fromEntries(names.map((name) => [`${RBAC}/aggregate-to-${name}`, 'true']));
  // Those who may start a run may also execute it with the CLI, which writes statuses and holds a Lease.
  const edit = [
    kplanRule(kinds, [...WRITE, 'deletecollection']),
    kplanRule(statuses, ['update', 'patch']),
    leaseRule([...READ, ...WRITE]),
  ];
  return [
    role(
      'kplan-view',
      [kplanRule(kinds, READ), kplanRule(statuses, ['get'])],
      undefined,
      into('view', 'edit', 'admin'),
    ),
    role('kplan-edit', edit, undefined, into('edit', 'admin')),
  ];
}
