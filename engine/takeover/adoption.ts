// Works out what taking over a Helm release means for an Instance, and then does it.
import { labelValue } from '../api/derived-name.ts';
import { groupKind, type KubeObject, nameOf, refOf } from '../api/kube-object.ts';
import { Annotation, Label } from '../api/labels.ts';
import { podTemplateOf } from '../health/pods/pod-template.ts';
import { type ChartSpec, HOOK_EVENTS, type HookEvent, type Rendering } from '../helm/rendering.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import {
  asOurs,
  belongsToRelease,
  FIRST_APPLY,
  hasNoOwnerMark,
  HELM_ANNOTATIONS,
  labelClaims,
  MARKED,
} from '../objects/applying/from-helm.ts';
import { hashedUses, hasSameData } from '../objects/config-hash.ts';
import { type Inventory, isJob } from '../objects/inventory.ts';
import { type Owner, owns } from '../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { keysNotIn } from '../package/charts/values.ts';
import { InputError } from '../util/errors.ts';
import { sameJson } from '../util/json.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { findRelease, type HelmRelease, withDataEncoded } from './find-release.ts';
import { hideRecords, type Revision } from './helm-records.ts';
import { isSameSpec } from './same-spec.ts';

/** This is a release of Helm's, and how far Helm got with it. */
export interface Adoption {
  release: HelmRelease;
  /** What is running, and whether it is of the Instance's spec. */
  earlier?: { rendering: Rendering; isSame: boolean };
  /** The revision that counts as rolled out, and the events that are over for the one that is running. */
  progress: { revision: number; deployed?: number; passed: HookEvent[] };
}

/** `lacksUserValues` says that the task takes a user's values, and that the Instance gives none. */
type AdoptedSpec = ChartSpec & { lacksUserValues?: boolean };

function passedEvents({ hooks }: Revision): HookEvent[] {
  return HOOK_EVENTS.filter((event) => {
    const own = (hooks ?? []).filter(({ events }) => events?.includes(event));
    return own.length > 0 && own.every(({ last_run: run }) => run?.phase === 'Succeeded');
  });
}

function progressOf({ running, deployed, latest }: HelmRelease): Adoption['progress'] {
  const { version: revision } = latest;
  if (!running) return { revision: 0, passed: [] };
  if (running.revision === deployed) return { revision, deployed: revision, passed: [] };
  // Helm wrote the objects of this revision and did not finish, so the hooks after that are still owed.
  const before: HookEvent[] = deployed ? ['pre-upgrade'] : [];
  return {
    revision,
    deployed: deployed?.version,
    passed: [...new Set([...before, ...passedEvents(running.revision)])],
  };
}

/** Returns undefined if Helm has no such release. It writes nothing. */
export async function findAdoption(
  spec: AdoptedSpec,
  cluster: Cluster,
  owner: Owner,
): Promise<Adoption | undefined> {
  const { releaseName, namespace, chart } = spec;
  const release = await findRelease(cluster, { releaseName, namespace }, owner.adopts);
  if (!release) return undefined;
  const { running } = release;
  const progress = progressOf(release);
  if (!running) return { release, progress };
  const { name } = running.revision.chart.metadata;
  if (name !== chart.metadata.name)
    throw new InputError(
      `the Helm release ${releaseName} is of the chart ${name}, and cannot become a ${chart.metadata.name}`,
    );
  const lost = spec.lacksUserValues ? keysNotIn(running.revision.config ?? {}, spec.values) : '';
  if (lost) {
    throw new InputError(
      `the Helm release ${releaseName} has values that the Instance lacks (${lost}). Give them: helm get values ${releaseName} -o yaml prints them, and kplan install --adopt copies them`,
    );
  }
  return {
    release,
    progress,
    earlier: { rendering: running.rendering, isSame: await isSameSpec(spec, running, cluster) },
  };
}

/** Whether the new rendering gives the workload's pods no reason to restart. */
function staysAsItIs(workload: KubeObject, before: Rendering | undefined, after: Rendering): boolean {
  const pair = (kind: string, name: string): (KubeObject | undefined)[] =>
    [before, after].map(
      (each) =>
        each?.objects.find(({ object }) => object.kind === kind && object.metadata.name === name)?.object,
    );
  const [old, next] = pair(workload.kind, workload.metadata.name);
  if (!old || !next || !sameJson(podTemplateOf(old), podTemplateOf(next))) return false;
  return hashedUses(next).every(({ kind, name }) => {
    const [oldSource, nextSource] = pair(kind, name);
    return oldSource && nextSource
      ? hasSameData(withDataEncoded(oldSource), withDataEncoded(nextSource))
      : !nextSource;
  });
}

/** These say who takes the release over, and what it is about to apply. */
export interface Taker {
  cluster: Cluster;
  owner: Owner;
  inventory: Inventory;
  /** The name under which the inventory records the release's objects. */
  template: string;
  rendering: Rendering;
}

function isHelms(live: KubeObject, release: HelmRelease): boolean {
  return belongsToRelease(live, release) || hasNoOwnerMark(live);
}

export function objectsToTake({ release }: Adoption): KubeObject[] {
  return release.live.filter((each) => isHelms(each, release));
}

function isWorkload(object: KubeObject): boolean {
  return podTemplateOf(object) !== undefined && !isJob(object);
}

/** Returns what a diff of the objects does not show. */
export function describeAdoption(adoption: Adoption, rendering: Rendering): string[] {
  const { releaseName, running } = adoption.release;
  const changing = objectsToTake(adoption).filter(
    (each) => isWorkload(each) && !staysAsItIs(each, running?.rendering, rendering),
  );
  return [
    `take over the release ${releaseName} from Helm`,
    ...changing.map((each) => `replace the pods of ${nameOf(each)}`),
  ];
}

async function takeObject(found: KubeObject, release: HelmRelease, taker: Taker): Promise<void> {
  const { cluster, owner, template, rendering } = taker;
  const live = await cluster.get(refOf(found));
  if (!live || !isHelms(live, release)) return;
  const { uid, resourceVersion, labels, managedFields } = asOurs(live, owner).metadata;
  const mark = staysAsItIs(live, release.running?.rendering, rendering) ? FIRST_APPLY : MARKED;
  const metadata = {
    uid,
    resourceVersion,
    managedFields,
    labels: { ...labels, [Label.template]: isJob(live) ? labelValue(template) : undefined },
    // Without these, `helm install` and `helm upgrade --install` refuse the object as someone else's.
    annotations: {
      ...Object.fromEntries(HELM_ANNOTATIONS.map((name) => [name, null])),
      [Annotation.fromHelm]: isWorkload(live) ? mark : undefined,
    },
  };
  await cluster.patch(refOf(live), { metadata }, { fieldManager: owner.fieldManager });
}

/** Makes the release's objects the Instance's, and only then hides it from Helm. After a kill it is called again. */
export async function takeOverRelease({ release }: Adoption, taker: Taker): Promise<void> {
  const { cluster, owner, inventory, template } = taker;
  const objects = release.live.filter((each) => owns(owner, each) || isHelms(each, release));
  await inventory.add(
    objects.map((object) => ({ template, object })),
    { prunable: true },
  );
  await mapBounded(objects, PARALLEL_REQUESTS, async (object) => {
    await retrying(() => takeObject(object, release, taker), { signals: cluster.signals, when: isConflict });
    if (groupKind(object) === 'StatefulSet.apps') await labelClaims(cluster, object, owner);
  });
  await hideRecords(cluster, owner, release.records);
}
