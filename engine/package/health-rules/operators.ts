// Rules for widely used operators, from their API references and their CRDs.
import {
  allOf,
  type BuiltInRule,
  countsMatch,
  hasReason,
  isFalse,
  isTrue,
  onlyExist,
  or,
  phaseIn,
  READY,
} from './rule.ts';

function annotated(name: string): string {
  return `(has(object.metadata.annotations) && '${name}' in object.metadata.annotations)`;
}

const CERT_MANAGER: BuiltInRule[] = [
  {
    // While a new one is issued, Ready is about the old certificate.
    groups: ['cert-manager.io'],
    kinds: ['Certificate'],
    healthy: allOf(isTrue('Ready'), `!${isTrue('Issuing')}`),
    awaits: 'Ready=True',
  },
  {
    groups: ['cert-manager.io'],
    kinds: ['CertificateRequest'],
    ...READY,
    failed: `${isTrue(['Denied', 'InvalidRequest'])} || ${hasReason('Ready', ['Failed', 'Denied'])}`,
  },
  { groups: ['cert-manager.io'], kinds: ['Issuer', 'ClusterIssuer'], ...READY },
  {
    groups: ['acme.cert-manager.io'],
    healthy: "object.status.state == 'valid'",
    failed: "object.status.state in ['invalid', 'expired', 'errored']",
    awaits: 'the state valid',
  },
];

const STRIMZI: BuiltInRule[] = [
  {
    // A pool has no Ready condition. Its Kafka has.
    groups: ['kafka.strimzi.io'],
    kinds: ['KafkaNodePool'],
    healthy: allOf(
      'has(object.status.observedGeneration)',
      countsMatch('replicas'),
      `!${isTrue('NotReady')}`,
    ),
    awaits: 'its Kafka to take it up',
  },
  {
    groups: ['kafka.strimzi.io'],
    kinds: ['KafkaRebalance'],
    existsWhen: annotated('strimzi.io/rebalance-template'),
    healthy: `${isTrue('Ready')} || (${isTrue('ProposalReady')} && !${annotated('strimzi.io/rebalance-auto-approval')})`,
    awaits: 'a proposal, or the end of the rebalance',
  },
  {
    groups: ['kafka.strimzi.io'],
    healthy: allOf(isTrue('Ready'), `!${isTrue(['NotReady', 'ReconciliationPaused'])}`),
    awaits: 'Ready=True',
  },
  {
    groups: ['core.strimzi.io'],
    kinds: ['StrimziPodSet'],
    healthy:
      'object.status.readyPods == object.status.pods && object.status.currentPods == object.status.pods',
    awaits: 'all of its pods to be current and ready',
  },
];

const CNPG = ['postgresql.cnpg.io'];
const CLOUD_NATIVE_PG: BuiltInRule[] = [
  onlyExist(CNPG, ['ClusterImageCatalog', 'FailoverQuorum', 'ImageCatalog']),
  {
    groups: CNPG,
    kinds: ['Cluster'],
    healthy: `${isTrue('cnpg.io/hibernation')} ? ${annotated('cnpg.io/hibernation')} && object.metadata.annotations['cnpg.io/hibernation'] == 'on' : ${allOf(
      phaseIn('Cluster in healthy state'),
      `!has(object.spec.instances) || ${or('object.status.readyInstances', 0)} == object.spec.instances`,
      `!${isFalse('Ready')}`,
    )}`,
    failed: phaseIn('Cluster is unrecoverable and needs manual intervention'),
    awaits: 'the phase "Cluster in healthy state", with every instance ready',
    warnsWithout: 'ContinuousArchiving',
  },
  {
    groups: CNPG,
    kinds: ['Backup'],
    healthy: phaseIn('completed'),
    failed: phaseIn('failed'),
    awaits: 'the phase completed',
  },
  {
    groups: CNPG,
    kinds: ['ScheduledBackup'],
    existsWhen: 'object.spec.suspend',
    healthy: `has(object.status.lastCheckTime) && ${or('object.status.error', "''")} == ''`,
    awaits: 'its controller to check the schedule',
  },
  {
    // Older releases report no phase.
    groups: CNPG,
    kinds: ['Pooler'],
    healthy: allOf(
      `!has(object.status.phase) || ${phaseIn('active', 'paused')}`,
      `${or('object.status.instances', 0)} == ${or('object.spec.instances', 1)}`,
    ),
    awaits: 'all of its instances',
  },
  {
    groups: CNPG,
    kinds: ['Database', 'DatabaseRole', 'Publication', 'Subscription'],
    healthy: 'object.status.applied',
    awaits: 'applied to be true',
  },
];

