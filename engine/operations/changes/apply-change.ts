// Writes a checked change to the cluster, and follows its rollout.
import { instanceRef } from '../../api/instance-name.ts';
import { hasNewSpec, type Instance, type InstanceSpec, type PlanRun } from '../../api/kplan-objects.ts';
import type { ObjectRef } from '../../api/kube-object.ts';
import { Annotation } from '../../api/labels.ts';
import { requesterAnnotation } from '../../api/explain/requester.ts';
import { rollbackMark } from '../../api/rollback-mark.ts';
import { hasChartsWithin } from '../../package/chart-tasks/releases.ts';
import { listRuns, runRef } from '../../records/runs.ts';
import { storeOperatorVersion, toOperatorVersion } from '../../records/operator-versions.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isConflict } from '../../kube/errors.ts';
import { ownerOf } from '../../objects/owner.ts';
import { adoptGiven, givenInUse, storeGiven } from '../../parameters/given-secrets.ts';
import { InputError } from '../../util/errors.ts';
import { sameJson } from '../../util/json.ts';
import { startsOnce } from '../../util/start-early.ts';
import { alreadyInstalled, type Change } from './change.ts';
import { dueAfter } from './due-stages.ts';
import type { Outcome } from '../outcome.ts';
import { rolloutGoal } from '../waiting/goals.ts';
import { Operation } from '../waiting/operation.ts';
import { askWhoAsks } from '../who-asks.ts';
import type { WriteOptions } from '../write-options.ts';

// The change itself, and the three stages of a CA's replacement.
const MOST_ROLLOUTS = 4;

/** Writes the new spec, and waits for the plans that it triggers. If it triggers none, drifted objects are put back. */
export async function applyChange(
  cluster: Cluster,
  change: Change,
  options: WriteOptions = {},
): Promise<Outcome> {
  const outcome = await rollOutWithRenewals(cluster, change, options);
  if (outcome.state !== 'complete' || outcome.runs.length > 0 || change.plans.length > 0) return outcome;
  return (await import('./repair.ts')).repairIfDrifted(cluster, change, outcome, options);
}

async function rollOutWithRenewals(cluster: Cluster, first: Change, options: WriteOptions): Promise<Outcome> {
  const runs: PlanRun[] = [];
  for (let change = first, count = 1; ; count += 1) {
    const outcome = await writeAndRollOut(cluster, change, options);
    runs.push(...outcome.runs);
    const mayContinue = outcome.state === 'complete' && count < MOST_ROLLOUTS;
    const next = mayContinue ? await dueAfter(cluster, change, options.clusterDomain) : undefined;
    if (!next) return { ...outcome, runs };
    change = next;
  }
}

async function writeAndRollOut(cluster: Cluster, change: Change, options: WriteOptions): Promise<Outcome> {
  // The question is sent now, so that its answer is there when the spec is written.
  askWhoAsks(cluster);
  const { instance, before, package: pkg, secrets } = change;
  const { namespace } = instance.metadata;
  const { operatorVersion } = instance.spec;
  const version = toOperatorVersion(pkg, namespace);
  const mayBeMissing = change.isPackageGiven && version.metadata.name === operatorVersion;
  const operation = new Operation(cluster, namespace, options);
  try {
    for (const note of change.notes) operation.note(note);
    operation.packages.set(operatorVersion, pkg);
    const [reservation, existed] = await Promise.all([
      operation.begin(instance),
      mayBeMissing && storeOperatorVersion(cluster, version),
    ]);
    options.beforeWrite?.();
    const written = await writeChange(cluster, change, reservation);
    // Until now nothing used it, so it may have been cleaned up meanwhile.
    if (existed) await storeOperatorVersion(cluster, version);
    // The rollout does not depend on this, so it does not wait for it.
    const adopt = startsOnce(() =>
      adoptGiven(cluster, ownerOf(written, pkg.operator), before ? {} : secrets),
    );
    void adopt();
    const { generation = 0 } = written.metadata;
    const isNew = generation !== before?.metadata.generation;
    const outdated = !isNew && callsForUnseenPlans(change);
    const failedEarlier = before?.status?.failedRun;
    const goal = rolloutGoal({ generation, isNew, failedEarlier });
    const outcome = await operation.waitFor(written, goal, { recheck: !isNew, outdated });
    await adopt();
    return failedEarlier
      ? await withEarlierFailure(outcome, cluster, runRef(namespace, failedEarlier))
      : outcome;
  } finally {
    await operation.close();
  }
}

