// Checks whether a rolled-out Instance's objects are healthy, and whether they are as they were applied.
import type { Instance } from '../../api/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, nameOf } from '../../api/kube-object.ts';
import type { StatefulSet } from '../../health/built-in-kinds.ts';
import { isObserved } from '../../health/status/generation.ts';
import { judge, type JudgeOptions } from '../../health/judge.ts';
import { availabilityLag } from '../../health/kinds/stateful-set.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { assess } from '../../objects/observing/assess.ts';
import { isDrift } from '../../objects/fields/drift.ts';
import { hasLostFields } from '../../objects/fields/fingerprint.ts';
import { entriesOf, type Entry } from '../../objects/inventory.ts';
import { reasonAbout } from '../../objects/observing/observe.ts';
import { ifServed, PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { getInServedVersion } from '../../objects/removing/served-version.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { redactorOf } from '../../run/redact.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { type Subscriptions, OWNED, type Tenant } from './tenant-watches.ts';

/** What is wrong with one object. */
export interface Finding {
  entry: Entry;
  /** Why it keeps the Instance from being Ready. */
  unhealthy?: string;
  drift?: string;
  /** Why it could not be looked at. */
  error?: unknown;
}

/** What an inspection reads the objects with, and how it judges them. */
export interface InspectionDeps {
  tenant: Tenant;
  subscriptions: Subscriptions;
  options: JudgeOptions;
  /** Is called when the cause of an unhealthy object has changed, until the tenant's signals abort. */
  changed: () => void;
}

const WORKLOADS = new Set(['StatefulSet.apps', 'Deployment.apps', 'DaemonSet.apps', 'Instance.kplan.dev']);

/** Returns only the objects with a problem. What other plans made, such as a backup, does not count. */
export async function inspect(instance: Instance, deps: InspectionDeps): Promise<Finding[]> {
  const { status = {}, spec } = instance;
  const entries = entriesOf(status.inventory).filter(
    (entry) => entry.prunable || WORKLOADS.has(groupKind(entry)),
  );
  const findings = await mapBounded(entries, PARALLEL_REQUESTS, async (entry): Promise<Finding> => {
    const watchesDrift = spec.drift !== 'ignore' && entry.prunable === true;
    const fingerprint = watchesDrift ? status.fingerprints?.[keyOf(entry)] : undefined;
    try {
      const finding = await inspectOne(entry, fingerprint, instance, deps);
      return watchesDrift ? finding : { ...finding, drift: undefined };
    } catch (error) {
      return { entry, error };
    }
  });
  return findings.filter(({ unhealthy, drift, error }) => unhealthy ?? drift ?? error);
}

/** A cause may quote what a probe printed. The values are read only if there is something to mask. */
export async function withoutSecrets(
  findings: Partial<Finding>[],
  { metadata, status }: Instance,
  tenant: Cluster,
): Promise<Partial<Finding>[]> {
  const hasSecrets = [status?.target, status?.replaced].some((each) => each?.secrets);
  if (!hasSecrets || !findings.some(({ unhealthy, error }) => unhealthy ?? error)) return findings;
  const redact = redactorOf(await new FrozenValues(tenant, metadata).all());
  for (const { error } of findings) if (error instanceof Error) error.message = redact(error.message);
  return findings.map((finding) => ({
    ...finding,
    unhealthy: finding.unhealthy && redact(finding.unhealthy),
  }));
}

async function inspectOne(
  entry: Entry,
  fingerprint: string | undefined,
  instance: Instance,
  deps: InspectionDeps,
): Promise<Finding> {
  const { tenant, subscriptions, options } = deps;
  const seen = await ifServed(subscriptions.read(tenant, entry, { labelSelector: OWNED }));
  const needsStatus = seen && (await tenant.cluster.resource(seen.apiVersion, seen.kind)).hasStatus;
  if (
    seen &&
    seemsHealthy(seen, { ...options, needsStatus }) &&
    !(fingerprint && hasLostFields(seen, fingerprint))
  )
    return { entry };
  // The watched copy may be out of date, so a problem is confirmed with the server.
  const live = await getInServedVersion(tenant.cluster, entry);
  if (!live) return entry.prunable ? missing(entry, tenant.cluster) : { entry };
  const salt = (): Promise<string> => new FrozenValues(tenant.cluster, instance.metadata).salt();
  const drifted = fingerprint !== undefined && (await isDrift(live, fingerprint, tenant.cluster, salt));
  return {
    entry,
    drift: drifted ? `${nameOf(entry)} was changed` : undefined,
    unhealthy: await troubleOf(live, deps),
  };
}

async function missing(entry: Entry, cluster: Cluster): Promise<Finding> {
  const resource = await ifServed(cluster.resource(entry.apiVersion, entry.kind));
  const text = `${nameOf(entry)} was deleted`;
  return { entry, drift: text, unhealthy: resource?.hasStatus === false ? undefined : text };
}

/**
 * Judges a StatefulSet without its pods, which would cost a watch for each one. Its counts soon show their problems.
 */
function seemsHealthy(object: KubeObject, options: JudgeOptions): boolean {
  if (groupKind(object) !== 'StatefulSet.apps') return judge(object, {}, options).state === 'healthy';
  const set = object as StatefulSet;
  const ruled = options.rules?.healthRules.some(({ kind }) => kind === 'StatefulSet');
  const counted = isObserved(set) && !availabilityLag(set, set.spec.replicas ?? 1);
  return counted && !ruled && !set.metadata.deletionTimestamp;
}

/** Watches what it read for as long as the object is unhealthy. */
function troubleOf(
  object: KubeObject,
  { tenant, options, changed }: InspectionDeps,
): Promise<string | undefined> {
  return new Promise((resolve, reject) => {
    let answered = false;
    const following = tenant.cluster.until(async (view) => {
      if (answered) {
        changed();
        return true;
      }
      const verdict = await assess(object, view, options);
      answered = true;
      resolve(verdict.state === 'healthy' ? undefined : reasonAbout(object, verdict));
      return verdict.state === 'healthy' || undefined;
    });
    following.catch(reject);
  });
}