const PROMETHEUS: BuiltInRule[] = [
  {
    groups: ['monitoring.coreos.com'],
    kinds: ['Alertmanager', 'Prometheus', 'PrometheusAgent', 'ThanosRuler'],
    healthy: allOf(
      isTrue('Available'),
      `!${isFalse('Reconciled')}`,
      `${or('object.status.updatedReplicas', 0)} >= ${or('object.status.replicas', 0)}`,
    ),
    awaits: 'Available=True, with every pod updated',
  },
  {
    // These get a status only under a feature gate, and only from a server that selects them.
    groups: ['monitoring.coreos.com'],
    kinds: ['AlertmanagerConfig', 'PodMonitor', 'Probe', 'PrometheusRule', 'ScrapeConfig', 'ServiceMonitor'],
    existsWhen: '!has(object.status) || !has(object.status.bindings)',
    healthy: `object.status.bindings.all(b, !${isFalse('Accepted', 'b')})`,
  },
];

const EXTERNAL_SECRETS: BuiltInRule[] = [
  onlyExist(['generators.external-secrets.io']),
  {
    // syncedResourceVersion begins with the generation that was synced.
    groups: ['external-secrets.io'],
    kinds: ['ExternalSecret'],
    healthy: allOf(
      isTrue('Ready'),
      `!has(object.metadata.generation) || !${or('object.status.syncedResourceVersion', "''")}.contains('-')
        || object.status.syncedResourceVersion.startsWith(string(object.metadata.generation) + '-')
        || ${or('object.spec.refreshPolicy', "''")} == 'CreatedOnce'
        || ${or('object.spec.refreshInterval', "''")} in ['0', '0s', '0m', '0h']`,
    ),
    awaits: 'Ready=True for its present spec',
  },
  {
    groups: ['external-secrets.io'],
    healthy: allOf(isTrue('Ready'), `size(${or('object.status.failedNamespaces', '[]')}) == 0`),
    awaits: 'Ready=True',
  },
];

const CROSSPLANE_GROUPS = ['*.crossplane.io', '*.upbound.io'];
const CROSSPLANE: BuiltInRule[] = [
  onlyExist(CROSSPLANE_GROUPS, [
    'ClusterProviderConfig',
    'Composition',
    'CompositionRevision',
    'ControllerConfig',
    'DeploymentRuntimeConfig',
    'EnvironmentConfig',
    'ImageConfig',
    'Lock',
    'ProviderConfig',
    'ProviderConfigUsage',
    'StoreConfig',
  ]),
  {
    groups: ['pkg.crossplane.io'],
    kinds: ['Configuration', 'Function', 'Provider'],
    healthy: allOf(isTrue('Installed'), isTrue('Healthy')),
    awaits: 'Installed=True and Healthy=True',
  },
  {
    groups: ['pkg.crossplane.io'],
    healthy: allOf(isTrue(['Healthy', 'RevisionHealthy']), `!${isFalse('RuntimeHealthy')}`),
    awaits: 'a healthy revision',
  },
  {
    groups: ['apiextensions.crossplane.io'],
    kinds: ['CompositeResourceDefinition', 'ManagedResourceDefinition'],
    existsWhen: "object.spec.state == 'Inactive'",
    healthy: allOf(isTrue('Established'), `!${isFalse('Offered')}`),
    awaits: 'Established=True',
  },
  {
    groups: ['apiextensions.crossplane.io'],
    kinds: ['ManagedResourceActivationPolicy'],
    healthy: isTrue('Healthy'),
    awaits: 'Healthy=True',
  },
  {
    groups: ['ops.crossplane.io'],
    healthy: allOf(isTrue(['Succeeded', 'Scheduling', 'Watching']), `!${isFalse('Synced')}`),
    awaits: 'Succeeded, Scheduling or Watching to be true',
  },
  {
    // A managed resource stays Ready when a change to it is refused. Synced tells.
    groups: CROSSPLANE_GROUPS,
    healthy: allOf(
      isTrue('Ready'),
      ...['Synced', 'LastAsyncOperation', 'AsyncOperation', 'UpToDate'].map((type) => `!${isFalse(type)}`),
    ),
    awaits: 'Ready=True and Synced=True',
  },
];

