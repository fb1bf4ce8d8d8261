// This module previews what a change would delete, by the same rules as the run. It writes nothing.
import { keyOf, type KubeObject, type ObjectRef, refOf } from '../../api/kube-object.ts';
import type { ResolvedSpec } from '../../reconcile/spec/resolve-spec.ts';
import { readPackage } from '../../records/operator-versions.ts';
import { movesToChild } from '../../objects/applying/moves.ts';
import { jobsOfDroppedReleases } from '../../objects/chart-jobs.ts';
import {
  type RemovalDecision,
  decideRemovals,
  fullNameOf,
  whyItStays,
} from '../../objects/dependencies/removal-decision.ts';
import { entriesOf, type Entry, entryFor } from '../../objects/inventory.ts';
import { owns } from '../../objects/owner.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { getInServedVersion } from '../../objects/removing/served-version.ts';
import { hasFieldsToWithdraw } from '../../objects/removing/withdraw.ts';
import type { Change } from '../../operations/changes/change.ts';
import type { Wanted } from '../../package/prediction/wanted.ts';
import { DEFAULT_CLUSTER_DOMAIN, platformFor } from '../../parameters/platform.ts';
import { deletedWith } from '../../reconcile/pruning/dropped-child.ts';
import { controlledLine, doubtedLines, leftBehindLines } from '../../reconcile/pruning/reasons.ts';
import { unwantedEntries } from '../../reconcile/pruning/unwanted.ts';
import { ifStillThere, wantedByRollout } from '../../reconcile/pruning/wanted-by.ts';
import { messageOf } from '../../util/errors.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { Action, Intent, Intents } from './intents.ts';
import { stripServerFields } from './masks.ts';
import type { ObjectChange, Previewer } from './objects.ts';

/** This says what a change would delete, and what it would leave. */
export interface Removals {
  objects: ObjectChange[];
  /** The deletions that may not happen, or whose object is made again. */
  actions: Action[];
  staying: string[];
}

/** This is a change whose parameter values are all known. */
export type ResolvedChange = Change & { resolved: ResolvedSpec };

export function removalOf(action: ObjectChange['action'], live: KubeObject): ObjectChange {
  return { ...refOf(live), action, before: stripServerFields(live) };
}

function distinct<T extends ObjectRef>(refs: T[]): T[] {
  return [...new Map(refs.map((ref) => [keyOf(ref), ref])).values()];
}

async function byDeleteTasks(
  intents: Intent[],
  applied: ReadonlyMap<string, KubeObject>,
  { cluster, owner }: Previewer,
): Promise<Omit<Removals, 'staying'>> {
  const deletes = intents
    .filter(({ verb }) => verb === 'delete')
    .toSorted((a, b) => Number(a.certain) - Number(b.certain))
    .map(({ object, task, certain }) => ({ ...refOf(object), task, certain }));
  const found: Omit<Removals, 'staying'> = { objects: [], actions: [] };
  const targets = distinct(deletes);
  const lives = await mapBounded(targets, PARALLEL_REQUESTS, (ref) => getInServedVersion(cluster, ref));
  for (const [index, { task, certain, ...ref }] of targets.entries()) {
    const live = lives[index];
    if (!live || !owns(owner, live)) continue;
    const again = certain && applied.has(keyOf(ref)) ? ', and make it again' : '';
    if (certain && !again) found.objects.push(removalOf('delete', live));
    else
      found.actions.push({
        task,
        certain,
        description: `delete ${fullNameOf(ref, owner.namespace)}${again}`,
      });
  }
  return found;
}

async function wantedBefore(
  { instance, resolved }: ResolvedChange,
  { cluster, frozen }: Previewer,
): Promise<Wanted | undefined> {
  const { metadata, status } = instance;
  const { previous } = status ?? {};
  const pkg =
    previous && (await ifStillThere(readPackage(cluster, metadata.namespace, previous.operatorVersion)));
  if (!pkg) return undefined;
  const clusterDomain = resolved.scope.platform.clusterDomain || DEFAULT_CLUSTER_DOMAIN;
  const platform = await platformFor(pkg, { cluster, clusterDomain }, metadata.namespace);
  return wantedByRollout(pkg, previous, { instance: metadata, frozen, platform });
}

