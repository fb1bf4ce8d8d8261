// Rolls out changed configuration to child Instances. A child's pods may use a ConfigMap or Secret that its parent or
// a sibling applies. The child's spec does not change then, so the parent's run must start that rollout and wait for it.
import type { Instance } from '../../api/kplan-objects.ts';
import { nameOf, type ObjectRef } from '../../api/kube-object.ts';
import type { ChildRunner } from '../../executor/executor.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { currentSources } from '../spec/resolve-spec.ts';
import { entriesOf } from '../../objects/inventory.ts';
import { isInstance } from '../../objects/removing/remove.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import type { InstanceServices } from '../../tasks/run-services.ts';
import { TaskFailure } from '../../tasks/task.ts';
import { sameJson } from '../../util/json.ts';

/** The part of a task's context that is needed here. The final check has it too. */
type Caller = Parameters<InstanceServices['rollOutChildConfigs']>[0];

/** Resolves once the child, and each Instance below it, has rolled out the configuration that concerns this run. */
export async function rollOutChildConfig(
  ref: ObjectRef,
  context: Caller,
  runChild: ChildRunner,
): Promise<void> {
  const { cluster, signal, applied } = context;
  const child = await cluster.get<Instance>(ref);
  if (!child || child.metadata.deletionTimestamp) return;
  const { namespace } = child.metadata;
  const isConcerned = child.status?.sources?.some(
    ({ kind, name }) => applied.has(ref) || applied.has({ apiVersion: 'v1', kind, namespace, name }),
  );
  if (isConcerned && !(await hasRolledOut(child, context))) {
    await runChild(child.metadata, signal, { recheck: true });
    await cluster.until(
      async (view) => {
        const seen = await view.get<Instance>(ref);
        return !seen || (await hasRolledOut(seen, context)) || undefined;
      },
      { confirm: true },
    );
  }
  for (const entry of entriesOf(child.status?.inventory).filter(isInstance))
    await rollOutChildConfig(entry, context, runChild);
}

async function hasRolledOut(child: Instance, { cluster, report }: Caller): Promise<boolean> {
  const { sources, specError, failedRun, owed = [] } = child.status ?? {};
  const frozen = new FrozenValues(cluster, child.metadata);
  const isCurrent = sameJson(await currentSources({ instance: child, cluster, frozen }), sources);
  if (isCurrent && owed.length === 0) return true;
  const message = conditionOf(child.status, 'Ready')?.message;
  if (isCurrent ? failedRun : specError) throw new TaskFailure(`${nameOf(child)}: ${message}`);
  const suspended = child.spec.suspend ? ', and it is suspended' : '';
  report(`${nameOf(child)}: its pods do not have the current configuration yet${suspended}`);
  return false;
}
