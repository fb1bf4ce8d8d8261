// Finds the Helm release that an Instance is to take over, and which of its revisions is running. It only reads.
import { keyOf, type KubeObject, refOf } from '../api/kube-object.ts';
import { parseManifests } from '../helm/output.ts';
import type { Rendering } from '../helm/rendering.ts';
import type { Cluster } from '../kube/cluster.ts';
import { changedPaths } from '../objects/fields/field-paths.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { readInServedVersion } from '../objects/removing/served-version.ts';
import { placed } from '../objects/stamp.ts';
import { type ChartValues, mapLeaves } from '../package/charts/values.ts';
import { withDistinctNames } from '../renderings/names.ts';
import { InputError } from '../util/errors.ts';
import { isJsonObject, type Json } from '../util/json.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { withEditedSecrets } from './edited-secrets.ts';
import {
  decodeRecord,
  listRecords,
  numberOf,
  type ReleaseName,
  type Revision,
  statusOf,
} from './helm-records.ts';

/** A revision, with its objects. */
export interface ParsedRevision {
  revision: Revision;
  rendering: Rendering;
}

/** A release that Helm still knows. */
export interface HelmRelease extends ReleaseName {
  records: KubeObject[];
  /** The revision whose objects are in the cluster. It is undefined if the release was uninstalled. */
  running?: ParsedRevision;
  /** The last revision that Helm completed, if there is one. */
  deployed?: Revision;
  latest: Revision;
  /** The objects that exist, of any revision since `deployed`. */
  live: KubeObject[];
}

const WAS_DEPLOYED = ['deployed', 'superseded'];

async function parsed(revision: Revision, number: number, namespace: string): Promise<ParsedRevision> {
  const hooks = (revision.hooks ?? []).map(({ path, manifest }) => `\n---\n# Source: ${path}\n${manifest}`);
  const manifests = await parseManifests([revision.manifest ?? '', ...hooks].join(''));
  const notes = revision.info.notes?.trim() ?? '';
  // The next revision must follow all of Helm's, also one that never ran.
  const rendering = { ...manifests, revision: number, isUpgrade: revision.version > 1, notes };
  return { revision, rendering: withDistinctNames(rendering, namespace) };
}

/** Returns each object that exists, by the key of the manifest that names it. */
async function readLive(
  cluster: Cluster,
  namespace: string,
  all: ParsedRevision[],
): Promise<Map<string, KubeObject>> {
  const objects = all.flatMap(({ rendering }) => rendering.objects.map(({ object }) => object));
  const named = new Map(objects.map((object) => [keyOf(refOf(object)), object]));
  const found = await mapBounded([...named], PARALLEL_REQUESTS, async ([key, object]) => {
    const live = await readInServedVersion(cluster, object, async (served) =>
      cluster.get(refOf(await placed(served, cluster, namespace))),
    );
    return live ? [[key, live] as const] : [];
  });
  return new Map(found.flat());
}

/** Returns a Secret as the server stores it. */
export function withDataEncoded(object: KubeObject): KubeObject {
  const { stringData, ...rest } = object as KubeObject & { stringData?: Json };
  if (!isJsonObject(stringData)) return object;
  const encoded = Object.entries(stringData).map(([key, text]): [string, string] => [
    key,
    Buffer.from(typeof text === 'string' ? text : '').toString('base64'),
  ]);
  return { ...rest, data: { ...rest.data, ...Object.fromEntries(encoded) } };
}

function distance({ rendering }: ParsedRevision, live: Map<string, KubeObject>): number {
  return rendering.objects
    .map(({ object }) =>
      changedPaths(withDataEncoded(object) as unknown as Json, live.get(keyOf(refOf(object))), ''),
    )
    .reduce((sum, paths) => sum + paths.length, 0);
}

function refusal({ releaseName, namespace }: ReleaseName, last: KubeObject): InputError {
  return new InputError(
    `Helm has a release ${releaseName} in namespace ${namespace} (revision ${numberOf(last)}, ${statusOf(last)}). To take it over, run the same command with --adopt (spec.adopt), first with --dry-run to see the diff; or choose another name with --instance`,
  );
}

/** Without `adopts`, a release that exists is refused. */
export async function findRelease(
  cluster: Cluster,
  name: ReleaseName,
  adopts: boolean,
): Promise<HelmRelease | undefined> {
  const records = await listRecords(cluster, name, adopts);
  const last = records.at(-1);
  if (!last) return undefined;
  if (!adopts) throw refusal(name, last);
  const start = records.findLastIndex((each) => WAS_DEPLOYED.includes(statusOf(each)));
  const isGone = statusOf(last) === 'uninstalled';
  const revisions = (isGone ? [last] : records.slice(Math.max(start, 0))).map(decodeRecord);
  const candidates = await Promise.all(revisions.map((each) => parsed(each, numberOf(last), name.namespace)));
  const live = await readLive(cluster, name.namespace, candidates);
  const release = { ...name, records, latest: decodeRecord(last), live: [...live.values()] };
  if (isGone) return release;
  // An upgrade that is stuck or has failed stopped either before it wrote its objects or after. Only they can tell.
  const inOrderOfPreference = start >= 0 ? candidates : candidates.toReversed();
  const [running] = inOrderOfPreference.toSorted((a, b) => distance(a, live) - distance(b, live));
  if (running) {
    const others = candidates.filter((each) => each !== running).map(({ rendering }) => rendering);
    const values = running.revision.config ?? {};
    running.rendering = withEditedSecrets(running.rendering, { values, others, live });
  }
  return { ...release, running, deployed: start >= 0 ? revisions[0] : undefined };
}

/**
 * Returns the values that the user gave to a revision. Helm's record does not say which numbers came from `--set`.
 * That matters from a million on, where a float prints with an exponent, and there the manifest shows it.
 */
export function givenValuesOf({ config, manifest = '' }: Revision): ChartValues {
  return mapLeaves(config ?? {}, (leaf) => {
    if (typeof leaf !== 'number' || !Number.isSafeInteger(leaf) || Math.abs(leaf) < 1e6) return leaf;
    return manifest.includes(leaf.toExponential().replace(/\+(\d)$/, '+0$1')) ? leaf : BigInt(leaf);
  });
}
