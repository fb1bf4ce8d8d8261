// Follows an Instance while another process works on it, and feeds what it sees to the command's observer.
import { type InstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Instance } from '../../api/kplan-objects.ts';
import type { InstanceListener } from '../../executor/executor.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import { listRuns } from '../../records/runs.ts';
import { abortable } from '../../util/abort.ts';
import type { Ending } from '../outcome.ts';
import type { RunObserver } from './run-observer.ts';
import { watchOneInstance } from './watch-instance.ts';

/** When to stop watching before the goal is reached. */
interface Until {
  /** It is checked after each change. */
  isEnough?: () => boolean;
  /** The watch ends when this resolves. The signals of the client that it is given abort when the watch ends. */
  limit: (cluster: Cluster) => Promise<void>;
}

/** Resolves when the goal seems to be reached. A watch may be out of date, so `readGoal` has to confirm that. */
export async function watchGoal(
  cluster: Cluster,
  which: InstanceName,
  observer: RunObserver,
  { isEnough, limit }: Until,
): Promise<void> {
  const over = new AbortController();
  const expired = limit(cluster.with({ signal: over.signal }));
  let unwatch = (): void => {};
  const seen = new Promise<void>((resolve, reject) => {
    const check = (): void => (observer.ending() || isEnough?.() ? resolve() : undefined);
    const listener: InstanceListener = {
      instance(instance) {
        observer.sawInstance(instance);
        check();
      },
      run(run) {
        observer.sawRun(run);
        check();
      },
    };
    const onError = (error: unknown): void => (isForbidden(error) ? reject(error) : undefined);
    unwatch = watchOneInstance(cluster, which, listener, onError);
    check();
  });
  try {
    await abortable(Promise.race([seen, expired]), cluster.signals);
  } finally {
    unwatch();
    over.abort(new Error('no longer needed'));
  }
}

/** Reads the Instance and its runs from the API server. Returns how the command ends, if that is decided. */
export async function readGoal(
  cluster: Cluster,
  which: InstanceName,
  observer: RunObserver,
): Promise<Ending | undefined> {
  const instance = await cluster.get<Instance>(instanceRef(which));
  const runs = await listRuns(cluster, which);
  observer.read(instance, runs);
  return observer.ending() ?? observer.endingIfDeleted(runs);
}
