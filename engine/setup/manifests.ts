// Builds the objects that `kplan init` installs beside the CRDs: the namespace, the roles and the controller.
import { groupOf, type KubeObject } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { CONTROLLER_NAMESPACE, LEASE_READER } from '../executor/controller-presence.ts';
import { INSTANCE_DEFINITION } from '../removal/orphaning.ts';
import { DEFAULT_ACCOUNT, RBAC } from '../executor/service-account.ts';
import { kplanRule, leaseRule, READ, role, type Rule, userRoles, withBinding } from './roles.ts';

/** A ControllerPlace tells one installed controller from the others. */
export interface ControllerPlace {
  /** The namespace in which its pods run. */
  home: string;
  shard?: string;
}

/** ControllerSettings says how a controller is installed. */
export interface ControllerSettings extends ControllerPlace {
  image: string;
  /** The namespaces that it watches. An empty list means all. */
  namespaces: string[];
  /** The ServiceAccounts that it may act as, beside the default one. */
  accounts: string[];
  clusterDomain?: string;
  maxInstanceSeries?: number;
}

export const DEFAULT_PORT = 8080;

/**
 * Returns the namespace and the roles that every cluster gets. The CLI must read the controller's Leases to hand a
 * run over. ServiceAccounts may read them, and everyone with `edit` in some namespace can act as a ServiceAccount.
 */
export function sharedManifests(): KubeObject[] {
  const namespace = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: CONTROLLER_NAMESPACE, labels: { [Label.managedBy]: 'kplan' } },
  };
  const accounts = { apiGroup: RBAC, kind: 'Group', name: 'system:serviceaccounts' };
  return [
    namespace,
    ...userRoles(),
    ...withBinding(role(LEASE_READER, [leaseRule(READ)], CONTROLLER_NAMESPACE), accounts),
  ];
}

/** The controller needs no rights to Secrets or workloads, because it acts as the Instance's account for those. */
function controllerRules(accounts: string[]): Rule[] {
  const core = (resources: string[], verbs: string[], resourceNames?: string[]): Rule => ({
    apiGroups: [''],
    resources,
    verbs,
    resourceNames,
  });
  return [
    kplanRule(['operatorversions'], READ),
    kplanRule(['instances'], [...READ, 'patch']),
    kplanRule(['planruns'], [...READ, 'create', 'patch', 'delete']),
    kplanRule(['instances/status', 'planruns/status'], ['update']),
    leaseRule(READ),
    // This shows whether an Instance is being deleted only because its CRD was.
    {
      apiGroups: [groupOf(INSTANCE_DEFINITION.apiVersion)],
      resources: ['customresourcedefinitions'],
      verbs: ['get'],
      resourceNames: [INSTANCE_DEFINITION.name],
    },
    core(['events'], ['create']),
    core(['namespaces', 'serviceaccounts'], ['get']),
    core(['serviceaccounts'], ['list', 'watch'], [DEFAULT_ACCOUNT]),
    core(['serviceaccounts'], ['impersonate'], [...new Set([DEFAULT_ACCOUNT, ...accounts])]),
  ];
}

/** Returns the metadata that a controller's objects share, and the selector of its pods. */
export function controllerIdentity({ home, shard }: ControllerPlace): {
  metadata: { name: string; namespace: string; labels: Record<string, string> };
  selector: { matchLabels: Record<string, string> };
} {
  const name = shard ? `kplan-controller-${shard}` : 'kplan-controller';
  const selector = { matchLabels: { 'app.kubernetes.io/name': 'kplan', 'app.kubernetes.io/instance': name } };
  const metadata = { name, namespace: home, labels: { ...selector.matchLabels, [Label.managedBy]: 'kplan' } };
  return { metadata, selector };
}

/** Returns one controller's objects in the order in which they are applied. The Deployment comes last. */
export function controllerManifests(settings: ControllerSettings): KubeObject[] {
  const { home, namespaces, accounts } = settings;
  const { metadata, selector } = controllerIdentity(settings);
  const { name } = metadata;
  const account = { kind: 'ServiceAccount', name, namespace: home };
  const [rules, leading] = [controllerRules(accounts), leaseRule(['create', 'patch', 'delete'])];
  const roles =
    namespaces.length > 0
      ? namespaces.map((namespace) => role(`${name}-namespaced`, [...rules, leading], namespace))
      : [role(name, rules), role(name, [leading], CONTROLLER_NAMESPACE)];
  // The cluster autoscaler would never remove a node for the sake of a pod's temporary folder.
  const annotations = { 'cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes': 'tmp' };
  const template = {
    metadata: { labels: metadata.labels, annotations },
    spec: podSpec(name, selector, settings),
  };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...roles.flatMap((each) => withBinding(each, account)),
    {
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata,
      spec: { selector, maxUnavailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' },
    },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicas: 2, selector, template } },
  ];
}

function podSpec(
  name: string,
  labelSelector: object,
  { image, namespaces, shard, clusterDomain, maxInstanceSeries }: ControllerSettings,
): object {
  const probe = (path: string): object => ({ httpGet: { path, port: 'http' }, timeoutSeconds: 5 });
  const container = {
    name: 'controller',
    image,
    args: [
      'controller',
      ...namespaces.map((namespace) => `--watch-namespace=${namespace}`),
      ...(shard ? [`--shard=${shard}`] : []),
      ...(clusterDomain ? [`--cluster-domain=${clusterDomain}`] : []),
      ...(maxInstanceSeries === undefined ? [] : [`--max-instance-series=${maxInstanceSeries}`]),
    ],
    ports: [{ name: 'http', containerPort: DEFAULT_PORT }],
    readinessProbe: { ...probe('/readyz'), periodSeconds: 2 },
    livenessProbe: { ...probe('/healthz'), periodSeconds: 10, failureThreshold: 6 },
    // Half of the limit is for the runs of Helm, which stop at limits of their own.
    resources: { requests: { cpu: '250m', memory: '128Mi' }, limits: { memory: '2Gi' } },
    volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }],
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  return {
    serviceAccountName: name,
    // No UID is set. OpenShift assigns one, and elsewhere the image's UID applies.
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey: 'kubernetes.io/hostname',
        whenUnsatisfiable: 'ScheduleAnyway',
        labelSelector,
      },
    ],
    enableServiceLinks: false,
    containers: [container],
    // Helm reads a chart from a file. No value is ever written here.
    volumes: [{ name: 'tmp', emptyDir: {} }],
  };
}
