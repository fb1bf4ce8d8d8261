// Finds the secret values that a pod was given, so that they can be masked in whatever it prints.
import type { KubeObject } from '../../api/kube-object.ts';
import { Label } from '../../api/labels.ts';
import { secretValuesIn } from '../../api/secret-entries.ts';
import type { KubeEvent, Pod } from '../../health/built-in-kinds.ts';
import { containersOf } from '../../health/pods/pod-trouble.ts';
import { ApiError, isForbidden } from '../../kube/errors.ts';
import type { View } from '../../kube/view.ts';
import { redactorOf } from '../../util/redact.ts';
import type { Selection } from '../config-hash.ts';

interface Container {
  name: string;
  env?: { valueFrom?: { secretKeyRef?: Selection } }[];
  envFrom?: { secretRef?: Selection }[];
}

interface Spec {
  containers?: Container[];
  initContainers?: Container[];
  volumes?: { secret?: Selection; projected?: { sources?: { secret?: Selection }[] } }[];
}

interface Use extends Selection {
  /** When the pod read the value. It is absent if the pod has not read it yet, or sees later changes too. */
  takenAt?: string;
}

/** The secret values that some pods were given. */
export interface PodSecrets {
  values: string[];
  /** Why the pod may hold values that are not among these. What it prints must then not be shown. */
  unknown?: string;
}

function hasRestarted(pod: Pod): boolean {
  return containersOf(pod).some(({ lastState }) => lastState?.terminated);
}

function usesOf(pod: Pod): Use[] {
  const { containers = [], initContainers = [], volumes = [] }: Spec = (pod.spec ?? {}) as Spec;
  const states = new Map(containersOf(pod).map(({ name, state }) => [name, state]));
  const ends = [...states.values()].map((state) => state?.terminated?.finishedAt);
  const endedAt = ends.every((end) => end !== undefined) ? ends.sort().at(-1) : undefined;
  // A pod that waits for a missing Secret has printed nothing yet.
  if (![...states.values()].some((state) => state?.running ?? state?.terminated) && !hasRestarted(pod))
    return [];
  const mounted = volumes
    .flatMap((volume) => [volume, ...(volume.projected?.sources ?? [])])
    .flatMap(({ secret }) => (secret ? [{ ...secret, takenAt: endedAt }] : []));
  const inEnvironment = [...initContainers, ...containers].flatMap(({ name, env = [], envFrom = [] }) => {
    const state = states.get(name);
    const takenAt = (state?.running ?? state?.terminated)?.startedAt;
    return [
      ...env.map((each) => each.valueFrom?.secretKeyRef),
      ...envFrom.map((each) => each.secretRef),
    ].flatMap((selection) => (selection ? [{ ...selection, takenAt }] : []));
  });
  // The node's clock may be behind the server's, which dates the pod and the Secrets.
  const { creationTimestamp = '' } = pod.metadata;
  return [...mounted, ...inEnvironment].map((use) =>
    use.takenAt && use.takenAt < creationTimestamp ? { ...use, takenAt: creationTimestamp } : use,
  );
}

/** The server keeps no time of a Secret's last change, but it keeps one for each writer. */
function changedSince({ metadata }: KubeObject, time: string): boolean {
  const writers = (metadata.managedFields ?? []) as { time?: string; fieldsV1?: object }[];
  const times = writers.filter(({ fieldsV1 = {} }) => 'f:data' in fieldsV1 || 'f:stringData' in fieldsV1);
  return [metadata.creationTimestamp, ...times.map((each) => each.time)].some(
    (each = '') => Date.parse(each) > Date.parse(time),
  );
}

function doubtAbout(secret: KubeObject | undefined | 'forbidden', use: Use): string | undefined {
  if (secret === 'forbidden') return 'may not be read';
  if (!secret) return use.optional ? undefined : 'does not exist';
  // An Instance's own Secrets are made from parameters, whose earlier values are masked anyway.
  if (secret.metadata.labels?.[Label.instance] || !use.takenAt) return undefined;
  return changedSince(secret, use.takenAt) ? 'has changed since the pod read it' : undefined;
}

/** All pods must be in the same namespace. */
export async function secretsOfPods(pods: Pod[], view: View): Promise<PodSecrets> {
  const namespace = pods[0]?.metadata.namespace;
  const nameOf = (use: Use): string => use.name ?? use.secretName ?? '';
  const uses = pods.flatMap(usesOf).filter(nameOf);
  const read = async (name: string): Promise<[string, KubeObject | undefined | 'forbidden']> => [
    name,
    await view
      .get({ apiVersion: 'v1', kind: 'Secret', namespace, name })
      .catch((error: unknown) => (isForbidden(error) ? ('forbidden' as const) : Promise.reject(error))),
  ];
  const secrets = new Map(await Promise.all([...new Set(uses.map(nameOf))].map(read)));
  const found: PodSecrets = { values: [] };
  for (const use of uses) {
    const secret = secrets.get(nameOf(use));
    const doubt = doubtAbout(secret, use);
    if (doubt) found.unknown ??= `it uses Secret ${nameOf(use)}, which ${doubt}`;
    const keys = use.key ? [use.key] : use.items?.map(({ key }) => key);
    if (typeof secret === 'object') found.values.push(...secretValuesIn(secret, keys));
  }
  return found;
}

/** The kubelet quotes in these what a probe, a hook or the runtime printed. */
const QUOTING = new Set(['Unhealthy', 'ProbeWarning', 'FailedPostStartHook', 'FailedPreStopHook']);
const START_ERRORS = new Set(['StartError', 'ContainerCannotRun']);

function startErrorsOf(pod: Pod): { message?: string }[] {
  return containersOf(pod)
    .flatMap(({ state, lastState }) => [state?.terminated, lastState?.terminated])
    .flatMap((end) => (end && START_ERRORS.has(end.reason ?? '') ? [end] : []));
}

/** Masks what the pods' Events and statuses quote from their containers. Secrets are read only if there is a quote. */
export async function withoutPodSecrets<T extends { pods: Pod[]; events?: KubeEvent[] }>(
  evidence: T,
  view: View,
): Promise<T> {
  const quotes = (evidence.events ?? []).filter(({ reason = '' }) => QUOTING.has(reason));
  const masked = new Map<object, object>();
  const mask = async (pod: Pod): Promise<void> => {
    const events = quotes.filter(({ involvedObject }) => involvedObject.uid === pod.metadata.uid);
    if (events.length + startErrorsOf(pod).length === 0) return;
    const { values, unknown } = await secretsOfPods([pod], view).catch((error: unknown): PodSecrets => {
      if (!(error instanceof ApiError)) throw error;
      return { values: [], unknown: 'its Secrets could not be read' };
    });
    const redact = redactorOf(values);
    const clean = (message = ''): string => {
      const [lead = ''] = /^(?:\(combined from similar events\): )?\w+ probe \w+:? ?/.exec(message) ?? [];
      const quote = message.slice(lead.length);
      return lead + (unknown && quote.trim() ? `its output is not shown, because ${unknown}` : redact(quote));
    };
    for (const event of events) masked.set(event, { ...event, message: clean(event.message) });
    if (startErrorsOf(pod).length === 0) return;
    const copy = structuredClone(pod);
    for (const end of startErrorsOf(copy)) end.message = clean(end.message);
    masked.set(pod, copy);
  };
  await Promise.all(evidence.pods.map(mask));
  const swap = <Each extends object>(each: Each): Each => (masked.get(each) as Each | undefined) ?? each;
  return masked.size > 0
    ? { ...evidence, pods: evidence.pods.map(swap), events: evidence.events?.map(swap) }
    : evidence;
}
