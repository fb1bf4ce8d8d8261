// Lists the common kinds, so that using them needs no discovery request.
import { API_VERSION } from '../api/labels.ts';

/** What discovery says about a kind. */
export interface Resource {
  plural: string;
  namespaced: boolean;
  hasStatus: boolean;
}

const PLAIN = { namespaced: true, hasStatus: false };
const STATUS = { namespaced: true, hasStatus: true };
const GLOBAL = { namespaced: false, hasStatus: false };
const GLOBAL_STATUS = { namespaced: false, hasStatus: true };

const KINDS: Record<string, Record<string, Omit<Resource, 'plural'>>> = {
  v1: {
    ConfigMap: PLAIN,
    Endpoints: PLAIN,
    Event: PLAIN,
    LimitRange: PLAIN,
    Namespace: GLOBAL_STATUS,
    Node: GLOBAL_STATUS,
    PersistentVolume: GLOBAL_STATUS,
    PersistentVolumeClaim: STATUS,
    Pod: STATUS,
    ResourceQuota: STATUS,
    Secret: PLAIN,
    Service: STATUS,
    ServiceAccount: PLAIN,
  },
  'apps/v1': {
    ControllerRevision: PLAIN,
    DaemonSet: STATUS,
    Deployment: STATUS,
    ReplicaSet: STATUS,
    StatefulSet: STATUS,
  },
  'batch/v1': { CronJob: STATUS, Job: STATUS },
  'policy/v1': { PodDisruptionBudget: STATUS },
  'autoscaling/v2': { HorizontalPodAutoscaler: STATUS },
  'coordination.k8s.io/v1': { Lease: PLAIN },
  'discovery.k8s.io/v1': { EndpointSlice: PLAIN },
  'networking.k8s.io/v1': { Ingress: STATUS, NetworkPolicy: PLAIN },
  'storage.k8s.io/v1': { StorageClass: GLOBAL },
  'rbac.authorization.k8s.io/v1': {
    ClusterRole: GLOBAL,
    ClusterRoleBinding: GLOBAL,
    Role: PLAIN,
    RoleBinding: PLAIN,
  },
  'authorization.k8s.io/v1': { SelfSubjectAccessReview: GLOBAL, SelfSubjectRulesReview: GLOBAL },
  'apiextensions.k8s.io/v1': { CustomResourceDefinition: GLOBAL_STATUS },
  'apiregistration.k8s.io/v1': { APIService: GLOBAL_STATUS },
  [API_VERSION]: { Instance: STATUS, OperatorVersion: PLAIN, PlanRun: STATUS },
};

function pluralOf(kind: string): string {
  if (kind === 'Endpoints') return 'endpoints';
  return `${kind.toLowerCase().replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
}

/** Kinds that need no discovery, by `apiVersion/kind`. */
export const KNOWN_RESOURCES: ReadonlyMap<string, Resource> = new Map(
  Object.entries(KINDS).flatMap(([apiVersion, kinds]) =>
    Object.entries(kinds).map(([kind, traits]): [string, Resource] => [
      `${apiVersion}/${kind}`,
      { plural: pluralOf(kind), ...traits },
    ]),
  ),
);
