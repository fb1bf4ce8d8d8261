// Builds the PodMonitor and the PrometheusRule of one controller, and checks that a Prometheus will use them.
import { type KubeObject, nameOf, refOf } from '../../api/kube-object.ts';
import { type LabelSelector, selects } from '../../health/pods/label-selector.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden, UnservedKindError } from '../../kube/errors.ts';
import { InputError } from '../../util/errors.ts';
import { type ControllerPlace, controllerIdentity } from '../manifests.ts';
import { alertRules } from './alerts.ts';

export const MONITORING_API = 'monitoring.coreos.com/v1';
export const MONITORING_KINDS = ['PodMonitor', 'PrometheusRule'];

/** Each controller has its own rules, so that one shard that is up cannot hide another that is down. */
export function monitoringManifests(
  place: ControllerPlace,
  labels: Record<string, string> = {},
): KubeObject[] {
  const { metadata: own, selector } = controllerIdentity(place);
  const metadata = { ...own, labels: { ...labels, ...own.labels } };
  const job = `${own.namespace}/${own.name}`;
  const endpoint = {
    port: 'http',
    path: '/metrics',
    // The rules look back three minutes, so they must not depend on Prometheus's own interval.
    interval: '30s',
    relabelings: [{ action: 'replace', targetLabel: 'job', replacement: job }],
  };
  const groups = [{ name: 'kplan', rules: alertRules(job, own.namespace) }];
  return [
    {
      apiVersion: MONITORING_API,
      kind: 'PodMonitor',
      metadata,
      spec: { selector, podMetricsEndpoints: [endpoint] },
    },
    { apiVersion: MONITORING_API, kind: 'PrometheusRule', metadata, spec: { groups } },
  ];
}

/** Returns undefined if the kind is not served, or if the user may not read it. */
function ifVisible<T>(read: Promise<T>): Promise<T | undefined> {
  return read.catch((error: unknown) => {
    if (error instanceof UnservedKindError || isForbidden(error)) return undefined;
    throw error;
  });
}

/** Returns the monitoring objects that this controller has now. */
export async function installedMonitoring(cluster: Cluster, place: ControllerPlace): Promise<KubeObject[]> {
  const found = await Promise.all(
    monitoringManifests(place).map((each) => ifVisible(cluster.get(refOf(each)))),
  );
  return found.filter((object) => object !== undefined);
}

export async function requireOperator(cluster: Cluster): Promise<void> {
  for (const kind of MONITORING_KINDS) {
    await cluster.resource(MONITORING_API, kind).catch((error: unknown) => {
      if (!(error instanceof UnservedKindError)) throw error;
      throw new InputError(
        `--monitoring needs the Prometheus Operator, but this cluster has no ${kind} CRD. Nothing was changed.\n` +
          'Install the operator first. Or print the rules for your own Prometheus: kplan init --monitoring --dry-run',
      );
    });
  }
}

interface Prometheus extends KubeObject {
  spec: Record<string, LabelSelector | undefined>;
}

/** Returns warnings. A Prometheus ignores an object that it does not select, and says nothing about that. */
export async function monitoringWarnings(
  cluster: Cluster,
  place: ControllerPlace,
  objects: KubeObject[],
): Promise<string[]> {
  const { name, namespace } = controllerIdentity(place).metadata;
  const [servers, home, deployment] = await Promise.all([
    ifVisible(cluster.list<Prometheus>({ apiVersion: MONITORING_API, kind: 'Prometheus' })),
    ifVisible(cluster.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace })),
    ifVisible(cluster.get({ apiVersion: 'apps/v1', kind: 'Deployment', namespace, name }).then(Boolean)),
  ]);
  const warnings =
    deployment === false
      ? [`there is no controller ${name} in namespace ${namespace}, so KplanNoLeader will fire; add --image`]
      : [];
  // With no Prometheus object, another agent may be reading these kinds.
  if (!servers?.length || !home) return warnings;
  for (const object of objects) {
    const field = object.kind === 'PodMonitor' ? 'podMonitor' : 'rule';
    const nearby = servers.filter(({ metadata, spec }) => {
      const namespaces = spec[`${field}NamespaceSelector`];
      return namespaces ? selects(namespaces, home.metadata.labels) : metadata.namespace === namespace;
    });
    const selectors = nearby.map(({ spec }) => spec[`${field}Selector`]);
    if (selectors.some((selector) => selects(selector, object.metadata.labels))) continue;
    const flags = Object.entries(selectors[0]?.matchLabels ?? {}).map(
      ([key, value]) => `--monitoring-label ${key}=${value}`,
    );
    const advice =
      flags.length > 0
        ? `add ${flags.join(' ')}`
        : `check ${field}Selector and ${field}NamespaceSelector in your Prometheus`;
    warnings.push(
      `no Prometheus selects ${nameOf(object)} in namespace ${namespace}, so it has no effect; ${advice}`,
    );
  }
  return warnings;
}
