// Works out which other objects an object needs to keep working, and to be deleted later. It makes no requests.
import { groupKind, groupOf, type KubeObject } from '../../api/kube-object.ts';
import { selects } from '../../health/pods/label-selector.ts';
import { isClaimOf, podsOf, type Reference, referencesOf, referencesUnder } from './references.ts';

interface Binding extends KubeObject {
  roleRef?: { kind: string; name: string };
  subjects?: Reference[];
}

interface Role extends KubeObject {
  rules?: { apiGroups?: string[]; resources?: string[]; verbs?: string[] }[] | null;
}

interface DefinitionSpec {
  group?: string;
  names?: { kind?: string; plural?: string };
  conversion?: object;
}

// Kubernetes itself, or a storage or cloud driver, removes these.
const BUILT_IN_FINALIZER = /^(orphan|foregroundDeletion)$|^([^/]*\.)?(kubernetes|k8s)\.io\/|^kplan\.dev\//;
// While the pods behind these are gone, the API server refuses requests.
const CALLS_A_SERVICE = /WebhookConfiguration$|^APIService$/;

/** Returns the kind that a CRD defines, in the form of `groupKind`. */
export function definedKind(definition: KubeObject): string {
  const { group, names } = (definition.spec ?? {}) as DefinitionSpec;
  return `${names?.kind}.${group}`;
}

export function hasCustomFinalizer({ metadata }: KubeObject): boolean {
  return (metadata.finalizers ?? []).some((finalizer) => !BUILT_IN_FINALIZER.test(finalizer));
}

/** The dependencies within one set of objects. */
export class Dependencies {
  private readonly byName = new Map<string, KubeObject[]>();
  private readonly byKind = new Map<string, KubeObject[]>();
  private readonly operators = new Map<string, KubeObject[]>();
  private readonly workloads: KubeObject[];

  constructor(objects: KubeObject[]) {
    const add = (index: Map<string, KubeObject[]>, key: string, object: KubeObject): unknown =>
      index.get(key)?.push(object) ?? index.set(key, [object]);
    for (const object of objects) {
      add(this.byName, `${object.kind}/${object.metadata.name}`, object);
      add(this.byKind, object.kind, object);
    }
    this.workloads = objects.filter((object) => podsOf(object) && object.kind !== 'Job');
  }

  /** Returns what the object needs directly. The object itself need not be in the set. */
  of(object: KubeObject): KubeObject[] {
    const named = referencesOf(object).flatMap((reference) => this.find(reference));
    const definition = this.definitionOf(object);
    const conversion = (definition?.spec as DefinitionSpec | undefined)?.conversion;
    const called = CALLS_A_SERVICE.test(object.kind)
      ? named
      : referencesUnder('conversion', conversion, undefined).flatMap((reference) => this.find(reference));
    return [
      ...named,
      ...(definition ? [definition] : []),
      ...called.flatMap((service) => [service, ...this.workloadsBehind(service)]),
      ...(object.kind === 'StatefulSet' ? this.all('PersistentVolumeClaim') : []).filter((claim) =>
        isClaimOf(object, claim),
      ),
      ...this.bindingsOf(object),
      ...this.finalizersOf(object),
    ];
  }

  /** Maps everything that `users` need, directly or not, to one object that needs it. The `users` are not included. */
  neededBy(users: KubeObject[]): Map<KubeObject, KubeObject> {
    const needed = new Map<KubeObject, KubeObject>();
    const seen = new Set(users);
    // A Set's iterator also visits what is added meanwhile.
    for (const user of seen) {
      for (const object of this.of(user)) {
        if (!seen.has(object)) needed.set(object, user);
        seen.add(object);
      }
    }
    return needed;
  }

  /** Returns the workloads that could remove the object's finalizers, which are those whose account may change it. */
  finalizersOf(object: KubeObject): KubeObject[] {
    if (!hasCustomFinalizer(object)) return [];
    const key = groupKind(object);
    const operators =
      this.operators.get(key) ??
      this.workloads.filter((workload) =>
        this.bindingsOf(workload).some((binding) => this.allowsChanging(binding, object)),
      );
    this.operators.set(key, operators);
    return operators.filter((workload) => workload !== object);
  }

  private all(kind: string): KubeObject[] {
    return this.byKind.get(kind) ?? [];
  }

  private find({ kind, name, namespace }: Reference): KubeObject[] {
    return (this.byName.get(`${kind}/${name}`) ?? []).filter(
      ({ metadata }) => metadata.namespace === undefined || metadata.namespace === namespace,
    );
  }

  private definitionOf(object: KubeObject): KubeObject | undefined {
    return this.all('CustomResourceDefinition').find((each) => definedKind(each) === groupKind(object));
  }

  private workloadsBehind(service: KubeObject): KubeObject[] {
    const { selector } = (service.spec ?? {}) as { selector?: Record<string, string> };
    if (service.kind !== 'Service' || !selector) return [];
    return this.workloads.filter(
      (workload) =>
        workload.metadata.namespace === service.metadata.namespace &&
        selects({ matchLabels: selector }, podsOf(workload)?.labels),
    );
  }

  /** The bindings that give rights to a ServiceAccount, or to a workload's. */
  private bindingsOf(object: KubeObject): Binding[] {
    const account = object.kind === 'ServiceAccount' ? object.metadata.name : podsOf(object)?.account;
    if (account === undefined) return [];
    return [...this.all('RoleBinding'), ...this.all('ClusterRoleBinding')].filter((binding: Binding) =>
      binding.subjects?.some(
        ({ kind, name, namespace = binding.metadata.namespace }) =>
          kind === 'ServiceAccount' && name === account && namespace === object.metadata.namespace,
      ),
    );
  }

  private allowsChanging({ roleRef, metadata }: Binding, object: KubeObject): boolean {
    const [role]: Role[] = roleRef ? this.find({ ...roleRef, namespace: metadata.namespace }) : [];
    // A role from elsewhere, such as cluster-admin, may allow anything.
    if (!role) return roleRef?.name !== 'view';
    const plural = (this.definitionOf(object)?.spec as DefinitionSpec | undefined)?.names?.plural;
    // Without the CRD the plural is unknown, but it begins as the kind does: policy and policies.
    const stem = plural ?? object.kind.toLowerCase().slice(0, -1);
    return (role.rules ?? []).some(
      ({ apiGroups = [], resources = [], verbs = [] }) =>
        apiGroups.some((group) => group === '*' || group === groupOf(object.apiVersion)) &&
        resources.some((resource) => resource === '*' || resource.startsWith(stem)) &&
        verbs.some((verb) => ['*', 'update', 'patch'].includes(verb)),
    );
  }
}

/**
 * Maps each candidate that must stay because `kept` needs it to one object that needs it. A chain of needs is
 * followed only through the candidates, so also pass the objects that stay anyway.
 */
export function neededByKept(kept: KubeObject[], candidates: KubeObject[]): Map<KubeObject, KubeObject> {
  return new Dependencies([...new Set([...kept, ...candidates])]).neededBy(kept);
}
