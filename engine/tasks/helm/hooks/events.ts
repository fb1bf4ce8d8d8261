// This module runs the hooks of one event, one after another, and deletes them as their policies say.
import { groupKind, keyOf, type KubeObject, type ObjectRef, refOf } from '../../../api/kube-object.ts';
import type { DeletePolicy, Hook, HookEvent } from '../../../helm/rendering.ts';
import { deleteObjects, ifServed } from '../../../objects/removing/remove.ts';
import type { JsonObject } from '../../../util/json.ts';
import type { TaskContext } from '../../task.ts';
import { deleteAndAwait } from '../jobs.ts';
import { hooksToRun } from '../objects.ts';
import type { HookProgress } from '../record.ts';
import type { Release } from '../release.ts';
import { isOfRun, prepareHook, runHook, runsToCompletion } from './hook.ts';
import { stopPod } from './pod.ts';

/** This is one event of a release. `store` stores the release's record, which is changed in place. */
export interface EventRun {
  release: Release;
  event: HookEvent | undefined;
  store: () => Promise<void>;
  /** Tells apart runs of the same revision and event. */
  nonce?: string;
}

/** The task's progress holds this while a hook runs, so that `stopHooks` needs no rendering. */
interface Running {
  mark: string;
  current: ObjectRef;
  /** What the delete policies remove if the current hook fails. */
  doomed: ObjectRef[];
}

/** One name can stand for several Jobs in turn, so the records of those that are done are hidden. */
export function withoutHookRecords({ succeeded }: HookProgress, context: TaskContext): TaskContext {
  const jobs: TaskContext['run']['jobs'] = () =>
    context.run.jobs().filter(({ uid }) => !Object.values(succeeded).includes(uid));
  return { ...context, run: { ...context.run, jobs } };
}

/** Helm never deletes a CRD, because its objects would go with it. */
function hasPolicy({ object, deletePolicies }: Hook, policy: DeletePolicy): boolean {
  return deletePolicies.includes(policy) && !groupKind(object).startsWith('CustomResourceDefinition.');
}

async function liveOfRun(refs: ObjectRef[], mark: string, { cluster }: TaskContext): Promise<KubeObject[]> {
  const found = await Promise.all(refs.map((ref) => ifServed(cluster.get(ref))));
  return found.flatMap((live) => (live && isOfRun(live, mark) ? live : []));
}

export async function runHooks(
  { release, event, store, nonce }: EventRun,
  outer: TaskContext,
): Promise<void> {
  const { record } = release;
  const hooks = hooksToRun(release, event);
  if (!event || hooks.length === 0 || record.passed.includes(event)) return;
  const context = withoutHookRecords(record, outer);
  const mark = [outer.owner.firstUid, record.removals ?? 0, record.revision, event, nonce ?? []]
    .flat()
    .join('/');
  const spent: ObjectRef[] = [];
  for (const hook of hooks) {
    const object = await context.retrying(() => prepareHook(hook, { release, event, mark }, context));
    const current = refOf(object);
    const key = `${event}/${keyOf(current)}`;
    // Any other kind is made again if a failure has deleted it, because the hooks after it may need it.
    if (!Object.hasOwn(record.succeeded, key)) {
      const doomed = hasPolicy(hook, 'hook-failed') ? [current, ...spent] : [...spent];
      context.setProgress({ hook: { mark, current, doomed } satisfies Running } as unknown as JsonObject);
      const replaces = hasPolicy(hook, 'before-hook-creation');
      const uid = await context.retrying(() => runHook(object, { event, mark, replaces }, context));
      if (runsToCompletion(object)) {
        record.succeeded[key] = uid;
        await context.retrying(store);
      }
    }
    if (hasPolicy(hook, 'hook-succeeded')) spent.unshift(current);
  }
  // A later hook may use an earlier one, so none is deleted before all have succeeded.
  for (const live of await liveOfRun(spent, mark, context)) await deleteAndAwait([live], context);
  forget(spent, context);
  context.setProgress({});
  record.passed.push(event);
  await context.retrying(store);
}

function forget(refs: ObjectRef[], { run }: TaskContext): void {
  const keys = new Set(refs.map(keyOf));
  const { inventory } = run.instance;
  inventory.remove(inventory.entries().filter((entry) => !entry.prunable && keys.has(keyOf(entry))));
}

/** Cleans up after a hook that has failed or was stopped. Its Job's log has been recorded by now. */
export async function stopHooks(context: TaskContext): Promise<void> {
  const running = context.progress()?.hook as Running | undefined;
  if (!running) return;
  const { mark, current, doomed } = running;
  if (groupKind(current) === 'Pod')
    for (const pod of await liveOfRun([current], mark, context)) await stopPod(pod, context);
  await deleteObjects(context.cluster, await liveOfRun(doomed, mark, context));
}
