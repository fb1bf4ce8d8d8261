// Gathers what someone would need to look into an Instance's trouble, with no secret in it. It writes nothing.
import type { Pod } from '../health/built-in-kinds.ts';
import { containersOf } from '../health/pod-trouble.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, UnservedKindError } from '../kube/errors.ts';
import { ownedSelector } from '../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../objects/remove.ts';
import { type Redact, redactorOf } from '../run/redact.ts';
import { toYaml } from '../template/yaml-write.ts';
import type { Json } from '../values/json.ts';
import type { Instance } from '../values/kplan-objects.ts';
import { groupKind, type KubeObject } from '../values/kube-object.ts';
import { mapBounded } from '../values/map-bounded.ts';
import { FrozenValues } from './frozen-values.ts';
import { historyOf } from './lookup.ts';
import { operatorVersionRef } from './operator-versions.ts';
import { contentOf, secretRef } from './own-secrets.ts';
import { ownedObjects } from './owned-objects.ts';
import { masked } from './preview-masks.ts';
import { sourceOf } from './value-from.ts';

export interface Diagnostics {
  /** Text by path. */
  files: Record<string, string>;
  /** What was left out, and why. */
  omissions: string[];
}

type Event = KubeObject & { involvedObject?: { uid?: string } };

const LOG_LINES = 500;
// Shorter values in a Secret are mostly ports and user names, and masking those would garble the rest.
const SHORTEST_OTHER_SECRET = 8;

function isOfJob({ metadata }: KubeObject): boolean {
  return metadata.ownerReferences?.some(({ kind }) => kind === 'Job') === true;
}

/** The values of the parameters, and of every Secret that the Instance owns or uses. */
async function secretsOf(cluster: Cluster, instance: Instance, owned: KubeObject[]): Promise<Json[]> {
  const { metadata, spec, status } = instance;
  const sources = [
    ...(status?.sources ?? []),
    ...Object.values(spec.parameters ?? {}).flatMap((value) => sourceOf(value) ?? []),
  ];
  const refs = sources
    .filter(({ kind }) => kind === 'Secret')
    .map(({ name }) => ({ ...secretRef(metadata, 'given'), name }));
  const used = await Promise.all(refs.map((ref) => cluster.get(ref)));
  const others = [...owned.filter((object) => groupKind(object) === 'Secret'), ...used]
    .flatMap((secret) => Object.values(contentOf(secret).data))
    .filter((value) => value.length >= SHORTEST_OTHER_SECRET);
  return [...(await new FrozenValues(cluster, metadata).all()), ...others];
}

/** A Job may have had secret arguments that are forgotten by now. The run has its last lines, redacted in time. */
function withoutJobMessages(pod: Pod): Pod {
  for (const { state, lastState } of isOfJob(pod) ? containersOf(pod) : []) {
    delete state?.terminated?.message;
    delete lastState?.terminated?.message;
  }
  return pod;
}

function logRequests(pods: Pod[]): { pod: string; container: string; previous: boolean }[] {
  return pods
    .filter((pod) => !isOfJob(pod))
    .flatMap((pod) =>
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
  const secrets = await secretsOf(cluster, instance, owned).catch(omit);
  const redact: Redact = redactorOf(secrets ?? []);
  const add = (path: string, objects: KubeObject[]): void => {
    if (objects.length > 0)
      files[`${name}/${path}`] = objects.map((each) => toYaml(masked(each, redact))).join('---\n');
  };
  add('instance.yaml', [withoutPlainSecrets(instance)]);
  add('runs.yaml', (await historyOf(cluster, instance).catch(omit)) ?? []);
  if (!secrets) {
    omissions.push(
      `${name}: objects, Events and logs were left out, since they cannot be redacted without its Secrets`,
    );
    return { files, omissions };
  }
  const version = await cluster.get(operatorVersionRef(namespace, instance.spec.operatorVersion)).catch(omit);
  add('operator-version.yaml', version ? [version] : []);
  add('objects.yaml', owned);
  const labelSelector = ownedSelector(instance.metadata);
  const pods =
    (await cluster.list<Pod>({ apiVersion: 'v1', kind: 'Pod', namespace, labelSelector }).catch(omit)) ?? [];
  add('pods.yaml', pods.map(withoutJobMessages));
  const uids = new Set(
    [instance, ...owned, ...pods]
      .flatMap(({ metadata }) => [metadata, ...(metadata.ownerReferences ?? [])])
      .map(({ uid }) => uid),
  );
  const events =
    (await cluster.list<Event>({ apiVersion: 'v1', kind: 'Event', namespace }).catch(omit)) ?? [];
  add(
    'events.yaml',
    events.filter(({ involvedObject }) => uids.has(involvedObject?.uid)),
  );
  await mapBounded(logRequests(pods), PARALLEL_REQUESTS, async ({ pod, container, previous }) => {
    const text = await cluster
      .logs(namespace, pod, { container, previous, tailLines: LOG_LINES })
      .catch(omit);
    if (text) files[`${name}/logs/${pod}/${container}${previous ? '.previous' : ''}.log`] = redact(text);
  });
  return { files, omissions: omissions.map(redact) };
}

/** A spec may have been refused for the very reason that it holds a secret in the clear. */
function withoutPlainSecrets(instance: Instance): Instance {
  const { spec, status, metadata } = instance;
  const accepted = status?.observedGeneration === metadata.generation && !status?.specError;
  if (accepted || !spec.parameters) return instance;
  const known = Object.keys(status?.target?.parameters ?? {}).filter(
    (key) => status?.target?.parameters[key] !== null,
  );
  const entries = Object.entries(spec.parameters).map(
    ([key, value]) => [key, known.includes(key) || sourceOf(value) ? value : '[redacted]'] as const,
  );
  return { ...instance, spec: { ...spec, parameters: Object.fromEntries(entries) } };
}
