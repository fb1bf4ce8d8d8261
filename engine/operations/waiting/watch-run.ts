// Watches a run without executing it, for commands that only read.
import type { PlanRun } from '../../api/kplan-objects.ts';
import { refOf } from '../../api/kube-object.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isTransient } from '../../kube/errors.ts';
import { retrying } from '../../kube/retry.ts';
import type { View } from '../../kube/view.ts';
import { InputError } from '../../util/errors.ts';

/** Resolves with the run once `isEnough` is true. Throws if the run is deleted. */
export function watchRun(
  cluster: Cluster,
  run: PlanRun,
  isEnough: (run: PlanRun, view: View) => boolean | Promise<boolean>,
): Promise<PlanRun> {
  const check = async (view: View): Promise<PlanRun | undefined> => {
    const live = await view.get<PlanRun>(refOf(run));
    if (!live || live.metadata.uid !== run.metadata.uid)
      throw new InputError(`run ${run.metadata.name} was deleted`);
    return (await isEnough(live, view)) ? live : undefined;
  };
  return retrying(() => cluster.until(check), { signals: cluster.signals, when: isTransient });
}
