// Collects what is needed to investigate a problem with an Instance, with secrets redacted. It writes nothing.
import type { Instance, PlanRun } from '../api/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, type ObjectRef } from '../api/kube-object.ts';
import { secretValuesIn } from '../api/secret-entries.ts';
import type { KubeEvent, Pod } from '../health/built-in-kinds.ts';
import { containersOf } from '../health/pods/pod-trouble.ts';
import { ownedObjects } from '../removal/find/owned-objects.ts';
import { operatorVersionRef } from '../records/operator-versions.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, UnservedKindError } from '../kube/errors.ts';
import { ownedSelector } from '../objects/owner.ts';
import { secretsOfPods, withoutPodSecrets } from '../objects/secrets/pod-secrets.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { historyOf } from '../operations/lookup.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { instanceWithoutPlainSecrets, withoutPlainSecrets } from '../parameters/plain-secrets.ts';
import { toYaml } from '../template/yaml/write.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { type Redact, redactorOf } from '../util/redact.ts';
import { masked } from './preview/masks.ts';

/** The content of a diagnostics bundle. */
export interface Diagnostics {
  /** The text of each file, by its path. */
  files: Record<string, string>;
  /** What was left out, and why. */
  omissions: string[];
}

const LOG_LINES = 500;

function isOfJob({ metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ kind }) => kind === 'Job') === true;
}

/** Finds the Secrets that are named in the usual ways, in pod templates, custom resources and `valueFrom` alike. */
function secretNamesIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(secretNamesIn);
  if (!isJsonObject(value)) return [];
  const references = [value.secret, value.secretRef, value.secretKeyRef].filter(isJsonObject);
  const names = [value.secretName, ...references.map(({ name }) => name)].filter(
    (name): name is string => typeof name === 'string' && /^[a-z0-9][-a-z0-9.]*$/.test(name),
  );
  return [...names, ...Object.values(value).flatMap(secretNamesIn)];
}

/** Reads the values of the secret parameters, and of every Secret that the Instance owns or uses. */
async function secretsOf(
  cluster: Cluster,
  instance: Instance,
  owned: KubeObject[],
  runs: PlanRun[],
): Promise<Json[]> {
  const { metadata, status } = instance;
  const refTo = (name: string, namespace = metadata.namespace): ObjectRef => ({
    apiVersion: 'v1',
    kind: 'Secret',
    namespace,
    name,
  });
  const refs = [
    ...(status?.sources ?? []).filter(({ kind }) => kind === 'Secret').map(({ name }) => refTo(name)),
    ...[instance, ...runs, ...owned].flatMap((object) =>
      secretNamesIn(object).map((name) => refTo(name, object.metadata.namespace)),
    ),
  ];
  const distinct = [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()];
  const used = await mapBounded(distinct, PARALLEL_REQUESTS, (ref) => cluster.get(ref));
  const others = [...owned.filter((object) => groupKind(object) === 'Secret'), ...used].flatMap((secret) =>
    secret ? secretValuesIn(secret) : [],
  );
  return [...(await new FrozenValues(cluster, metadata).all()), ...others];
}

/** Removes termination messages. They may hold secrets that kplan no longer stores, such as a Job's arguments. */
function withoutMessages(pod: Pod): Pod {
  for (const { state, lastState } of containersOf(pod)) {
    delete state?.terminated?.message;
    delete lastState?.terminated?.message;
  }
  return pod;
}

function logRequests(pods: Pod[]): { pod: string; container: string; previous: boolean }[] {
  return pods.flatMap((pod) =>
    containersOf(pod).flatMap(({ name, state, restartCount }) =>
      [...(state?.waiting ? [] : [false]), ...(restartCount ? [true] : [])].map((previous) => ({
        pod: pod.metadata.name,
        container: name,
        previous,
      })),
    ),
  );
}

export async function gatherDiagnostics(cluster: Cluster, instance: Instance): Promise<Diagnostics> {
  const { name, namespace } = instance.metadata;
  const { files, omissions }: Diagnostics = { files: {}, omissions: [] };
  const omit = (error: unknown): undefined => {
    if (!(error instanceof ApiError || error instanceof UnservedKindError)) throw error;
    omissions.push(`${name}: ${error.message}`);
  };
  const owned = await ownedObjects(cluster, instance, omit);
  const runs = (await historyOf(cluster, instance).catch(omit)) ?? [];
  const labelSelector = ownedSelector(instance.metadata);
  const pods =
    (await cluster.list<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, labelSelector }).catch(omit)) ?? [];
  const secrets = await secretsOf(cluster, instance, [...owned, ...pods], runs).catch(omit);
  const redact: Redact = redactorOf(secrets ?? []);
  const add = (path: string, objects: KubeObject[]): void => {
    if (objects.length > 0)
      files[`${name}/${path}`] = objects.map((each) => toYaml(masked(each, redact))).join('---\n');
  };
  add('instance.yaml', [instanceWithoutPlainSecrets(instance, runs)]);
  add(
    'runs.yaml',
    runs.map((run) => ({ ...run, spec: withoutPlainSecrets(run.spec, runs) })),
  );
  if (!secrets) {
    omissions.push(
      `${name}: objects, Events and logs were left out, since they cannot be redacted without its Secrets`,
    );
    return { files, omissions };
  }
  const version = await cluster.get(operatorVersionRef(namespace, instance.spec.operatorVersion)).catch(omit);
  add('operator-version.yaml', version ? [version] : []);
  add('objects.yaml', owned);
  const uids = new Set(
    [instance, ...owned, ...pods]
      .flatMap(({ metadata }) => [metadata, ...(metadata.ownerReferences ?? [])])
      .map(({ uid }) => uid),
  );
  const events =
    (await cluster.list<KubeEvent>({ apiVersion: 'v1', kind: 'Event', namespace }).catch(omit)) ?? [];
  const shown = await withoutPodSecrets(
    { pods, events: events.filter(({ involvedObject }) => uids.has(involvedObject.uid)) },
    cluster,
  );
  const unknownSecrets = await mapBounded(pods, PARALLEL_REQUESTS, async (pod) => {
    const { unknown } = isOfJob(pod) ? {} : await secretsOfPods([pod], cluster);
    if (unknown)
      omissions.push(`${name}: the log of Pod ${pod.metadata.name} was left out, because ${unknown}`);
    return unknown;
  });
  add(
    'pods.yaml',
    shown.pods.map((pod, index) => (isOfJob(pod) || unknownSecrets[index] ? withoutMessages(pod) : pod)),
  );
  add('events.yaml', shown.events);
  const readable = pods.filter((pod, index) => !isOfJob(pod) && !unknownSecrets[index]);
  await mapBounded(logRequests(readable), PARALLEL_REQUESTS, async ({ pod, container, previous }) => {
    const text = await cluster
      .logs(namespace, pod, { container, previous, tailLines: LOG_LINES })
      .catch(omit);
    if (text) files[`${name}/logs/${pod}/${container}${previous ? '.previous' : ''}.log`] = redact(text);
  });
  return { files, omissions: omissions.map(redact) };
}
