import { hasNewSpec, type Instance, type Rollout } from '../../api/kplan-objects.ts';
import { conditionOf, rolloutReadiness } from '../../instance/conditions.ts';
import { beginRevision, withOwed } from '../../instance/owed-plans.ts';
import { type ResolvedSpec, resolveSpec } from './resolve-spec.ts';
import type { Package } from '../../package/package.ts';
import { isSecretParameter } from '../../package/parameters/parameters.ts';
import { storeGenerated } from '../../parameters/generated-values.ts';
import { platformFor } from '../../parameters/platform.ts';
import { InputError } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';
import { keepFinalizer } from '../finalizer.ts';
import { keepCopy } from './keep-copy.ts';

export async function resolveCurrent(
  context: ReconcileContext,
  instance: Instance,
): Promise<ResolvedSpec & { package: Package }> {
  const [pkg, account] = await Promise.all([
    context.packageOf(instance.spec.operatorVersion),
    context.account(),
  ]);
  const platform = await platformFor(pkg, context.executor, instance.metadata.namespace);
  return { ...(await resolveSpec({ instance, package: pkg, ...account, platform })), package: pkg };
}

/** Makes the spec the target, and adds the plans that the change calls for to those owed. No run may be active. */
export async function observeSpec(context: ReconcileContext, { watchesHealth = false } = {}): Promise<void> {
  const { instance, status } = context;
  const { generation } = instance.metadata;
  const before = JSON.stringify([status.observedGeneration, status.specError, status.revision]);
  try {
    await adoptSpec(context, instance);
    delete status.specError;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    status.specError = error.message.slice(0, 4000);
  }
  status.observedGeneration = generation;
  const changed = before !== JSON.stringify([generation, status.specError, status.revision]);
  if (!changed) return;
  const readiness = rolloutReadiness(status);
  const { reason, message = '' } = conditionOf(status, 'Ready') ?? {};
  // A spec that calls for no plan makes no object healthy.
  const staysUnhealthy = watchesHealth && readiness.state === 'ready' && reason === 'Unhealthy';
  context.describe(staysUnhealthy ? { state: 'progressing', reason, message } : readiness);
}

async function adoptSpec(context: ReconcileContext, instance: Instance): Promise<void> {
  const { status } = context;
  const { spec } = instance;
  const { package: pkg, scope, plans, generated, sources } = await resolveCurrent(context, instance);
  const { cluster, frozen } = await context.account();
  const owner = context.owner(pkg);
  const isNewSpec = hasNewSpec(instance);
  // Only the holder of the claim may store values.
  if ((plans.length > 0 || isNewSpec) && pkg.parameters.some(isSecretParameter)) await context.save();
  await storeGenerated(cluster, instance, owner, generated);
  const target: Rollout = {
    operator: pkg.operator.name,
    operatorVersion: spec.operatorVersion,
    ...(await frozen.freeze(scope.params, pkg.parameters, owner)),
    cleanup: !owner.setsReferences || undefined,
    given: spec.parameters,
    regenerate: spec.regenerate,
  };
  if (target.cleanup) await keepFinalizer(context, true);
  await keepCopy(context, spec.operatorVersion, pkg);

  status.target = target;
  status.sources = sources;
  // The first spec that a restored Instance reads is no request to try again.
  const retriesFailure =
    status.failedRun !== undefined && isNewSpec && status.observedGeneration !== undefined;
  if (plans.length > 0 || retriesFailure) beginRevision(status, withOwed(pkg, status, plans));
  else if (!status.owed?.length) status.previous = target;
}
