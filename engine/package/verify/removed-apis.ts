// This module finds objects with an API version that Kubernetes no longer serves.
import { appliedBy } from '../../tasks/definitions/queries.ts';
import type { Verification } from './context.ts';
import type { Rendering } from './renderings.ts';

/** The minor version of Kubernetes that no longer serves it, and what to use. `*` is any other kind. */
const REMOVED: Record<string, Record<string, [number, string?]>> = {
  'extensions/v1beta1': {
    Ingress: [22, 'networking.k8s.io/v1'],
    NetworkPolicy: [16, 'networking.k8s.io/v1'],
    PodSecurityPolicy: [16],
    '*': [16, 'apps/v1'],
  },
  'apps/v1beta1': { '*': [16, 'apps/v1'] },
  'apps/v1beta2': { '*': [16, 'apps/v1'] },
  'admissionregistration.k8s.io/v1beta1': {
    MutatingWebhookConfiguration: [22, 'admissionregistration.k8s.io/v1'],
    ValidatingWebhookConfiguration: [22, 'admissionregistration.k8s.io/v1'],
  },
  'apiextensions.k8s.io/v1beta1': { '*': [22, 'apiextensions.k8s.io/v1'] },
  'apiregistration.k8s.io/v1beta1': { '*': [22, 'apiregistration.k8s.io/v1'] },
  'certificates.k8s.io/v1beta1': { CertificateSigningRequest: [22, 'certificates.k8s.io/v1'] },
  'coordination.k8s.io/v1beta1': { Lease: [22, 'coordination.k8s.io/v1'] },
  'networking.k8s.io/v1beta1': {
    Ingress: [22, 'networking.k8s.io/v1'],
    IngressClass: [22, 'networking.k8s.io/v1'],
  },
  'rbac.authorization.k8s.io/v1beta1': { '*': [22, 'rbac.authorization.k8s.io/v1'] },
  'scheduling.k8s.io/v1beta1': { PriorityClass: [22, 'scheduling.k8s.io/v1'] },
  'storage.k8s.io/v1beta1': {
    CSIDriver: [22, 'storage.k8s.io/v1'],
    CSINode: [22, 'storage.k8s.io/v1'],
    StorageClass: [22, 'storage.k8s.io/v1'],
    VolumeAttachment: [22, 'storage.k8s.io/v1'],
    CSIStorageCapacity: [27, 'storage.k8s.io/v1'],
  },
  'batch/v1beta1': { '*': [25, 'batch/v1'] },
  'discovery.k8s.io/v1beta1': { '*': [25, 'discovery.k8s.io/v1'] },
  'events.k8s.io/v1beta1': { '*': [25, 'events.k8s.io/v1'] },
  'node.k8s.io/v1beta1': { '*': [25, 'node.k8s.io/v1'] },
  'policy/v1beta1': { PodSecurityPolicy: [25], '*': [25, 'policy/v1'] },
  'autoscaling/v2beta1': { '*': [25, 'autoscaling/v2'] },
  'autoscaling/v2beta2': { '*': [26, 'autoscaling/v2'] },
  'flowcontrol.apiserver.k8s.io/v1beta1': { '*': [26, 'flowcontrol.apiserver.k8s.io/v1'] },
  'flowcontrol.apiserver.k8s.io/v1beta2': { '*': [29, 'flowcontrol.apiserver.k8s.io/v1'] },
  'flowcontrol.apiserver.k8s.io/v1beta3': { '*': [32, 'flowcontrol.apiserver.k8s.io/v1'] },
};

// An API that was removed later may still be served by a cluster in use.
const LONG_GONE = 27;

export function checkRemovedApi(
  { findings, pkg, stepsByTask }: Verification,
  { object, place, natural, tasks }: Rendering,
): void {
  const { apiVersion, kind } = object;
  const kinds = Object.hasOwn(REMOVED, apiVersion) ? REMOVED[apiVersion] : undefined;
  const [minor, successor] = (kinds && (Object.hasOwn(kinds, kind) ? kinds[kind] : kinds['*'])) ?? [];
  // Deleting what an old version left behind is fine.
  const applies = tasks.filter(appliedBy);
  if (minor === undefined || applies.length === 0) return;
  const always = applies.some(
    (task) =>
      appliedBy(task)?.when === undefined &&
      stepsByTask.get(task)?.some(({ phase, step }) => (phase?.when ?? step.when) === undefined),
  );
  const certain = natural && always && minor <= LONG_GONE && !pkg.operator.kubernetesVersion?.includes('<');
  const problem = `${apiVersion} ${kind} was removed in Kubernetes 1.${minor}${successor ? `: use ${successor}` : ', with no successor'}`;
  findings.report(certain ? 'error' : 'warning', 'removed-api', { place: place(['apiVersion']), problem });
}
