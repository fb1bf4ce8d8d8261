// What `kplan init` installs, beside the CRDs.
import { groupOf, type KubeObject } from '../api/kube-object.ts';
import { Label } from '../api/labels.ts';
import { CONTROLLER_NAMESPACE, LEASE_READER } from '../executor/controller-presence.ts';
import { INSTANCE_DEFINITION } from '../removal/orphaning.ts';
import { DEFAULT_ACCOUNT, RBAC } from '../executor/service-account.ts';
import { granted, kplanRule, leaseRule, READ, role, type Rule, userRoles } from './roles.ts';

export interface Deployment {
  image: string;
  /** Where its pods run. */
  home: string;
  /** None: all namespaces. */
  namespaces: string[];
  shard?: string;
  /** The ServiceAccounts that it may act as, beside the default one. */
  accounts: string[];
  clusterDomain?: string;
}

export const DEFAULT_PORT = 8080;

/**
 * What every cluster gets. The CLI must read the controller's Leases to hand a run over. ServiceAccounts may,
 * and so may whoever can act as one, which includes everyone with `edit` in some namespace.
 */
export function foundations(): KubeObject[] {
  const namespace = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: CONTROLLER_NAMESPACE, labels: { [Label.managedBy]: 'kplan' } },
  };
  const accounts = { apiGroup: RBAC, kind: 'Group', name: 'system:serviceaccounts' };
  return [
    namespace,
    ...userRoles(),
    ...granted(role(LEASE_READER, [leaseRule(READ)], CONTROLLER_NAMESPACE), accounts),
  ];
}

/** No Secrets and no workloads: all that a package touches is read and written as the Instance's account. */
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
    // To tell a deletion that Kubernetes began because the CRD was deleted.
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

/** The Deployment comes last. */
export function controllerManifests(deployment: Deployment): KubeObject[] {
  const { home, namespaces, shard, accounts } = deployment;
  const name = shard ? `kplan-controller-${shard}` : 'kplan-controller';
  const selector = { matchLabels: { 'app.kubernetes.io/name': 'kplan', 'app.kubernetes.io/instance': name } };
  const metadata = { name, namespace: home, labels: { ...selector.matchLabels, [Label.managedBy]: 'kplan' } };
  const account = { kind: 'ServiceAccount', name, namespace: home };
  const [rules, leading] = [controllerRules(accounts), leaseRule(['create', 'patch', 'delete'])];
  const roles =
    namespaces.length > 0
      ? namespaces.map((namespace) => role(`${name}-namespaced`, [...rules, leading], namespace))
      : [role(name, rules), role(name, [leading], CONTROLLER_NAMESPACE)];
  const template = { metadata: { labels: metadata.labels }, spec: podSpec(name, selector, deployment) };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata },
    ...roles.flatMap((each) => granted(each, account)),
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
  { image, namespaces, shard, clusterDomain }: Deployment,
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
    ],
    ports: [{ name: 'http', containerPort: DEFAULT_PORT }],
    readinessProbe: { ...probe('/readyz'), periodSeconds: 2 },
    livenessProbe: { ...probe('/healthz'), periodSeconds: 10, failureThreshold: 6 },
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '1Gi' } },
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  return {
    serviceAccountName: name,
    // No UID: OpenShift assigns one, and elsewhere the image's holds.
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
  };
}
