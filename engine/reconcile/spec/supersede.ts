// Stops an active run when its Instance is deleted, or when a new spec makes the run out of date.
import type { Instance } from '../../api/kplan-objects.ts';
import { isForced } from '../../instance/uninstall-flags.ts';
import { isRetryable, retrying } from '../../kube/retry.ts';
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

/** Stops the run when its Instance is deleted, or, for a lifecycle run, given a new spec. Returns a function that stops watching. */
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
    run.stop({
      reason: 'Superseded',
      message: `superseded by generation ${instance.metadata.generation} of the spec`,
    });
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
    if (!lifecycle || generation === examined) return;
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
