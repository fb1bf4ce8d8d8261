// This module decides when the hooks after an install begin.
import type { Problem } from '../../../api/kplan-objects.ts';

/** A first install waits this long for its objects before it lets the hooks after it try to help. */
const PATIENCE_MS = 120_000;
const LOOK_AGAIN_MS = 5000;

/** With these, no container has begun to wait for anything, and a hook's failure would only hide the cause. */
const BEYOND_HOOKS: (Problem['type'] | undefined)[] = [
  'ImagePull',
  'Unschedulable',
  'CannotCreatePod',
  'Volume',
  'Forbidden',
];

/**
 * The hooks run once the objects are healthy, as under `helm install --wait`. Some charts' pods wait for such a hook,
 * for example for a migration, and work only without that flag. Returns whether the hooks begin early for them.
 */
export async function awaitTimeForHooks(
  healthy: Promise<unknown>,
  currentProblem: () => Problem | undefined,
): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const early = new Promise<true>((resolve) => {
    const look = (): void => {
      if (BEYOND_HOOKS.includes(currentProblem()?.type)) timer = setTimeout(look, LOOK_AGAIN_MS);
      else resolve(true);
    };
    timer = setTimeout(look, PATIENCE_MS);
  });
  return Promise.race([healthy.then(() => false), early]).finally(() => clearTimeout(timer));
}
