import { expect, test } from 'vitest';
import { judge } from '../../../../engine/health/judge.ts';
import { BUILT_IN_RULES } from '../../../../engine/package/health-rules/built-in-rules.ts';
import { compileCel } from '../../../../engine/template/cel/program.ts';
import { scopeWith } from '../../template/fixture.ts';
import { condition, object } from '../sample-objects.ts';

/** `Ready`, `!Ready` and `!Ready:Reason` give conditions. */
const having = (...texts: string[]) => ({
  conditions: texts.map((text) => {
    const [type, reason] = text.replace('!', '').split(':');
    return condition(type, text.startsWith('!') ? 'False' : 'True', reason && { reason });
  }),
});
const parent = (name: string, observedGeneration: number, ...texts: string[]) => ({
  parentRef: { name },
  conditions: having(...texts).conditions.map((each) => ({ ...each, observedGeneration })),
});
const counts = (count: number) => ({
  observedGeneration: 2,
  replicas: 2,
  updatedReplicas: 2,
  availableReplicas: count,
});
const stateOf = (type: string, status?: object, spec = {}) => judge(object(type, { spec, status })).state;
const inHealthyState = { phase: 'Cluster in healthy state' };

test('every rule is valid CEL that reads only the object', () => {
  const expressions = BUILT_IN_RULES.flatMap(({ healthy, failed, existsWhen }) => [
    healthy,
    failed,
    existsWhen,
  ]);
  const names = expressions.flatMap((text) => (text ? compileCel(text).reads.map(({ name }) => name) : []));
  expect([...new Set(names)]).toEqual(['object']);
});

// Each has a kind, a healthy status, one that nearly is, and the spec.
test.for([
  ['networking.k8s.io/v1/Ingress', { loadBalancer: { ingress: [{ ip: '10.0.0.1' }] } }, { loadBalancer: {} }],
  ['autoscaling/v2/HorizontalPodAutoscaler', having('AbleToScale'), having('!AbleToScale:FailedGetScale')],
  [
    'autoscaling/v2/HorizontalPodAutoscaler',
    having('AbleToScale', '!ScalingActive:FailedGetResourceMetric'),
    having('AbleToScale', '!ScalingActive:AmbiguousSelector'),
  ],
  ['autoscaling/v1/HorizontalPodAutoscaler', { currentReplicas: 1 }, { currentReplicas: 0 }],
  ['v1/ReplicationController', counts(2), counts(1), { replicas: 2 }],
  ['v1/PersistentVolume', { phase: 'Available' }, { phase: 'Pending' }],
  ['snapshot.storage.k8s.io/v1/VolumeSnapshot', { readyToUse: true }, { readyToUse: false }],
  ['gateway.networking.k8s.io/v1/GatewayClass', having('Accepted'), having('!Accepted')],
  [
    'gateway.networking.k8s.io/v1/Gateway',
    { ...having('Programmed'), listeners: [having('Accepted', '!Conflicted')] },
    { ...having('Programmed'), listeners: [having('!ResolvedRefs')] },
  ],
  [
    'gateway.networking.k8s.io/v1/HTTPRoute',
    { parents: [parent('gone', 1, '!Accepted'), parent('a', 2, 'Accepted'), parent('b', 2, 'Accepted')] },
    { parents: [parent('a', 2, 'Accepted'), parent('b', 1, 'Accepted')] },
    { parentRefs: [{ name: 'a' }, { name: 'b' }] },
  ],
  [
    'gateway.networking.k8s.io/v1/BackendTLSPolicy',
    { ancestors: [parent('a', 2, 'Accepted'), parent('b', 2, 'Accepted')] },
    { ancestors: [parent('a', 2, 'Accepted'), parent('b', 1, 'Accepted')] },
  ],
  [
    'gateway.networking.k8s.io/v1/BackendTLSPolicy',
    { ancestors: [having('Accepted')] },
    { ancestors: [having('Accepted', '!ResolvedRefs')] },
  ],
  ['cert-manager.io/v1/Certificate', having('Ready'), having('Ready', 'Issuing')],
  ['cert-manager.io/v1/ClusterIssuer', having('Ready'), having('!Ready')],
  ['acme.cert-manager.io/v1/Order', { state: 'valid' }, { state: 'ready' }],
  ['kafka.strimzi.io/v1/Kafka', having('Warning', 'Ready'), having('NotReady')],
  ['kafka.strimzi.io/v1/KafkaNodePool', counts(2), { ...counts(2), replicas: 1 }, { replicas: 2 }],
  ['kafka.strimzi.io/v1/KafkaRebalance', having('ProposalReady'), having('Rebalancing')],
  [
    'postgresql.cnpg.io/v1/Cluster',
    { ...inHealthyState, readyInstances: 3 },
    { ...inHealthyState, readyInstances: 2 },
    { instances: 3 },
  ],
  ['postgresql.cnpg.io/v1/Backup', { phase: 'completed' }, { phase: 'running' }],
  ['postgresql.cnpg.io/v1/ScheduledBackup', { lastCheckTime: 'now' }, { lastCheckTime: 'now', error: 'no' }],
  ['postgresql.cnpg.io/v1/Pooler', { instances: 1 }, { instances: 1, phase: 'inactive' }],
  ['postgresql.cnpg.io/v1/Database', { applied: true }, { applied: false }],
  [
    'monitoring.coreos.com/v1/Prometheus',
    having('Available', 'Reconciled'),
    having('Available', '!Reconciled'),
  ],
  [
    'external-secrets.io/v1/ExternalSecret',
    { ...having('Ready'), syncedResourceVersion: '2-ab' },
    { ...having('Ready'), syncedResourceVersion: '1-ab' },
  ],
  ['external-secrets.io/v1/SecretStore', having('Ready'), having('!Ready')],
  ['pkg.crossplane.io/v1/Provider', having('Installed', 'Healthy'), having('!Installed', 'Healthy')],
  ['apiextensions.crossplane.io/v2/CompositeResourceDefinition', having('Established'), having('Offered')],
  ['s3.aws.upbound.io/v1beta1/Bucket', having('Ready', 'Synced'), having('Ready', '!Synced')],
  ['rds.aws.crossplane.io/v1/DBInstance', having('Ready', 'Synced'), having('Synced')],
  ['helm.toolkit.fluxcd.io/v2/HelmRelease', having('Ready'), having('Ready', 'Reconciling')],
  ['argoproj.io/v1alpha1/Rollout', { phase: 'Healthy' }, { phase: 'Paused' }],
  ['argoproj.io/v1alpha1/AnalysisRun', { phase: 'Successful' }, { phase: 'Running' }],
  ['keda.sh/v1alpha1/ScaledObject', having('Ready', '!Active'), having('Ready', 'Fallback')],
  ['install.istio.io/v1alpha1/IstioOperator', { status: 'HEALTHY' }, { status: 'RECONCILING' }],
  ['route.openshift.io/v1/Route', { ingress: [having('Admitted')] }, { ingress: [having('!Admitted')] }],
  [
    'apps.openshift.io/v1/DeploymentConfig',
    { ...counts(2), ...having('Progressing:NewReplicationControllerAvailable') },
    { ...counts(2), ...having('Progressing:ReplicationControllerUpdated') },
    { replicas: 2 },
  ],
  ['build.openshift.io/v1/Build', { phase: 'Complete' }, { phase: 'Running' }],
  [
    'image.openshift.io/v1/ImageStream',
    { tags: [{ tag: 'v1', items: [{}] }] },
    { tags: [{ tag: 'v1', items: [{}], ...having('!ImportSuccess') }] },
    { tags: [{ name: 'v1', from: { kind: 'DockerImage' } }] },
  ],
  [
    'operators.coreos.com/v1alpha1/Subscription',
    { state: 'AtLatestKnown', installedCSV: 'a' },
    { state: 'UpgradePending', installedCSV: 'a' },
  ],
  ['kplan.dev/v1/Instance', having('Ready', 'Drifted'), having('!Ready', 'Reconciling')],
])('%s is healthy only with its proof', ([type, good, nearly, spec]) => {
  const states = [good, nearly, undefined].map((status) => stateOf(type, status, spec));
  expect(states).toEqual(['healthy', 'waiting', 'waiting']);
});

