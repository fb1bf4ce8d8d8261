// Freezes the inputs of a run when it begins. Any executor can build the run's scope from those inputs alone.
import type { PlanRun, Rollout, RunInputs, Values } from '../../api/kplan-objects.ts';
import { isLifecycleRun } from '../../instance/lifecycle.ts';
import { planOf } from '../../package/offline-scope.ts';
import type { Package } from '../../package/package.ts';
import { baseScope } from '../../parameters/base-scope.ts';
import { secretRef } from '../../parameters/own-secrets.ts';
import { resolveArguments } from '../../parameters/plan-arguments.ts';
import { platformFor } from '../../parameters/platform.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { Account, ReconcileContext } from '../context.ts';

function valuesOf({ operatorVersion, parameters, secrets }: Rollout): Values {
  return { operatorVersion, parameters, secrets };
}

export async function freezeInputs(
  context: ReconcileContext,
  run: PlanRun,
  target: Rollout,
  pkg: Package,
): Promise<RunInputs> {
  const { instance, status } = context;
  const { namespace, uid = '' } = instance.metadata;
  const { cluster, frozen } = await context.account();
  const declarations = planOf(pkg, run.spec.plan).parameters ?? [];
  const values = await resolveArguments(cluster, namespace, declarations, { plain: run.spec.args });
  const args = await frozen.freeze(values, declarations, context.owner(pkg));
  return {
    instanceUid: uid,
    generation: status.observedGeneration,
    lifecycle: isLifecycleRun(instance, run) || undefined,
    values: valuesOf(target),
    previous: status.previous && valuesOf(status.previous),
    args: declarations.length > 0 ? args.parameters : undefined,
    secretArgs: args.secrets,
    platform: await platformFor(pkg, context.executor, namespace),
  };
}

export async function scopeOf(
  run: PlanRun,
  inputs: RunInputs,
  pkg: Package,
  { frozen }: Account,
): Promise<Scope> {
  const instance = { name: run.spec.instance, namespace: run.metadata.namespace };
  const params = await frozen.open(inputs.values);
  const args = await frozen.open({ parameters: inputs.args ?? {}, secrets: inputs.secretArgs });
  const lost = [
    ...Object.keys(inputs.values.secrets ?? {}).filter((name) => params[name] === undefined),
    ...Object.keys(inputs.secretArgs ?? {}).filter((name) => args[name] === undefined),
  ];
  if (lost.length > 0) {
    const { name } = secretRef(instance, 'values');
    throw new InputError(
      `Secret ${name} has lost the value of ${lost.join(', ')}; kplan update stores it again`,
    );
  }
  const previous = await frozen.openEarlier(inputs.previous, params);
  return baseScope({
    package: pkg,
    instance,
    params,
    args,
    previous,
    previousSecrets: inputs.previous?.secrets,
    platform: inputs.platform,
    run: { id: run.metadata.name, plan: run.spec.plan },
  });
}
