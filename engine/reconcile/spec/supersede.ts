// Stops an active run when its Instance is deleted, or when a new spec makes the run out of date.
import { hasNewSpec, type Instance, type PlanRun } from '../../api/kplan-objects.ts';
import { isLifecycleRun } from '../../instance/lifecycle.ts';
import { isForced } from '../../instance/uninstall-flags.ts';
import { isRetryable, retrying } from '../../kube/retry.ts';
import type { Plan } from '../../package/package.ts';
import { MissingVersionError } from '../../records/operator-versions.ts';
import type { RunContext } from '../../run/run-context.ts';
import { InputError } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';
import { resolveCurrent } from './observe-spec.ts';

export function wantsOtherVersion({ spec, status }: Instance): boolean {
  return spec.operatorVersion !== status?.target?.operatorVersion;
}

/** Whether the spec calls for other plans or values than the target. An invalid spec does not. */
export async function supersedes(context: ReconcileContext, instance: Instance): Promise<boolean> {
  try {
    // The run itself is still applying its sources, so only the spec counts here.
    const { plans } = await resolveCurrent(context, {
      ...instance,
      status: { ...instance.status, sources: undefined },
    });
    return plans.length > 0;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** A trigger's run is never interrupted: its condition may no longer hold afterwards, and the work would stay half done. */
function isInterruptible({ spec }: PlanRun, plan: Plan | undefined): boolean {
  return plan?.interruptible === true && !spec.trigger;
}

/** Whether a run that has begun will only be stopped if it is resumed, because a new spec interrupts it. */
export async function awaitsInterruption(context: ReconcileContext, run: PlanRun): Promise<boolean> {
  const { instance } = context;
  const version = run.status?.inputs?.values.operatorVersion;
  if (!version || !hasNewSpec(instance) || isLifecycleRun(instance, run)) return false;
  const pkg = await context.packageOf(version).catch((error: unknown) => {
    if (!(error instanceof MissingVersionError || error instanceof InputError)) throw error;
  });
  return isInterruptible(run, pkg?.operator.plans[run.spec.plan]) && supersedes(context, instance);
}

/**
 * Stops the run when its Instance is deleted. A new spec stops a lifecycle run, and the run of an interruptible plan.
 * Returns a function that stops watching.
 */
export async function watchInstance(
  context: ReconcileContext,
  run: RunContext,
  lifecycle: boolean,
): Promise<() => void> {
  const ended = new AbortController();
  const signals = [ended.signal, context.signal];
  let examined = context.status.observedGeneration;
  const examine = async (): Promise<void> => {
    const { instance } = context;
    if (!(await supersedes(context, instance))) return;
    const message = `${lifecycle ? 'superseded' : 'interrupted'} by generation ${instance.metadata.generation} of the spec`;
    run.stop({ reason: 'Superseded', message });
  };
  const react = async (instance: Instance | undefined): Promise<void> => {
    if (!instance) return run.abandon('its Instance was deleted');
    if (context.status.deleting) return;
    const { deletionTimestamp, generation } = instance.metadata;
    if (deletionTimestamp) {
      return run.stop({
        reason: 'Cancelled',
        message: 'its Instance is being deleted',
        force: isForced(instance),
      });
    }
    if (generation === examined || !(lifecycle || isInterruptible(run.object, run.plan))) return;
    examined = generation;
    await examine().catch((error: unknown) => {
      // Something that the new spec refers to may not exist yet. The run continues meanwhile.
      if (isRetryable(error)) retrying(examine, { signals }).catch(() => {});
    });
  };
  const unlisten = context.listen({ instance: (instance) => void react(instance) });
  await react(context.store.gone ? undefined : context.instance);
  return () => {
    ended.abort();
    unlisten();
  };
}
