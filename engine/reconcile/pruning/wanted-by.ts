// Predicts which objects a stored rollout of an Instance wants.
import type { InstanceName } from '../../api/instance-name.ts';
import type { Rollout } from '../../api/kplan-objects.ts';
import { MissingVersionError } from '../../records/operator-versions.ts';
import type { Package } from '../../package/package.ts';
import { withUnknown } from '../../package/prediction/tasks.ts';
import { Wanted } from '../../package/prediction/wanted.ts';
import { baseScope } from '../../parameters/base-scope.ts';
import type { FrozenValues } from '../../parameters/frozen-values.ts';
import { type Platform, platformFor } from '../../parameters/platform.ts';
import { InputError } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';

export async function wantedByRollout(
  pkg: Package,
  rollout: Rollout | undefined,
  { instance, frozen, platform }: { instance: InstanceName; frozen: FrozenValues; platform?: Platform },
): Promise<Wanted> {
  const params = rollout ? await frozen.open(rollout) : {};
  const scope = baseScope({
    package: pkg,
    instance,
    params,
    previous: params,
    previousSecrets: {},
    platform,
  });
  // A secret value that has been lost must not read as one that is not set.
  const lost = Object.keys(rollout?.secrets ?? {}).filter((name) => params[name] === undefined);
  const unknown = rollout ? lost.map((name) => `params.${name}`) : ['params'];
  return new Wanted(pkg, withUnknown(scope, ...unknown));
}

/** Uses the values of `status.target`, unless another rollout is given. */
export async function wantedBy(
  context: ReconcileContext,
  pkg: Package,
  rollout = context.status.target,
): Promise<Wanted> {
  const { metadata: instance } = context.instance;
  const { frozen } = await context.account();
  const platform = await platformFor(pkg, context.executor, instance.namespace);
  return wantedByRollout(pkg, rollout, { instance, frozen, platform });
}

/** Returns undefined if the OperatorVersion is gone or cannot be read as a package. */
export function ifStillThere(reading: Promise<Package>): Promise<Package | undefined> {
  return reading.catch((error: unknown) => {
    if (error instanceof MissingVersionError || error instanceof InputError) return undefined;
    throw error;
  });
}

/** Returns what the last complete rollout wanted, if its package can still be read. */
export async function wantedBefore(context: ReconcileContext): Promise<Wanted | undefined> {
  const { previous } = context.status;
  const pkg = previous && (await ifStillThere(context.packageOf(previous.operatorVersion)));
  return pkg && wantedBy(context, pkg, previous);
}