test.for([
  ['cert-manager.io/v1/CertificateRequest', having('Denied')],
  ['postgresql.cnpg.io/v1/Backup', { phase: 'failed' }],
  ['kustomize.toolkit.fluxcd.io/v1/Kustomization', having('Stalled')],
  ['argoproj.io/v1alpha1/Rollout', { phase: 'Degraded', ...having('!Progressing:RolloutAborted') }],
  ['build.openshift.io/v1/Build', { phase: 'Cancelled' }],
])('%s can fail at once', ([type, status]) => {
  expect(stateOf(type, status)).toBe('failed');
});

test.for([
  ['v1/Secret'],
  ['v1/ResourceQuota', { used: { pods: '0' } }],
  ['batch/v1/CronJob', {}],
  ['rbac.authorization.k8s.io/v1/Role'],
  ['admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy'],
  ['monitoring.coreos.com/v1/ServiceMonitor'],
  ['networking.istio.io/v1/VirtualService'],
  ['keda.sh/v1alpha1/TriggerAuthentication'],
  ['aws.upbound.io/v1beta1/ProviderConfig', { users: 2 }],
  ['notification.toolkit.fluxcd.io/v1beta3/Alert'],
  ['source.toolkit.fluxcd.io/v1/HelmRepository', { observedGeneration: -1 }, { type: 'oci' }],
])('%s only has to exist', ([type, status, spec]) => {
  expect(judge(object(type, { spec, status }))).toMatchObject({ state: 'healthy', existsOnly: true });
});

test('a kind that needs no status is still held to a bad one', () => {
  expect(stateOf('networking.istio.io/v1/Gateway', { validationMessages: [{ level: 'ERROR' }] })).toBe(
    'waiting',
  );
  expect(stateOf('monitoring.coreos.com/v1/Probe', { bindings: [having('!Accepted')] })).toBe('waiting');
});

test('an autoscaler without metrics is healthy, with a warning', () => {
  const status = having('AbleToScale', '!ScalingActive:FailedGetResourceMetric');
  expect(judge(object('autoscaling/v2/HorizontalPodAutoscaler', { status })).warning).toBe(
    'ScalingActive=False (FailedGetResourceMetric)',
  );
});

test('a status of a shape that a rule does not expect is a wait, not an error', () => {
  expect(stateOf('snapshot.storage.k8s.io/v1/VolumeSnapshot', { readyToUse: 'soon' })).toBe('waiting');
});

test("a package's rule comes before a built-in one", () => {
  const healthRules = [{ apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', healthy: 'true' }];
  const ingress = object('networking.k8s.io/v1/Ingress', { status: { observedGeneration: 1 } });
  expect(judge(ingress, {}, { rules: { healthRules, scope: scopeWith({}) } }).state).toBe('healthy');
});

test('between runs, a kind whose rule needs a run only has to show no trouble', () => {
  const rulesOfRuns = [
    { apiVersion: 'example.com/v1', kind: 'Widget', healthy: 'object.status.id == run.id' },
  ];
  const states = [{ id: 'a' }, having('!Ready')].map(
    (status) => judge(object('example.com/v1/Widget', { status }), {}, { rulesOfRuns }).state,
  );
  expect(states).toEqual(['healthy', 'waiting']);
});