const FLUX_READY = {
  healthy: allOf(isTrue('Ready'), `!${isTrue('Reconciling')}`),
  failed: isTrue('Stalled'),
  awaits: 'Ready=True',
};
const FLUX: BuiltInRule[] = [
  {
    groups: ['source.toolkit.fluxcd.io'],
    kinds: ['HelmRepository'],
    existsWhen: "object.spec.type == 'oci'",
    ...FLUX_READY,
  },
  {
    groups: ['notification.toolkit.fluxcd.io'],
    kinds: ['Alert', 'Provider'],
    existsWhen: "!object.apiVersion.matches('/v1beta[12]$')",
    ...FLUX_READY,
  },
  { groups: ['*.toolkit.fluxcd.io'], ...FLUX_READY },
];

const ARGO_ROLLOUTS: BuiltInRule[] = [
  onlyExist(['argoproj.io'], ['AnalysisTemplate', 'ClusterAnalysisTemplate']),
  {
    groups: ['argoproj.io'],
    kinds: ['AnalysisRun', 'Experiment'],
    healthy: phaseIn('Successful'),
    failed: phaseIn('Failed', 'Error'),
    awaits: 'the phase Successful',
  },
  {
    // Releases before 1.0 report no phase. With workloadRef, the template is in a Deployment of its own generation.
    groups: ['argoproj.io'],
    kinds: ['Rollout'],
    healthy: allOf(
      `has(object.status.phase) ? ${phaseIn('Healthy')} : ${allOf(
        countsMatch('replicas', 'updatedReplicas', 'availableReplicas'),
        isTrue('Available'),
        `!${isFalse('Progressing')}`,
        `!${isTrue(['InvalidSpec', 'Paused'])}`,
      )}`,
      `!${annotated('rollout.argoproj.io/workload-generation')} || !has(object.status.workloadObservedGeneration)
        || object.metadata.annotations['rollout.argoproj.io/workload-generation'] == object.status.workloadObservedGeneration`,
    ),
    failed: hasReason('Progressing', ['RolloutAborted', 'ProgressDeadlineExceeded']),
    awaits: 'the phase Healthy',
  },
];

const KEDA: BuiltInRule[] = [
  onlyExist(['keda.sh'], ['ClusterTriggerAuthentication', 'TriggerAuthentication']),
  {
    // Active=False only means that there is no load.
    groups: ['keda.sh'],
    kinds: ['ScaledJob', 'ScaledObject'],
    healthy: allOf(isTrue('Ready'), `!${isTrue('Fallback')}`),
    awaits: 'Ready=True',
  },
  { groups: ['eventing.keda.sh'], healthy: isTrue(['Active', 'Ready']), awaits: 'Active=True' },
];

const ISTIO: BuiltInRule[] = [
  {
    // Istio writes a status only where its analysis is switched on.
    groups: ['extensions.istio.io', 'networking.istio.io', 'security.istio.io', 'telemetry.istio.io'],
    existsWhen: '!has(object.status) || !has(object.status.validationMessages)',
    healthy: "object.status.validationMessages.all(m, !has(m.level) || string(m.level) != 'ERROR')",
    awaits: 'the errors in its validationMessages to go',
  },
  {
    groups: ['install.istio.io'],
    kinds: ['IstioOperator'],
    healthy: "object.status.status == 'HEALTHY'",
    awaits: 'the status HEALTHY',
  },
];

export const OPERATOR_RULES: BuiltInRule[] = [
  ...CERT_MANAGER,
  ...STRIMZI,
  ...CLOUD_NATIVE_PG,
  ...PROMETHEUS,
  ...EXTERNAL_SECRETS,
  ...CROSSPLANE,
  ...FLUX,
  ...ARGO_ROLLOUTS,
  ...KEDA,
  ...ISTIO,
];
