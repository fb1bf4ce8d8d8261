import { writeFileSync } from 'node:fs';
import type { Api } from '../api.ts';
import { componentUser, nodeAddress, serviceRange, type Settings } from '../settings.ts';
import { type Components, flags } from './components.ts';

function auditFlags() {
  const rules = [
    { level: 'RequestResponse', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
    { level: 'None', users: [componentUser, 'system:apiserver'] },
    { level: 'Metadata' },
  ];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitManagedFields: true, rules };
  writeFileSync('audit-policy.json', JSON.stringify({ ...policy, omitStages: ['RequestReceived'] }));
  // A size in megabytes that is never reached: readers expect a single file.
  return flags({
    'audit-policy-file': 'audit-policy.json',
    'audit-log-path': 'audit.log',
    'audit-log-maxsize': 1e6,
  });
}

/** A node counts as lost after 15 s and its pods are evicted 30 s later. Kubernetes' defaults are 50 s and 5 minutes. */
const losingNodes = {
  apiServer: { 'default-not-ready-toleration-seconds': 30, 'default-unreachable-toleration-seconds': 30 },
  controllerManager: { 'node-monitor-grace-period': '15s', 'node-monitor-period': '1s' },
};

/** A busy machine must not make the only node count as lost. */
const keepingTheNode = {
  apiServer: { 'disable-admission-plugins': 'TaintNodesByCondition' },
  controllerManager: { controllers: '*,-node-lifecycle-controller' },
};

export function whenApiServerIsReady(components: Components, api: Api) {
  return components.waitFor('the API server', () => api.get('/readyz'));
}

export async function startControlPlane(settings: Settings, components: Components, api: Api) {
  // Sockets in the cluster's private folder: etcd asks for no credentials, and needs no free port this way.
  const etcd = 'unix://etcd:1';
  components.start(
    'etcd',
    flags({
      'data-dir': 'etcd',
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': 'unix://etcd:2',
      'unsafe-no-fsync': true,
      'quota-backend-bytes': 8 * 2 ** 30,
      'log-level': 'warn',
    }),
  );
  const lifecycle = settings.nodes > 1 ? losingNodes : keepingTheNode;
  const reach =
    settings.node === 'real'
      ? flags({ 'advertise-address': nodeAddress })
      : flags({
          'advertise-address': '127.0.0.1',
          'bind-address': '127.0.0.1',
          'endpoint-reconciler-type': 'none',
        });
  components.start('kube-apiserver', [
    ...reach,
    ...flags({
      'etcd-servers': etcd,
      'secure-port': settings.port,
      'service-cluster-ip-range': serviceRange,
      'tls-cert-file': 'tls.crt',
      'tls-private-key-file': 'tls.key',
      'client-ca-file': 'tls.crt',
      'token-auth-file': 'tokens.csv',
      'service-account-key-file': 'tls.key',
      'service-account-signing-key-file': 'tls.key',
      'service-account-issuer': 'https://kubernetes.default.svc',
      'authorization-mode': 'RBAC',
      'kubelet-preferred-address-types': 'InternalIP',
      // As on OpenShift.
      'enable-admission-plugins': 'OwnerReferencesPermissionEnforcement',
      ...lifecycle.apiServer,
    }),
    ...(settings.audit ? auditFlags() : []),
    ...settings.apiServerFlags,
  ]);
  await whenApiServerIsReady(components, api);

  const client = flags({
    kubeconfig: 'components.kubeconfig',
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 1000,
    'kube-api-burst': 2000,
  });
  components.start('kube-controller-manager', [
    ...client,
    ...flags({
      ...lifecycle.controllerManager,
      'service-account-private-key-file': 'tls.key',
      'root-ca-file': 'tls.crt',
      'flex-volume-plugin-dir': 'flex',
    }),
  ]);
  // On a busy machine the scheduler can miss that a pod's claim was bound, and would then wait 5 minutes.
  const retry = flags({ 'pod-max-in-unschedulable-pods-duration': '5s' });
  if (settings.node !== 'none') components.start('kube-scheduler', [...client, ...retry]);
}
