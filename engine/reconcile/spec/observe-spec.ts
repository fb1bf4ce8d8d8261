// Reads an Instance's spec, stores its values, and records it as the target or as refused.
import { hasNewSpec, type Instance, type Rollout } from '../../api/kplan-objects.ts';
import type { EventOf } from '../../instance/events.ts';
import { valuesNeedCleanup } from '../../package/chart-tasks/implied-plans.ts';
import type { Package } from '../../package/package.ts';
import { isSecretParameter } from '../../package/parameters/parameters.ts';
import { storeDependent, storeGenerated } from '../../parameters/generated-values.ts';
import { platformFor } from '../../parameters/platform.ts';
import { assertCurrentCrds } from '../../records/current-crds.ts';
import { InputError } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';
import { keepFinalizer } from '../finalizer.ts';
import { keepCopy } from './keep-copy.ts';
import { type ResolvedSpec, resolveSpec } from './resolve-spec.ts';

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
  const read = context.instance;
  try {
    context.apply({ type: 'SpecAccepted', read, watchesHealth, ...(await prepareTarget(context, read)) });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    context.apply({ type: 'SpecRefused', read, error: error.message });
  }
}

/** Stores all that the target refers to: generated and secret values, and the copy of the package. */
async function prepareTarget(
  context: ReconcileContext,
  instance: Instance,
): Promise<
  Pick<EventOf<'SpecAccepted'>, 'target' | 'sources' | 'plans' | 'pkg' | 'certificates' | 'renewed'>
> {
  const { spec } = instance;
  const resolved = await resolveCurrent(context, instance);
  const { package: pkg, scope, plans, generated, sources, certificates, renewed } = resolved;
  const { cluster, frozen } = await context.account();
  const owner = context.owner(pkg);
  const isNewSpec = hasNewSpec(instance);
  if (isNewSpec) await assertCurrentCrds(context.records, instance, resolved);
  // Only the holder of the lock may store values.
  if ((plans.length > 0 || isNewSpec) && pkg.parameters.some(isSecretParameter)) await context.save();
  await storeGenerated(cluster, instance, owner, generated);
  if (plans.length > 0 || isNewSpec) await storeDependent(cluster, owner, pkg.parameters, scope);
  const target: Rollout = {
    operator: pkg.operator.name,
    operatorVersion: spec.operatorVersion,
    ...(await frozen.freeze(scope.params, pkg.parameters, owner, { isNew: !instance.status?.target })),
    cleanup: !owner.setsReferences || valuesNeedCleanup(pkg, scope.params) || undefined,
    given: spec.parameters,
    regenerate: spec.regenerate,
    ...resolved.automation,
  };
  if (target.cleanup) await keepFinalizer(context, true);
  await keepCopy(context, spec.operatorVersion, pkg);
  return { target, sources, plans, pkg, certificates, renewed };
}
