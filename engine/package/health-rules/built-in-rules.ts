// This module lists the health rules that every package has without writing them. The first rule that matches is used.
import { groupOf, type ObjectRef } from '../../api/kube-object.ts';
import { KUBERNETES_RULES } from './kubernetes.ts';
import { OPENSHIFT_RULES } from './openshift.ts';
import { ARGO_ROLLOUTS_RULES } from './operators/argo-rollouts.ts';
import { CERT_MANAGER_RULES } from './operators/cert-manager.ts';
import { CLOUD_NATIVE_PG_RULES } from './operators/cloud-native-pg.ts';
import { CROSSPLANE_RULES } from './operators/crossplane.ts';
import { EXTERNAL_SECRETS_RULES } from './operators/external-secrets.ts';
import { FLUX_RULES } from './operators/flux.ts';
import { ISTIO_RULES } from './operators/istio.ts';
import { KEDA_RULES } from './operators/keda.ts';
import { PROMETHEUS_RULES } from './operators/prometheus.ts';
import { STRIMZI_RULES } from './operators/strimzi.ts';
import type { BuiltInRule } from './rule.ts';

export const BUILT_IN_RULES: readonly BuiltInRule[] = [
  ...KUBERNETES_RULES,
  ...CERT_MANAGER_RULES,
  ...STRIMZI_RULES,
  ...CLOUD_NATIVE_PG_RULES,
  ...PROMETHEUS_RULES,
  ...EXTERNAL_SECRETS_RULES,
  ...CROSSPLANE_RULES,
  ...FLUX_RULES,
  ...ARGO_ROLLOUTS_RULES,
  ...KEDA_RULES,
  ...ISTIO_RULES,
  ...OPENSHIFT_RULES,
];

export function builtInRuleFor({
  apiVersion,
  kind,
}: Pick<ObjectRef, 'apiVersion' | 'kind'>): BuiltInRule | undefined {
  const group = groupOf(apiVersion);
  const matches = (pattern: string): boolean =>
    pattern.startsWith('*') ? group.endsWith(pattern.slice(1)) : group === pattern;
  return BUILT_IN_RULES.find(({ groups, kinds }) => groups.some(matches) && (kinds?.includes(kind) ?? true));
}
