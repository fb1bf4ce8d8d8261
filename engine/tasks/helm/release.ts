// This module finds the rendering of a release, and which hooks it calls for. Runs, diffs and checks all start here.
import type { InstanceName } from '../../api/instance-name.ts';
import type { KubeObject } from '../../api/kube-object.ts';
import type { HookEvent, Rendering } from '../../helm/rendering.ts';
import { secretTextsOf } from '../../helm/secret-texts.ts';
import type { Cluster } from '../../kube/cluster.ts';
import type { Owner } from '../../objects/owner.ts';
import type { ReleaseId, ReleaseSpec } from '../../package/chart-tasks/releases.ts';
import { renderingFor, type RenderingOptions } from '../../renderings/current.ts';
import { previewInstall } from '../../renderings/previews.ts';
import { readParts, readRenderings, type StoredParts } from '../../renderings/store.ts';
import { type Adoption, findAdoption } from '../../takeover/adoption.ts';
import { startsOnce } from '../../util/start-early.ts';
import { recordFor, type ReleaseRecord, type ReleaseRecords } from './record.ts';

/** This is a release as a task is about to apply it. */
export interface Release {
  id: ReleaseId;
  rendering: Rendering;
  record: ReleaseRecord;
  /** It is undefined if this revision is rolled out already, as in a repair of drift. Then no hook runs. */
  change: 'install' | 'upgrade' | 'rollback' | undefined;
  /** The texts that no message may show. */
  secretTexts: string[];
  /** The release of Helm's that has to be taken over first. */
  adoption?: Adoption;
}

/** These say for whom a release is worked out. */
export interface ReleaseOptions extends Pick<RenderingOptions, 'whileRendering'> {
  cluster: Cluster;
  owner: Owner;
  records: ReleaseRecords;
  isRollback: boolean;
  /** Store a new rendering. Without this, nothing is written. */
  store: boolean;
}

/** This is what kplan and Helm have stored of a release. */
interface Found {
  own?: ReleaseRecord;
  adoption?: Adoption;
  parts: StoredParts[];
}

async function findStored(spec: ReleaseSpec, { cluster, owner, records }: ReleaseOptions): Promise<Found> {
  const adoption = startsOnce(() => findAdoption(spec, cluster, owner));
  void adoption();
  const [own, parts] = await Promise.all([records.read(spec), readParts(cluster, owner)]);
  // Once the release is kplan's, one of Helm's with the same name does not matter.
  return { own, parts, adoption: !own || owner.adopts ? await adoption() : undefined };
}

/** A new Instance rarely has an earlier release, so Helm does not wait until the lookups have shown that. */
async function findWhileRendering(spec: ReleaseSpec, options: ReleaseOptions): Promise<Found> {
  const find = startsOnce(() => findStored(spec, options));
  const whileRendering = (): void => {
    void find();
    options.whileRendering?.();
  };
  const error = await previewInstall(spec, { ...options, whileRendering });
  const found = await find();
  if (error && !found.own && found.parts.length === 0) throw error as Error;
  return found;
}

export async function releaseOf(spec: ReleaseSpec, options: ReleaseOptions): Promise<Release> {
  const { cluster, owner, isRollback, store, whileRendering } = options;
  const id = { chartName: spec.chartName, releaseName: spec.releaseName };
  const isNew = owner.uid === '' && !owner.adopts;
  const { own, adoption, parts } = await (isNew ? findWhileRendering : findStored)(spec, options);
  const stored = own ?? (adoption && { ...adoption.progress, succeeded: {} });
  // Until an install has completed, its hooks are still owed, whatever has changed meanwhile.
  const isUpgrade = stored?.deployed !== undefined;
  const rendering = await renderingFor(spec, {
    cluster,
    owner,
    store,
    isUpgrade,
    isRollback,
    whileRendering,
    parts,
    deployed: stored?.deployed,
    adopted: adoption?.earlier,
  });
  const record = recordFor(rendering.revision, stored);
  const later = isRollback ? 'rollback' : 'upgrade';
  const change = record.deployed === rendering.revision ? undefined : isUpgrade ? later : 'install';
  return { id, rendering, record, change, adoption, secretTexts: secretTextsOf(spec, rendering) };
}

/** Returns the events whose hooks have yet to complete before and after the objects are applied. */
export function eventsOwed({ change, record }: Release): { pre?: HookEvent; post?: HookEvent } {
  const ifOwed = (event: HookEvent): HookEvent | undefined =>
    record.passed.includes(event) ? undefined : event;
  return change ? { pre: ifOwed(`pre-${change}`), post: ifOwed(`post-${change}`) } : {};
}

/** Returns the release's stored rendering of this revision, or with none given the newest. */
export async function storedRendering(
  id: ReleaseId,
  { cluster, owner }: { cluster: Cluster; owner: InstanceName },
  revision?: number,
): Promise<Rendering | undefined> {
  const all = await readRenderings(cluster, owner);
  return all.find(
    ({ chartName, releaseName, rendering }) =>
      chartName === id.chartName &&
      releaseName === id.releaseName &&
      (revision ?? rendering.revision) === rendering.revision,
  )?.rendering;
}

/** Returns the release as it is stored, with no hooks owed. It renders nothing. */
export async function storedRelease(
  id: ReleaseId,
  options: Pick<ReleaseOptions, 'cluster' | 'owner' | 'records'>,
  which: 'newest' | 'deployed' = 'newest',
): Promise<Release | undefined> {
  const stored = await options.records.read(id);
  const rendering = await storedRendering(id, options, which === 'deployed' ? stored?.deployed : undefined);
  if (!rendering) return undefined;
  const record = recordFor(rendering.revision, stored);
  return { id, rendering, record, change: undefined, secretTexts: secretTextsOf({ values: {} }, rendering) };
}

/** For an upgrade, returns a function that reads the objects of the revision that it replaces. */
export function deployedObjects(
  { id, change, record }: Release,
  options: Pick<ReleaseOptions, 'cluster' | 'owner'>,
): (() => Promise<KubeObject[]>) | undefined {
  if (change !== 'upgrade') return undefined;
  return async () =>
    (await storedRendering(id, options, record.deployed))?.objects.map(({ object }) => object) ?? [];
}