function linesAbout(decision: RemovalDecision, { owner }: Previewer): string[] {
  const name = fullNameOf(decision.ref, owner.namespace);
  if (decision.is === 'unreadable')
    return [`${name} is no longer wanted, but cannot be read: ${messageOf(decision.error)}`];
  if (decision.is === 'controlled' && hasFieldsToWithdraw(decision.live, owner))
    return [`${name} belongs to another controller, so only what was applied to it is taken back`];
  if (decision.is === 'controlled' && owns(owner, decision.live)) return [controlledLine(name)];
  return [whyItStays(decision, owner.namespace) ?? []].flat();
}

/** `intents` have their namespaces, and `applies` are the final ones among them. */
export async function previewRemovals(
  change: ResolvedChange,
  intents: Intents,
  applies: Intent[],
  previewer: Previewer,
): Promise<Removals> {
  const { inventory } = change.instance.status ?? {};
  if (change.plans.length === 0) return { objects: [], actions: [], staying: [] };
  const upcoming = new Map(applies.map(({ object }) => [keyOf(refOf(object)), object]));
  const deleted = await byDeleteTasks(intents.objects, upcoming, previewer);
  const taken = new Set(deleted.objects.map(keyOf));
  const isLeft = (ref: ObjectRef): boolean => !taken.has(keyOf(ref));
  const entries = entriesOf(inventory).filter(isLeft);
  const { wanted } = previewer;
  const mayGo = (ref: ObjectRef): boolean => isLeft(ref) && !movesToChild(previewer.surroundings, ref);

  const switchedOff = distinct([
    ...intents.objects.filter(({ verb }) => verb === 'switchOff').map(({ object }) => refOf(object)),
    ...entries.filter(({ prunable, template }) => prunable && intents.dropped.has(template)),
  ]).filter((ref) => mayGo(ref) && !wanted.has(entryFor(inventory, ref) ?? ref));
  const first = await decideRemovals(switchedOff, { ...previewer, entries, upcoming });
  const off = first.flatMap((decision) =>
    decision.is === 'deleted' ? removalOf('delete', decision.live) : [],
  );
  for (const ref of off) taken.add(keyOf(ref));

  const unwanted = await unwantedEntries(
    { inventory },
    async () => wanted,
    () => wantedBefore(change, previewer),
  );
  const isOutdated = (entry: Entry): boolean => !upcoming.has(keyOf(entry));
  const surroundings = { ...previewer, entries: entries.filter(isLeft), upcoming, isOutdated };
  const due = unwanted.due.filter(mayGo);
  const decisions = await decideRemovals(due, surroundings);
  const pruned = decisions.flatMap((decision) =>
    decision.is === 'deleted' ? removalOf('prune', decision.live) : [],
  );
  const contents = await mapBounded(decisions, PARALLEL_REQUESTS, async (decision) =>
    decision.is === 'deleted' ? deletedWith(previewer.cluster, decision.live) : [],
  );
  // Their content is not shown, as it may hold secrets that only the child knows.
  for (const ref of contents.flat().map(refOf))
    if (mayGo(ref) && !wanted.names(ref)) pruned.push({ ...ref, action: 'prune' });
  const jobs = await jobsOfDroppedReleases(due, (each) => wanted.applies(each), { ...previewer, entries });
  pruned.push(...jobs.map((job) => removalOf('prune', job)));
  const left = await decideRemovals(unwanted.leftBehind.filter(isLeft), { ...previewer, entries: [] });
  const news = decisions.filter(({ is }, index) => is !== 'kept' || due[index]?.prunable);
  return {
    objects: [...deleted.objects, ...off, ...pruned],
    actions: deleted.actions,
    staying: [
      ...news.flatMap((decision) => linesAbout(decision, previewer)),
      ...leftBehindLines(left, previewer.owner.namespace),
      ...doubtedLines(unwanted, previewer.owner.namespace),
    ],
  };
}
