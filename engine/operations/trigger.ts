// Creates a run of a plan, and waits for it.
import { randomUUID } from 'node:crypto';
import { hasNewSpec, type Instance } from '../api/kplan-objects.ts';
import { requesterAnnotation } from '../api/explain/requester.ts';
import { runName } from '../instance/run-queue.ts';
import { createRun, listRuns } from '../records/runs.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isForbidden } from '../kube/errors.ts';
import { ownerOf } from '../objects/owner.ts';
import { requestablePlan } from '../package/calls/internal-plans.ts';
import type { Package } from '../package/package.ts';
import { baseScope } from '../parameters/base-scope.ts';
import { FrozenValues } from '../parameters/frozen-values.ts';
import { givenInUse, splitSecrets, storeGiven } from '../parameters/given-secrets.ts';
import { resolveArguments } from '../parameters/plan-arguments.ts';
import { DEFAULT_CLUSTER_DOMAIN, platformFor } from '../parameters/platform.ts';
import type { Scope } from '../template/scope.ts';
import type { JsonObject } from '../util/json.ts';
import { type GivenValues, readGiven, requireChangeable } from './changes/change.ts';
import { required, requirePackage } from './lookup.ts';
import type { Outcome, RunOptions } from './outcome.ts';
import { refuseExcess } from './changes/preflight.ts';
import { runAndRolloutGoal } from './waiting/goals.ts';
import { Operation } from './waiting/operation.ts';
import { askWhoAsks } from './who-asks.ts';
import type { WriteOptions } from './write-options.ts';

/** Names the plan to run, and its arguments. */
export interface TriggerRequest {
  instance: string;
  plan: string;
  args?: GivenValues;
}

/** A request that has passed the checks. Its arguments are divided into the plain and the secret ones. */
interface CheckedTrigger {
  instance: Instance;
  pkg: Package;
  plain: JsonObject;
  secrets: JsonObject;
}

/** Checks the plan and its arguments, and writes nothing. */
export async function checkTrigger(
  cluster: Cluster,
  request: TriggerRequest,
  options: Pick<RunOptions, 'clusterDomain'> = {},
): Promise<CheckedTrigger> {
  const { plan } = request;
  const instance = await requireChangeable(cluster, request.instance);
  const { namespace } = instance.metadata;
  const pkg = await requirePackage(cluster, instance.spec.operatorVersion);
  const declarations = requestablePlan(pkg, plan).parameters ?? [];
  const { plain, secrets } = splitSecrets(await readGiven(request.args, declarations), declarations);
  try {
    const args = await required(resolveArguments(cluster, namespace, declarations, { plain, secrets }));
    const scope = await expectedScope(cluster, instance, pkg, { plan, args, ...options });
    if (scope) refuseExcess(pkg, scope);
  } catch (error) {
    // The executor checks the arguments again, with the Instance's rights.
    if (!isForbidden(error)) throw error;
  }
  return { instance, pkg, plain, secrets };
}

export async function triggerPlan(
  cluster: Cluster,
  request: TriggerRequest,
  options: WriteOptions = {},
): Promise<Outcome> {
  const { plan } = request;
  const { instance, pkg, plain, secrets } = await checkTrigger(cluster, request, options);
  const { namespace } = instance.metadata;
  const whoAsks = askWhoAsks(cluster);
  const operation = new Operation(cluster, namespace, options);
  try {
    operation.packages.set(instance.spec.operatorVersion, pkg);
    const annotations = { ...(await operation.begin(instance)), ...requesterAnnotation(await whoAsks()) };
    const others = Object.keys(secrets).length > 0 ? await listRuns(cluster, instance.metadata) : [];
    const inUse = [...givenInUse(instance), ...others.map(({ spec }) => spec.args)];
    const args = {
      ...plain,
      ...(await storeGiven(cluster, ownerOf(instance, pkg.operator), secrets, inUse)),
    };
    const name = runName(instance, plan, randomUUID());
    options.beforeWrite?.();
    const run = await createRun(cluster, instance, { name, plan, cause: 'trigger', args, annotations });
    return await operation.waitFor(instance, runAndRolloutGoal(instance, name), { run });
  } finally {
    await operation.close();
  }
}

/** Returns the scope that the run would have, or undefined if a rollout may change it before the run begins. */
async function expectedScope(
  cluster: Cluster,
  instance: Instance,
  pkg: Package,
  { plan, args, clusterDomain = DEFAULT_CLUSTER_DOMAIN }: { plan: string; args: JsonObject } & RunOptions,
): Promise<Scope | undefined> {
  const { metadata, status = {} } = instance;
  const { previous, owed = [], specError } = status;
  if (!previous || owed.length > 0 || specError || hasNewSpec(instance)) return undefined;
  const [params, platform] = await Promise.all([
    new FrozenValues(cluster, metadata).open(previous),
    platformFor(pkg, { cluster, clusterDomain }, metadata.namespace),
  ]);
  const values = { params, args, previous: params, previousSecrets: previous.secrets };
  return baseScope({ ...values, package: pkg, instance: metadata, platform, run: { id: '', plan } });
}
