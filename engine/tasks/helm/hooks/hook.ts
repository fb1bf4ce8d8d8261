// This module creates one hook, in place of what an earlier run left under its name, and waits for its result.
import { groupKind, type KubeObject, nameOf, type ObjectRef, refOf } from '../../../api/kube-object.ts';
import { Annotation, Label } from '../../../api/labels.ts';
import { conditionOf } from '../../../health/status/conditions.ts';
import type { Hook, HookEvent } from '../../../helm/rendering.ts';
import { droppingToleratedFields } from '../../../objects/applying/tolerated-fields.ts';
import { isJob } from '../../../objects/inventory.ts';
import { otherOwnerOf, owns } from '../../../objects/owner.ts';
import { placed, stampYielded } from '../../../objects/stamp.ts';
import { isFoundation } from '../../../objects/write-order.ts';
import { CHART_HOOK } from '../../../package/chart-tasks/releases.ts';
import { awaitHealthy } from '../../apply/await-health.ts';
import { finishJob, isRecorded, markForExecution, recordOf } from '../../jobs/job.ts';
import { type TaskContext, TaskFailure } from '../../task.ts';
import type { Report } from '../../tools.ts';
import { awaitEarlier, deleteAndAwait, startChartJob } from '../jobs.ts';
import { isAmong, withAnnotations, withKeepMark } from '../objects.ts';
import type { Release } from '../release.ts';
import { finishPod, phaseOf } from './pod.ts';

/** This annotation says for which revision and event an object was made, so that an older one is never taken for it. */
const MADE_FOR = 'kplan.dev/hook-of';

interface HookRun {
  event: HookEvent;
  /** The value of MADE_FOR. */
  mark: string;
  /** The hook has the policy `before-hook-creation`. */
  replaces: boolean;
}

export function isOfRun({ metadata }: KubeObject, mark: string): boolean {
  return metadata.annotations?.[MADE_FOR] === mark;
}

export function runsToCompletion(object: KubeObject): boolean {
  return isJob(object) || groupKind(object) === 'Pod';
}

/** Returns the object to create, once it is in the inventory. There it is neither watched for drift nor pruned. */
export async function prepareHook(
  hook: Hook,
  { release, event, mark }: { release: Release } & Omit<HookRun, 'replaces'>,
  context: TaskContext,
): Promise<KubeObject> {
  const { cluster, owner, run } = context;
  // Helm leaves hooks at an uninstall, and charts rely on that for keys and passwords that belong to kept volumes.
  const holdsData = ['Secret', 'ConfigMap'].includes(groupKind(hook.object)) && event !== 'test';
  const marks = { [MADE_FOR]: mark, ...(holdsData && { [Annotation.keep]: 'true' }) };
  const object = await placed(withAnnotations(withKeepMark(hook.object), marks), cluster, owner.namespace);
  const yielded = { template: CHART_HOOK, object: stampYielded({ template: CHART_HOOK, object }, owner) };
  if (runsToCompletion(object)) markForExecution(yielded, context);
  const { inventory } = run.instance;
  if (isJob(object) || !isAmong(release.rendering.objects, owner.namespace)(refOf(object))) {
    // An object of an earlier revision may have become a hook.
    inventory.remove(
      inventory
        .entriesLike([yielded])
        .filter((entry) => entry.prunable && isAmong([yielded], owner.namespace)(entry)),
    );
    await inventory.add([yielded], { prunable: false });
  }
  return object;
}

/** Helm does not mark its hooks, so one that it has left has no owner. What has an owner is never replaced. */
function assertReplaceable(live: KubeObject, { replaces }: HookRun, { owner }: TaskContext): void {
  if (owns(owner, live)) return;
  const { labels = {}, annotations = {}, ownerReferences = [] } = live.metadata;
  const release = annotations['meta.helm.sh/release-name'];
  const hasOwner = labels[Label.instance] !== undefined || ownerReferences.length > 0;
  const other = hasOwner ? otherOwnerOf(live) : release && `Helm release ${release}`;
  const isOldHook = annotations['helm.sh/hook'] !== undefined;
  if (!other && (replaces || isOldHook)) return;
  const problem = other
    ? `belongs to ${other}, so it is left alone`
    : 'already exists, and the hook has no delete policy before-hook-creation';
  throw new TaskFailure(`${nameOf(live)} ${problem}`, { permanent: true });
}

function hasSucceeded(live: KubeObject): boolean {
  return isJob(live) ? conditionOf(live, 'Complete') !== undefined : phaseOf(live) === 'Succeeded';
}

function write(object: KubeObject, context: TaskContext): Promise<KubeObject> {
  const options = { fieldManager: context.owner.fieldManager, force: true };
  // A cancel waits for this request, so that the cleanup finds the object.
  const apply = (): Promise<KubeObject> =>
    context.run.uninterrupted((cluster) => cluster.apply(object, options));
  return droppingToleratedFields(object, apply, (text) => context.warn(text));
}

async function create(object: KubeObject, how: HookRun, context: TaskContext): Promise<KubeObject> {
  const live = await context.cluster.get(refOf(object));
  if (live && isOfRun(live, how.mark) && !live.metadata.deletionTimestamp) return live;
  if (live) assertReplaceable(live, how, context);
  if (live && (how.replaces || live.metadata.deletionTimestamp)) await deleteAndAwait([live], context);
  return write(object, context);
}

/** Removes what another execution has left under the hook's name. Returns it instead if it is this hook's success. */
async function clearName(
  ref: ObjectRef,
  how: HookRun,
  context: TaskContext,
): Promise<KubeObject | undefined> {
  const live = await context.cluster.get(ref);
  if (!live) return undefined;
  const isThisHook = isOfRun(live, how.mark) && !live.metadata.deletionTimestamp;
  if (isThisHook && live.metadata.labels?.[Label.execution] === context.run.executionId) return undefined;
  if (isThisHook && hasSucceeded(live)) return live;
  assertReplaceable(live, how, context);
  if (isThisHook && isJob(live) && !conditionOf(live, 'Failed')) {
    await awaitEarlier(live, context);
    return clearName(ref, how, context);
  }
  await deleteAndAwait([live], context);
  return undefined;
}

async function complete(object: KubeObject, how: HookRun, context: TaskContext): Promise<string> {
  const earlier = isRecorded(object, context) ? undefined : await clearName(refOf(object), how, context);
  if (earlier) return earlier.metadata.uid ?? '';
  const report: Report = (reason, problem) => context.report(`${how.event} hook ${reason}`, problem);
  if (isJob(object)) {
    await startChartJob(object, context);
    await finishJob(object, context, report, { outputs: false });
  } else await finishPod(object, { ...context, report }, () => create(object, how, context));
  return recordOf(object, context)?.uid ?? '';
}

/** Returns the object's UID. As in Helm, a Job or a Pod has to succeed, and any other kind only has to exist. */
export async function runHook(object: KubeObject, how: HookRun, context: TaskContext): Promise<string> {
  try {
    if (runsToCompletion(object)) return await complete(object, how, context);
    const made = await create(object, how, context);
    if (isFoundation(made)) await awaitHealthy([made], context, context.report);
    return made.metadata.uid ?? '';
  } catch (error) {
    if (error instanceof TaskFailure) error.message = `${how.event} hook ${error.message}`;
    throw error;
  }
}
