// These are the health rules for Kubernetes' kinds that can be judged alone, for its add-ons, and for kplan's kinds.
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

const GATEWAY_API = ['gateway.networking.k8s.io', 'gateway.networking.x-k8s.io'];
const SNAPSHOTS = ['snapshot.storage.k8s.io', 'groupsnapshot.storage.k8s.io'];

/** Controllers may leave behind the entry for a parent that the spec no longer names. */
const CURRENT_PARENTS = `object.status.parents.filter(p, !has(object.metadata.generation)
  || p.conditions.all(c, !has(c.observedGeneration) || c.observedGeneration >= object.metadata.generation))`;

function acceptedByAll(list: string): string {
  const accepted = allOf(
    isTrue('Accepted', 'p'),
    `!${isFalse('ResolvedRefs', 'p')}`,
    `!${isFalse('Programmed', 'p')}`,
    `!${isTrue('PartiallyInvalid', 'p')}`,
  );
  return `size(${list}) > 0 && ${list}.all(p, ${accepted})`;
}

const EVERY_PARENT_ANSWERED = `${or('object.spec.parentRefs', '[]')}.all(r,
  !has(r.name) || ${CURRENT_PARENTS}.exists(p, p.parentRef.name == r.name))`;

export const KUBERNETES_RULES: BuiltInRule[] = [
  onlyExist(
    [''],
    [
      'ConfigMap',
      'Endpoints',
      'Event',
      'LimitRange',
      'PodTemplate',
      'ResourceQuota',
      'Secret',
      'ServiceAccount',
    ],
  ),
  onlyExist(['apps'], ['ControllerRevision']),
  // Its first run may be weeks away, and a run that failed must not hold up the update that fixes it.
  onlyExist(['batch'], ['CronJob']),
  onlyExist(['networking.k8s.io'], ['IngressClass', 'IPAddress', 'NetworkPolicy']),
  onlyExist(['certificates.k8s.io'], ['ClusterTrustBundle']),
  {
    groups: ['storage.k8s.io'],
    kinds: ['VolumeAttachment'],
    healthy: 'object.status.attached',
    awaits: 'its attachment',
  },
  onlyExist([
    'admissionregistration.k8s.io',
    'autoscaling.k8s.io',
    'coordination.k8s.io',
    'discovery.k8s.io',
    'events.k8s.io',
    'flowcontrol.apiserver.k8s.io',
    'node.k8s.io',
    'rbac.authorization.k8s.io',
    'resource.k8s.io',
    'scheduling.k8s.io',
    'storage.k8s.io',
  ]),
  {
    // A later step may be the one that approves it.
    groups: ['certificates.k8s.io'],
    kinds: ['CertificateSigningRequest'],
    healthy: 'true',
    failed: isTrue(['Denied', 'Failed']),
  },
  {
    groups: [''],
    kinds: ['PersistentVolume'],
    healthy: phaseIn('Available', 'Bound', 'Released'),
    failed: phaseIn('Failed'),
    awaits: 'the phase Available or Bound',
  },
  {
    groups: [''],
    kinds: ['ReplicationController'],
    healthy: allOf('has(object.status.observedGeneration)', countsMatch('replicas', 'availableReplicas')),
    awaits: 'all of its pods to be available',
  },
  {
    groups: ['networking.k8s.io'],
    kinds: ['Ingress'],
    healthy: 'size(object.status.loadBalancer.ingress) > 0',
    awaits: 'an address from its ingress controller',
  },
  {
    // Metrics come late for new pods, and never without a metrics server. The autoscaler enforces its bounds anyway.
    groups: ['autoscaling'],
    kinds: ['HorizontalPodAutoscaler'],
    // autoscaling/v1 keeps the conditions in an annotation.
    healthy: `object.apiVersion == 'autoscaling/v1' ? object.status.currentReplicas > 0 : ${allOf(
      isTrue('AbleToScale'),
      `!${hasReason('ScalingActive', ['InvalidSelector', 'AmbiguousSelector', 'InvalidMetricSourceType'])}`,
    )}`,
    awaits: 'AbleToScale=True',
    warnsWithout: 'ScalingActive',
  },

  onlyExist(SNAPSHOTS, ['VolumeSnapshotClass', 'VolumeGroupSnapshotClass']),
  {
    // The controller tries again after an error, so none is final.
    groups: SNAPSHOTS,
    healthy: 'object.status.readyToUse && !has(object.status.error)',
    awaits: 'readyToUse',
  },

  onlyExist(GATEWAY_API, ['ReferenceGrant']),
  {
    groups: GATEWAY_API,
    kinds: ['GatewayClass', 'XMesh'],
    healthy: isTrue('Accepted'),
    awaits: 'Accepted=True',
  },
  {
    groups: GATEWAY_API,
    kinds: ['Gateway', 'ListenerSet', 'XListenerSet'],
    healthy: allOf(
      isTrue('Programmed'),
      `!${isFalse('Accepted')}`,
      `!${isFalse('ResolvedRefs')}`,
      `${or('object.status.listeners', '[]')}.all(l, ${allOf(
        ...['Accepted', 'Programmed', 'ResolvedRefs'].map((type) => `!${isFalse(type, 'l')}`),
        `!${isTrue('Conflicted', 'l')}`,
      )})`,
    ),
    awaits: 'Programmed=True, on each listener too',
  },
  {
    groups: GATEWAY_API,
    kinds: ['GRPCRoute', 'HTTPRoute', 'TCPRoute', 'TLSRoute', 'UDPRoute'],
    healthy: allOf(acceptedByAll(CURRENT_PARENTS), EVERY_PARENT_ANSWERED),
    awaits: 'its Gateways to accept it',
  },
  {
    groups: GATEWAY_API,
    kinds: ['BackendTLSPolicy', 'XBackendTrafficPolicy'],
    healthy: acceptedByAll('object.status.ancestors'),
    awaits: 'its Gateways to accept it',
  },

  onlyExist(['kplan.dev'], ['OperatorVersion']),
  { groups: ['kplan.dev'], kinds: ['Instance'], ...READY, failed: isTrue('Stalled') },
];
