// Creates, waits for and cancels the child Instances that Operator tasks make. A child has its own lock and its own
// runs, and the parent only watches them.
import { assertInstanceName, instanceRef } from '../../api/instance-name.ts';
import { hasNewSpec, type Instance, isFinished, type PlanRun } from '../../api/kplan-objects.ts';
import { nameOf, type ObjectRef, refOf } from '../../api/kube-object.ts';
import { API_VERSION, Label } from '../../api/labels.ts';
import { requesterAnnotation } from '../../api/explain/requester.ts';
import { causeOf } from '../../api/explain/run-cause.ts';
import { rollbackMark } from '../../api/rollback-mark.ts';
import type { ChildRunner } from '../../executor/executor.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { lifecycleRunOf } from '../../instance/lifecycle.ts';
import { runName } from '../../instance/run-queue.ts';
import type { View } from '../../kube/view.ts';
import { ownerOf, owns } from '../../objects/owner.ts';
import { stamp } from '../../objects/stamp.ts';
import { writeObject } from '../../objects/write.ts';
import { hasChartsWithin } from '../../package/chart-tasks/releases.ts';
import { childTemplate } from '../../package/prediction/wanted.ts';
import { adoptGiven, givenInUse, splitSecrets, storeGiven } from '../../parameters/given-secrets.ts';
import { storeOperatorVersion, toOperatorVersion } from '../../records/operator-versions.ts';
import { createRun, runRef } from '../../records/runs.ts';
import type { ChildSpec } from '../../tasks/run-services.ts';
import { type TaskContext, TaskFailure } from '../../tasks/task.ts';
import { InputError } from '../../util/errors.ts';
import { sameJson } from '../../util/json.ts';
import { rollOutChildConfig } from './child-config.ts';
import { moveObjects } from './moved-objects.ts';

/** Creates or updates the child, and resolves once its spec is rolled out. */
export async function rollOutChild(
  spec: ChildSpec,
  context: TaskContext,
  parent: Instance,
  runChild: ChildRunner,
): Promise<void> {
  const { cluster, owner } = context;
  assertInstanceName(spec.name);
  const live = await cluster.get<Instance>(instanceRef({ namespace: owner.namespace, name: spec.name }));
  if (live && !owns(owner, live))
    throw new InputError(`${nameOf(live)} already exists and is not this Instance's child`);
  // A rollout that failed before this task began is retried. A failure from now on fails this task.
  if (!context.progress()) await context.checkpoint({ earlierFailure: live?.status?.failedRun ?? '' });
  const earlierFailure = context.progress()?.earlierFailure;
  await moveObjects(spec, live, context);
  const child = await writeChild(spec, context, parent, live);
  const { failedRun, owed: [plan] = [] } = child.status ?? {};
  if (plan && failedRun && failedRun === earlierFailure && !hasNewSpec(child)) {
    await createRun(cluster, child, {
      name: runName(child, plan, context.run.executionId),
      plan,
      cause: 'resume',
      annotations: requesterAnnotation({ via: 'parent', name: owner.name }),
    });
  }
  const rolledOut = cluster.until((view) => judgeChild(child, view, context), { confirm: true });
  // `runChild` must finish and release the child's lock, even if the watch has already shown a failure.
  rolledOut.catch(() => {});
  await runChild(child.metadata, context.signal);
  await rolledOut;
  // A new child has just read its configuration.
  if (live) await rollOutChildConfig(refOf(child), { ...context, applied: context.run.applied }, runChild);
}

