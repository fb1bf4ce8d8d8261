// Works out what an uninstall will keep and delete, before it begins.
import type { Instance } from '../../api/kplan-objects.ts';
import { type KubeObject, nameOf } from '../../api/kube-object.ts';
import { allObjectsOf, type Family, readFamily, withChildren } from '../../removal/find/family.ts';
import { leftoversOf } from '../../removal/find/leftovers.ts';
import { reasonToOrphan } from '../../removal/orphaning.ts';
import { operatorOf, operatorOfInstance, planPurge, type Purge } from '../../removal/purge.ts';
import { isKeptByUninstall, type Staying, stayingIn } from '../../removal/removal-plan.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { ignoreRetryable } from '../../kube/retry.ts';
import { InputError } from '../../util/errors.ts';
import { findInstance, requireInstance } from '../lookup.ts';

/** Names the Instance to remove, and says how much goes with it. */
export interface UninstallRequest {
  instance: string;
  /** Also delete claims, generated values, CRDs, Namespaces and objects marked to be kept. */
  purge?: boolean;
  /** Purge only what this operator made, where several have used the Instance's name. */
  operator?: string;
  /** Continue after a failed cleanup, do not wait for what cannot be deleted, and purge all but what others use. */
  force?: boolean;
}

/** The Instance's objects, and which of them stay. */
export interface UninstallPlan {
  /** Absent after an earlier uninstall. */
  instance?: Instance;
  family: Family;
  staying: Staying;
  /** The objects that are deleted only because of the purge. */
  purged: KubeObject[];
}

function assertPurgeable(
  { inUse, ofOtherOperators }: Purge,
  request: UninstallRequest,
  { instance, operator }: { instance?: Instance; operator?: string },
): void {
  const refuse = (problem: string, details: string[], advice: string): never => {
    throw new InputError(
      [`${problem}, so nothing was deleted:`, ...details.map((line) => `  ${line}`), advice].join('\n'),
    );
  };
  if (inUse.length > 0 && !request.force) {
    const advice = 'Remove those first, or uninstall without --purge. With --force, all else is purged.';
    refuse('others use what --purge would delete', inUse, advice);
  }
  const others = ofOtherOperators.filter((object) => operatorOf(object) !== operator);
  // While the Instance exists, it tells which operator is meant.
  if (others.length > 0 && !instance && request.operator === undefined) {
    refuse(
      `more than one operator has used the name ${request.instance}`,
      others.map((object) => `${nameOf(object)} was kept by operator ${operatorOf(object)}`),
      `To purge only what ${operator} made, add --operator ${operator}.`,
    );
  }
}

function chooseOperator(known: string[], { instance, operator }: UninstallRequest): string | undefined {
  if (operator === undefined || known.length === 0 || known.includes(operator)) return operator ?? known[0];
  throw new InputError(`${instance} belongs to operator ${known.join(' and ')}, not to ${operator}`);
}

/** Throws InputError if there is nothing of that name, or if a purge would delete what belongs to someone else. */
export async function planUninstall(cluster: Cluster, request: UninstallRequest): Promise<UninstallPlan> {
  const { instance: name, purge } = request;
  if (request.operator !== undefined && !purge) throw new InputError('--operator goes with --purge');
  const found = await findInstance(cluster, name);
  const leftovers = !found && purge ? await leftoversOf(cluster, { namespace: cluster.namespace, name }) : [];
  const instance = leftovers.length > 0 ? undefined : (found ?? (await requireInstance(cluster, name)));
  const family = await (instance
    ? readFamily(cluster, instance, ignoreRetryable)
    : withChildren(cluster, leftovers, ignoreRetryable));
  if (instance && (await reasonToOrphan(cluster, instance)))
    return {
      instance,
      family,
      staying: new Map(allObjectsOf(family).map((each) => [each, undefined])),
      purged: [],
    };
  if (!purge) return { instance, family, staying: stayingIn(family, isKeptByUninstall), purged: [] };
  const known = instance ? [operatorOfInstance(instance)] : leftovers.map(operatorOf);
  const operator = chooseOperator([...new Set(known.filter((each) => each !== undefined))], request);
  const planned = await planPurge(cluster, family, { instance, operator });
  assertPurgeable(planned, request, { instance, operator });
  return { instance, family, staying: planned.staying, purged: planned.purged };
}
