// This module updates a workload's config hash when a run applies its configuration after it, or without it.
import type { Source } from '../../api/kplan-objects.ts';
import { groupKind, keyOf, type KubeObject, nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { Annotation } from '../../api/labels.ts';
import { podTemplatePath } from '../../api/pod-template-path.ts';
import type { Pod } from '../../health/built-in-kinds.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { AppliedObjects } from '../../objects/still-live/applied-objects.ts';
import { isControlledByOther } from '../../objects/applying/controlled.ts';
import { unwrittenHashOf } from '../../objects/applying/from-helm.ts';
import { addConfigHash, configHashOf, hashedUses, isConfig, type Use } from '../../objects/config-hash.ts';
import { segmentsOf } from '../../objects/fields/field-paths.ts';
import { podsOf } from '../../objects/observing/gather-evidence.ts';
import { type Entry, isJob } from '../../objects/inventory.ts';
import {
  appliedPartOf,
  applierOf,
  childOf,
  fieldsOf,
  managersOf,
  startsWith,
} from '../../objects/fields/managed-fields.ts';
import { readByKind } from '../../objects/observing/observe.ts';
import { ownedSelector, type Owner, owns } from '../../objects/owner.ts';
import type { Package } from '../../package/package.ts';
import { appliedBy, appliedTemplates } from '../definitions/queries.ts';
import type { RunServices } from '../run-services.ts';

/** This is the part of a task's context that a refresh needs. The run's final check has it too. */
export interface RefreshContext {
  cluster: Cluster;
  owner: Owner;
  package: Package;
  run: Pick<RunServices, 'applied' | 'instance' | 'timeout'>;
}

/** A pod template names ConfigMaps and Secrets in these fields. */
const REFERENCES = ['volumes', 'env', 'envFrom'];
const HOLDERS = ['spec', 'containers', 'initContainers'];

export function runsPods(ref: ObjectRef): boolean {
  return (
    groupKind(ref) === 'Pod' || (podTemplatePath({ ...ref, metadata: ref }) !== undefined && !isJob(ref))
  );
}

/** Returns the Instance's workloads that the filter accepts. */
export async function ownWorkloads(
  { cluster, owner, run }: RefreshContext,
  accepts: (entry: Entry) => Promise<boolean>,
): Promise<KubeObject[]> {
  const accepted: { ref: ObjectRef }[] = [];
  for (const ref of run.instance.inventory.entries().filter(runsPods))
    if (await accepts(ref)) accepted.push({ ref });
  const found = await readByKind(accepted, cluster, ownedSelector(owner));
  return [...found.values()].filter((object) => object !== undefined);
}

export function appliesConfig(applied: AppliedObjects): boolean {
  return applied.all().some(({ ref }) => isConfig(ref));
}

export function sourceRef({ metadata }: KubeObject, { kind, name }: Use): ObjectRef {
  return { apiVersion: 'v1', kind, namespace: metadata.namespace, name };
}

function preservedIn(workload: KubeObject, { package: { operator }, run }: RefreshContext): string[] {
  const key = keyOf(refOf(workload));
  const entry = run.instance.inventory.entries().find((each) => keyOf(each) === key);
  return operator.tasks.flatMap((task) =>
    appliedTemplates(task).includes(entry?.template ?? '') ? (appliedBy(task)?.preserve ?? []) : [],
  );
}

/** Whether a preserved path covers the hash or its inputs. kplan must then leave the hash alone. */
function coversHash(path: string, workload: KubeObject): boolean {
  const template = podTemplatePath(workload) ?? [];
  const segments = segmentsOf(path);
  if (startsWith([...template, 'metadata', 'annotations', Annotation.configHash], segments)) return true;
  const names = segments.slice(template.length).filter((segment) => !/^\d+$/.test(segment));
  return (
    startsWith(segments, template) &&
    (names.some((name) => REFERENCES.includes(name)) || names.every((name) => HOLDERS.includes(name)))
  );
}

/** This caches the objects that were just read, by key. Sources that are read later are added to it. */
export type Known = Map<string, KubeObject | undefined>;

/**
 * Returns the workload with its current hash. Returns undefined if the run has applied neither the workload nor its
 * configuration, or if new pods could not start because a source is missing.
 */
async function withCurrentHash(
  live: KubeObject,
  { cluster, owner, run }: RefreshContext,
  known: Known,
): Promise<{ desired: KubeObject; outside: Omit<Source, 'users'>[]; sources: KubeObject[] } | undefined> {
  if (!owns(owner, live) || isControlledByOther(live) || live.metadata.deletionTimestamp) return undefined;
  // Fields that others have added to the template are not part of the hash.
  const applier = applierOf(live, owner.fieldManager);
  const desired = applier ? appliedPartOf(live, applier) : structuredClone(live);
  const uses = hashedUses(desired);
  if (![refOf(live), ...uses.map((use) => sourceRef(live, use))].some((ref) => run.applied.has(ref)))
    return undefined;
  const read = async (ref: ObjectRef): Promise<KubeObject | undefined> => {
    if (!known.has(keyOf(ref))) known.set(keyOf(ref), await cluster.get(ref));
    return known.get(keyOf(ref));
  };
  const outside = await addConfigHash(desired, { owner, read, secretSalt: () => run.instance.secretSalt() });
  const sources = uses.map((use) => known.get(keyOf(sourceRef(live, use))));
  if (uses.some(({ optional }, index) => !optional && !sources[index])) return undefined;
  return { desired, outside, sources: sources.filter((source) => source !== undefined) };
}

/** Nothing restarts a bare Pod. Returns a message if it has an old configuration, and otherwise undefined. */
export async function oldConfigIn(
  pod: KubeObject,
  context: RefreshContext,
  known: Known,
): Promise<string | undefined> {
  const current =
    groupKind(pod) === 'Pod' && configHashOf(pod) ? await withCurrentHash(pod, context, known) : undefined;
  if (!current || configHashOf(current.desired) === configHashOf(pod)) return undefined;
  // A container that waited for its configuration, or has restarted since, has read the current one.
  const starts = ((pod as Pod).status?.containerStatuses ?? []).flatMap(
    ({ state }) => (childOf(state?.running, 'startedAt') as string | undefined) ?? [],
  );
  const isNewer = (source: KubeObject, start: string): boolean =>
    managersOf(source).some(
      ({ time = '' }) => time > start || (time === start && time !== source.metadata.creationTimestamp),
    );
  const changed = current.sources.find((source) => starts.some((start) => isNewer(source, start)));
  return (
    changed &&
    `it began before ${nameOf(changed)} changed, and nothing restarts a bare Pod. Remove it first with a Delete task, or list ${changed.metadata.name} in ${Annotation.hashIgnore}`
  );
}

/** Restarts a workload's pods if its hash is out of date. Returns the workload if the run now has to wait for them. */
export async function refreshConfigHash(
  live: KubeObject,
  context: RefreshContext,
  known: Known = new Map(),
): Promise<KubeObject | undefined> {
  const { cluster, owner, run } = context;
  const inTemplate = configHashOf(podTemplateOf(live));
  const oldHash = inTemplate ?? unwrittenHashOf(live);
  const current = oldHash ? await withCurrentHash(live, context, known) : undefined;
  if (!current) return undefined;
  const { desired, outside } = current;
  const hash = configHashOf(podTemplateOf(desired));
  const isApplied = run.applied.has(refOf(live));
  // An earlier run may have set the hash and ended before the pods were replaced.
  const lags = async (): Promise<boolean> =>
    !isApplied &&
    inTemplate !== undefined &&
    (await podsOf(live, cluster)).some((pod) => configHashOf(pod) !== hash);
  if (hash === oldHash && !(await lags())) return undefined;
  const preserve = preservedIn(live, context);
  if (preserve.some((path) => coversHash(path, live))) return undefined;

  const part = applierOf(live, owner.fieldManager) ? desired : onlyHash(desired);
  const written = hash === oldHash ? live : await writeHash(live, part, context);
  if (isApplied) run.applied.rewritten(written, live);
  else run.applied.add(written, run.timeout, { preserve });
  await run.instance.noteSources(`${live.kind}/${live.metadata.name}`, outside);
  return written;
}

/** Keeps only the hash. It is used for a workload that was restored without its managed fields. */
function onlyHash(workload: KubeObject): KubeObject {
  const path = [...(podTemplatePath(workload) ?? []), 'metadata', 'annotations', Annotation.configHash];
  return appliedPartOf(workload, { fieldsV1: fieldsOf([path.map((name) => `f:${name}`)]) });
}

function writeHash(
  live: KubeObject,
  desired: KubeObject,
  { cluster, owner }: RefreshContext,
): Promise<KubeObject> {
  const { uid, resourceVersion } = live.metadata;
  return cluster.apply(
    { ...desired, metadata: { ...desired.metadata, uid, resourceVersion } },
    { fieldManager: owner.fieldManager, force: true },
  );
}

/** Updates the hash before a task replaces a workload's pods, so that the new pods get the current configuration. */
export async function refreshBeforeRoll(name: string, context: RefreshContext): Promise<void> {
  if (!appliesConfig(context.run.applied)) return;
  const { cluster, owner } = context;
  const set = await cluster.get({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    namespace: owner.namespace,
    name,
  });
  if (set) await refreshConfigHash(set, context);
}
