// Explains why a command cannot reach its goal: what is stuck, and the command that helps. Pure.
import type { Instance, PlanRun } from '../../api/kplan-objects.ts';
import { conditionOf } from '../../instance/conditions.ts';
import { reasonToQueue } from '../../instance/next-work.ts';
import type { ReconcileResult } from '../../reconcile/reconcile.ts';
import { hasStarted } from '../../instance/run-queue.ts';
import { foreignFinalizers, stateOf } from '../../instance/state.ts';
import { messageOf } from '../../util/errors.ts';

/** `runs` are the runs that the command waits for. */
export function describeObstacle(
  result: Exclude<ReconcileResult, { state: 'busy' }>,
  runs: PlanRun[],
): string {
  if (result.state === 'blocked') return messageOf(result.error);
  if (result.state === 'declined')
    return `queued behind run ${result.run}, which nothing executes: resume or cancel that run first`;
  return result.instance ? whyIdle(result.instance, runs) : 'the Instance was deleted';
}

/** Says which other controllers keep a deleted Instance from going, if any do. */
export function heldByOthers(instance: Instance): string | undefined {
  const { name, namespace } = instance.metadata;
  const finalizers = foreignFinalizers(instance);
  if (finalizers.length === 0) return undefined;
  return `Instance ${name} is being deleted, and waits for another controller to remove its finalizer (${finalizers.join(', ')}). To inspect it: kubectl get instances.kplan.dev ${name} -n ${namespace} -o yaml`;
}

/** The executor has no work left, yet the goal is not reached. */
function whyIdle(instance: Instance, runs: PlanRun[]): string {
  const { name, namespace } = instance.metadata;
  const { specError, failedRun, deleting, owed: [plan] = [] } = instance.status ?? {};
  if (specError) return specError;
  const held = stateOf(instance).is === 'Released' && heldByOthers(instance);
  if (held) return held;
  if (failedRun && deleting)
    return `Instance ${name} cannot be removed, because its cleanup did not complete (run ${failedRun}). kplan uninstall runs the cleanup again, and kplan uninstall --force skips it`;
  const doctor = `To find the cause: kplan doctor --instance ${name} -n ${namespace}`;
  const pending = runs.find((run) => !hasStarted(run));
  if (pending)
    return `run ${pending.metadata.name} has not started: ${reasonToQueue(instance, undefined)}. ${doctor}`;
  if (failedRun)
    return `the rollout of Instance ${name} has stopped, because plan ${plan} did not complete (run ${failedRun}). kplan plan resume runs it again`;
  const ready = conditionOf(instance.status, 'Ready')?.message;
  return `Instance ${name} has no run that this command can execute${ready ? `: ${ready}` : ''}. ${doctor}`;
}