async function writeChild(
  spec: ChildSpec,
  context: TaskContext,
  parent: Instance,
  live: Instance | undefined,
): Promise<Instance> {
  const { cluster, owner, run } = context;
  const version = toOperatorVersion(spec.package, owner.namespace);
  const shard = parent.metadata.labels?.[Label.shard];
  const { serviceAccountName, adopt, drift } = parent.spec;
  const object: Instance = {
    apiVersion: API_VERSION,
    kind: 'Instance',
    metadata: { name: spec.name, namespace: owner.namespace, labels: shard ? { [Label.shard]: shard } : {} },
    spec: { operatorVersion: version.metadata.name, serviceAccountName, adopt, drift },
  };
  stamp(object, owner);
  await run.instance.inventory.add([{ template: childTemplate(spec.task), object }], {
    prunable: run.prunable,
  });
  const { plain, secrets } = splitSecrets(spec.parameters, spec.package.parameters);
  const references = await storeGiven(
    cluster,
    ownerOf(live ?? object, spec.package.operator),
    secrets,
    givenInUse(live),
  );
  object.spec.parameters = { ...plain, ...references };
  if (live && run.instance.isRollback() && hasChartsWithin(spec.package))
    object.metadata.annotations = rollbackMark(live, generationAfter(object, live));
  const existed = await storeOperatorVersion(cluster, version);
  const child = (await writeObject(cluster, object, {
    owner,
    probablyExists: live !== undefined,
  })) as Instance;
  // The OperatorVersion may have been unused until now, so it may have been cleaned up meanwhile.
  if (existed && live?.spec.operatorVersion !== version.metadata.name)
    await storeOperatorVersion(cluster, version);
  await adoptGiven(cluster, ownerOf(child, spec.package.operator), secrets);
  run.applied.add(child, run.timeout);
  return child;
}

/** After a kill, the child may have its new spec already. */
function generationAfter({ spec }: Instance, live: Instance): number {
  const isSame = Object.entries(spec).every(([key, value]) =>
    sameJson(value, live.spec[key as keyof typeof spec]),
  );
  return (live.metadata.generation ?? 0) + (isSame ? 0 : 1);
}

async function judgeChild(written: Instance, view: View, context: TaskContext): Promise<true | undefined> {
  const ref = refOf(written);
  const child = (await view.get<Instance>(ref)) ?? (await context.cluster.get<Instance>(ref));
  if (!child || child.metadata.uid !== written.metadata.uid)
    throw new TaskFailure(`${nameOf(ref)} was deleted`);
  const { observedGeneration = 0, activeRun } = child.status ?? {};
  if (observedGeneration >= (written.metadata.generation ?? 0) && isRolledOut(child, context)) return true;
  const run = activeRun ? await view.get<PlanRun>(runRef(child.metadata.namespace, activeRun)) : undefined;
  const cause = run && causeOf(run);
  context.report(`${nameOf(ref)}: ${cause?.message ?? readyMessageOf(child)}`, cause?.problem);
  return undefined;
}

function readyMessageOf({ status }: Instance): string {
  return conditionOf(status, 'Ready')?.message ?? 'no executor has seen it yet';
}

function isRolledOut(child: Instance, context: TaskContext): boolean {
  const { specError, failedRun, owed = [] } = child.status ?? {};
  if (specError) throw new TaskFailure(`${nameOf(child)}: ${specError}`, { permanent: true });
  if (failedRun && failedRun !== context.progress()?.earlierFailure)
    throw new TaskFailure(`${nameOf(child)}: ${readyMessageOf(child)}`);
  return owed.length === 0;
}

/** Stops the rollout that the task began, and waits until it has stopped. */
export async function cancelChild(name: string, context: TaskContext, runChild: ChildRunner): Promise<void> {
  const { cluster, owner, run } = context;
  const child = await cluster.get<Instance>(instanceRef({ namespace: owner.namespace, name }));
  const activeRun = child && owns(owner, child) ? lifecycleRunOf(child) : undefined;
  if (!child || !activeRun) return;
  const ref = runRef(owner.namespace, activeRun);
  const active = await cluster.get<PlanRun>(ref);
  if (!active || (active.status?.inputs && !active.status.inputs.lifecycle)) return;
  const cancel = async (how: 'graceful' | 'force', signal: AbortSignal): Promise<void> => {
    if (!isFinished(active.status?.state) && (active.spec.cancel ?? 'graceful') === 'graceful')
      await cluster.patch(ref, { spec: { cancel: how } });
    await runChild(child.metadata, signal);
    await cluster.with({ signal }).until(async (view) => {
      const seen = await view.get<PlanRun>(ref);
      return !seen || isFinished(seen.status?.state) || undefined;
    });
  };
  try {
    run.forced.throwIfAborted();
    await cancel('graceful', run.forced);
  } catch (error) {
    if (!run.forced.aborted) throw error;
    await cancel('force', context.signal);
  }
}

/** Executes a deleted child's cleanup, unless a controller does that. */
export function finishChildDeletion(
  child: ObjectRef,
  signal: AbortSignal,
  runChild: ChildRunner,
): Promise<void> {
  return runChild({ namespace: child.namespace ?? '', name: child.name }, signal);
}