/** Stores the secret values and the spec, and waits for nothing. `reservation` keeps a controller from the work. */
export async function writeChange(
  cluster: Cluster,
  { instance, before, package: pkg, secrets, isRollback }: Change,
  reservation?: Record<string, string>,
): Promise<Instance> {
  const whoAsks = askWhoAsks(cluster);
  const queuedArgs =
    before && Object.keys(secrets).length > 0 ? await listRuns(cluster, instance.metadata) : [];
  const inUse = [...givenInUse(before), ...queuedArgs.map(({ spec }) => spec.args)];
  const references = await storeGiven(cluster, ownerOf(instance, pkg.operator), secrets, inUse);
  const parameters = { ...instance.spec.parameters, ...references };
  const spec = {
    ...instance.spec,
    parameters: Object.keys(parameters).length > 0 ? parameters : undefined,
  };
  const generation = (before?.metadata.generation ?? 0) + 1;
  const annotations = {
    ...reservation,
    ...requesterAnnotation(await whoAsks(), generation),
    ...(isRollback && hasChartsWithin(pkg) && rollbackMark(instance, generation)),
  };
  return before
    ? await replaceSpec(cluster, before, spec, annotations)
    : await create(cluster, {
        ...instance,
        metadata: { ...instance.metadata, annotations },
        spec,
      });
}

/** If the outcome is only that of a run which had failed before, it says so. */
async function withEarlierFailure(outcome: Outcome, cluster: Cluster, failed: ObjectRef): Promise<Outcome> {
  if (outcome.failedRun !== failed.name) return outcome;
  const earlierRun = await cluster.get<PlanRun>(failed);
  const message = `nothing was run, because the spec has not changed since ${outcome.message}`;
  return { ...outcome, message, earlierRun };
}

/** A Secret or ConfigMap has changed, and the status still tells of the rollout before that. */
function callsForUnseenPlans({ instance, resolved }: Change): boolean {
  const { owed = [], failedRun } = instance.status ?? {};
  const isOver = !hasNewSpec(instance) && (owed.length === 0 || failedRun !== undefined);
  return isOver && (resolved?.plans ?? []).length > 0;
}

async function create(cluster: Cluster, instance: Instance): Promise<Instance> {
  try {
    return await cluster.create(instance);
  } catch (error) {
    const existing = isConflict(error)
      ? await cluster.get<Instance>(instanceRef(instance.metadata))
      : undefined;
    if (!existing) throw error;
    // Our own write whose reply was lost, or the same install started twice. Either way there is one rollout to follow.
    if (sameJson(existing.spec, instance.spec) && !existing.metadata.deletionTimestamp) return existing;
    throw alreadyInstalled(existing);
  }
}

async function replaceSpec(
  cluster: Cluster,
  before: Instance,
  spec: InstanceSpec,
  added: Record<string, string>,
): Promise<Instance> {
  const { name, uid, generation } = before.metadata;
  for (let live: Instance | undefined = before; live?.metadata.uid === uid && live;) {
    if (sameJson({ parameters: {}, ...live.spec }, { ...spec, parameters: spec.parameters ?? {} }))
      return live;
    if (live.metadata.generation !== generation) break;
    const { [Annotation.executor]: _lapsed, ...annotations } = live.metadata.annotations ?? {};
    try {
      return await cluster.replace({
        ...live,
        metadata: { ...live.metadata, annotations: { ...annotations, ...added } },
        spec,
      });
    } catch (error) {
      if (!isConflict(error)) throw error;
    }
    live = await cluster.get<Instance>(instanceRef(before.metadata));
  }
  throw new InputError(
    `someone else changed Instance ${name} just now, so this change was not made; look at it and try again`,
  );
}
