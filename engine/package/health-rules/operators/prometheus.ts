// These are the health rules for the kinds of the Prometheus Operator. They follow its API reference and its CRDs.
import { allOf, type BuiltInRule, isFalse, isTrue, or } from '../rule.ts';

export const PROMETHEUS_RULES: BuiltInRule[] = [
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
