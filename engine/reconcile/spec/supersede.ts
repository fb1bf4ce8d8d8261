import type { Instance } from '../../api/kplan-objects.ts';
import { isForced } from '../../instance/uninstall-flags.ts';
import { isRetryable, retrying } from '../../kube/retry.ts';
import type { RunDriver } from '../../run/driver.ts';
import { InputError } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';
import { resolveCurrent } from './observe-spec.ts';

export function wantsOtherVersion({ spec, status }: Instance): boolean {
  return spec.operatorVersion !== status?.target?.operatorVersion;
}

/** Whether the spec calls for other plans or values than the target. One that is refused calls for nothing. */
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

/** Stops the run when its Instance is deleted, or, for a lifecycle run, given a new spec. Returns what ends that. */
export async function watchInstance(
  context: ReconcileContext,
  driver: RunDriver,
  lifecycle: boolean,
): Promise<() => void> {
  const ended = new AbortController();
  const signals = [ended.signal, context.signal];
  let examined = context.status.observedGeneration;
  const examine = async (): Promise<void> => {
    const { instance } = context;
    if (!(await supersedes(context, instance))) return;
    driver.stop({
      reason: 'Superseded',
      message: `superseded by generation ${instance.metadata.generation} of the spec`,
    });
  };
  const react = async (instance: Instance | undefined): Promise<void> => {
    if (!instance) return driver.abandon('its Instance was deleted');
    if (context.status.deleting) return;
    const { deletionTimestamp, generation } = instance.metadata;
    if (deletionTimestamp) {
      return driver.stop({
        reason: 'Cancelled',
        message: 'its Instance is being deleted',
        force: isForced(instance),
      });
    }
    if (!lifecycle || generation === examined) return;
    examined = generation;
    await examine().catch((error: unknown) => {
      // What the new spec names may be on its way. Meanwhile the run goes on.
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
