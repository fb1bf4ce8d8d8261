// This module finds the permissions that a package's roles and bindings need.
// Kubernetes lets an identity create or bind a role only if it holds all that the role allows.
import type { KubeObject } from '../../api/kube-object.ts';
import type { Binding } from '../../executor/admin-bindings.ts';
import { RBAC } from '../../executor/service-account.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { Demand } from './demand.ts';

/** A role or a binding that a package applies. */
export interface Grant {
  object: KubeObject;
  why: string;
}

interface Role extends KubeObject {
  rules?:
    | Partial<Record<'apiGroups' | 'resources' | 'resourceNames' | 'nonResourceURLs' | 'verbs', string[]>>[]
    | null;
  aggregationRule?: object;
}

function rulesAsDemands({ rules }: Role, namespace: string | undefined, why: string): Demand[] {
  return (rules ?? []).flatMap(
    ({ apiGroups = [], resources = [], resourceNames = [], nonResourceURLs = [], verbs = [] }) => {
      const names = resourceNames.length > 0 ? resourceNames : [undefined];
      const accesses = [
        ...apiGroups.flatMap((group) =>
          resources.flatMap((path) => {
            const [resource = '', subresource] = path.split('/');
            return names.map((name) => ({ group, resource, subresource, name, namespace }));
          }),
        ),
        ...nonResourceURLs.map((url) => ({ group: '', resource: '', url })),
      ];
      return accesses.map((access) => ({ ...access, verbs: new Map(verbs.map((verb) => [verb, why])) }));
    },
  );
}

/**
 * What an identity must hold so that it may apply these. `holds` asks the server. Holding a role's rules is the
 * smaller right, so `escalate` is never asked for where that will do, and `bind` only for a role from elsewhere.
 */
export async function escalationDemands(
  cluster: Cluster,
  grants: Grant[],
  holds: (demands: Demand[]) => Promise<boolean>,
): Promise<Demand[]> {
  const namespaceOf = ({ kind, metadata }: KubeObject): string | undefined =>
    kind.startsWith('Cluster') ? undefined : metadata.namespace || cluster.namespace;
  const demandsOf = async ({ object, why: task }: Grant): Promise<Demand[]> => {
    const namespace = namespaceOf(object);
    const { roleRef } = object as Partial<Binding>;
    const { kind, name } = roleRef ?? { kind: object.kind, name: object.metadata.name };
    const why = `${roleRef ? 'binding' : 'granting'} ${kind} ${name} in ${task}`;
    const verbs = new Map([[roleRef ? 'bind' : 'escalate', why]]);
    const exemption = [
      { group: RBAC, resource: `${kind.toLowerCase()}s`, name: roleRef && name, namespace, verbs },
    ];
    if (await holds(exemption)) return [];
    if (!roleRef)
      return (object as Role).aggregationRule ? exemption : rulesAsDemands(object, namespace, why);
    // The package's own role is checked as such.
    if (grants.some((each) => each.object.kind === kind && each.object.metadata.name === name)) return [];
    const role = await cluster
      .get({ apiVersion: `${RBAC}/v1`, kind, namespace, name })
      .catch((error: unknown) => (isForbidden(error) ? undefined : Promise.reject(error)));
    return role && (await holds(rulesAsDemands(role, namespace, why))) ? [] : exemption;
  };
  return (await Promise.all(grants.map(demandsOf))).flat();
}
