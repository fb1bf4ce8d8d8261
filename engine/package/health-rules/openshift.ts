// These are the health rules for OpenShift's kinds, and for those of the Operator Lifecycle Manager.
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
} from './rule.ts';

const OLM = ['operators.coreos.com'];

export const OPENSHIFT_RULES: BuiltInRule[] = [
  onlyExist([
    'authorization.openshift.io',
    'console.openshift.io',
    'oauth.openshift.io',
    'quota.openshift.io',
    'security.openshift.io',
    'user.openshift.io',
  ]),
  onlyExist(['build.openshift.io'], ['BuildConfig']),
  onlyExist(['image.openshift.io'], ['Image', 'ImageStreamTag', 'ImageTag']),
  onlyExist(['machineconfiguration.openshift.io'], ['MachineConfig']),
  onlyExist(['template.openshift.io'], ['Template']),
  {
    groups: ['route.openshift.io'],
    kinds: ['Route'],
    healthy: `size(object.status.ingress) > 0 && object.status.ingress.all(i, ${isTrue('Admitted', 'i')})`,
    awaits: 'a router to admit it',
  },
  {
    groups: ['apps.openshift.io'],
    kinds: ['DeploymentConfig'],
    healthy: allOf(
      'has(object.status.observedGeneration)',
      countsMatch('replicas', 'updatedReplicas', 'availableReplicas'),
      `${or('object.spec.replicas', 1)} == 0 || ${hasReason('Progressing', ['NewReplicationControllerAvailable'])}`,
    ),
    awaits: 'its latest version to be rolled out',
  },
  {
    groups: ['build.openshift.io'],
    kinds: ['Build'],
    healthy: phaseIn('Complete'),
    failed: phaseIn('Failed', 'Error', 'Cancelled'),
    awaits: 'the phase Complete',
  },
  {
    // A stream that imports nothing is filled by builds, later.
    groups: ['image.openshift.io'],
    kinds: ['ImageStream'],
    existsWhen:
      "!has(object.spec) || !has(object.spec.tags) || !object.spec.tags.exists(t, has(t.from) && t.from.kind == 'DockerImage')",
    healthy: `object.spec.tags.all(t, !has(t.from) || t.from.kind != 'DockerImage' || object.status.tags.exists(s,
      s.tag == t.name && !${isFalse('ImportSuccess', 's')} && size(s.items) > 0))`,
    awaits: 'its tags to be imported',
  },
  {
    // Their many other conditions are mostly false by design.
    groups: ['config.openshift.io', 'operator.openshift.io'],
    kinds: ['ClusterOperator', 'IngressController'],
    healthy: allOf(
      isTrue('Available'),
      `!${isTrue(['Degraded', 'Progressing'])}`,
      `!${isFalse('DeploymentReplicasAllAvailable')}`,
    ),
    awaits: 'Available=True',
  },
  {
    groups: ['config.openshift.io'],
    kinds: ['ClusterVersion'],
    healthy: allOf(isTrue('Available'), `!${isTrue(['Failing', 'Progressing'])}`),
    awaits: 'Available=True',
  },
  // The rest are the cluster's settings.
  onlyExist(['config.openshift.io']),

  onlyExist(OLM, ['OperatorGroup']),
  {
    groups: OLM,
    kinds: ['CatalogSource'],
    healthy: "object.status.connectionState.lastObservedState == 'READY'",
    awaits: 'a connection to its catalog',
  },
  {
    groups: OLM,
    kinds: ['ClusterServiceVersion'],
    healthy: phaseIn('Succeeded'),
    awaits: 'the phase Succeeded',
  },
  {
    // With manual approval, an upgrade that is on offer is no fault.
    groups: OLM,
    kinds: ['Subscription'],
    healthy: allOf(
      'has(object.status.installedCSV)',
      `object.status.state == 'AtLatestKnown'
        || (object.status.state == 'UpgradePending' && ${hasReason('InstallPlanPending', ['RequiresApproval'])})`,
      `!${isTrue(['BundleUnpackFailed', 'CatalogSourcesUnhealthy', 'InstallPlanFailed', 'InstallPlanMissing', 'ResolutionFailed'])}`,
    ),
    awaits: 'its operator to be installed',
  },
];
