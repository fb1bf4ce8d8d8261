// Gives an Instance the fingerprints that an executor did not live to store. A run's progress is stored before them,
// which saves each run a write, and a resume does not apply again what is stored as done.
import type { PlanRun } from '../../api/kplan-objects.ts';
import { keyOf } from '../../api/kube-object.ts';
import { isTransient } from '../../kube/errors.ts';
import { isRetryable } from '../../kube/retry.ts';
import {
  fingerprintOf,
  fingerprintsInUse,
  hasDrifted,
  pathsLeftToOthers,
} from '../../objects/fields/fingerprint.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { type Applied, AppliedObjects } from '../../objects/still-live/applied-objects.ts';
import { InputError } from '../../util/errors.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import type { ReconcileContext } from '../context.ts';

/** Call it before a run that had begun is resumed or recorded. It does nothing for any other run. */
export async function recoverFingerprints(context: ReconcileContext, run: PlanRun): Promise<void> {
  const { status } = context;
  const version = run.status?.inputs?.values.operatorVersion;
  if (!run.status || !version || status.activeRun !== run.metadata.name) return;
  const applied = new AppliedObjects(run.status).all();
  const entries = await mapBounded(applied, PARALLEL_REQUESTS, async (each) => {
    const exact = await context.retryTransient(() => withSize(context, each, version));
    const fingerprint = exact ?? each.fingerprint;
    return fingerprint === undefined ? [] : [[keyOf(each.ref), fingerprint] as const];
  });
  const all = { ...status.fingerprints, ...Object.fromEntries(entries.flat()) };
  const fingerprints = fingerprintsInUse({ inventory: status.inventory, fingerprints: all });
  context.apply({ type: 'ObjectsRecorded', records: { fingerprints } });
}

/** The run's own fingerprint leaves out a workload's size. One that is unchanged since can be read for that. */
async function withSize(
  context: ReconcileContext,
  { ref, uid, generation, fingerprint, replicas }: Applied,
  version: string,
): Promise<string | undefined> {
  if (fingerprint === undefined || replicas === undefined) return undefined;
  try {
    const live = await (await context.account()).cluster.get(ref);
    if (live?.metadata.uid !== uid || live.metadata.generation !== generation) return undefined;
    if (hasDrifted(live, fingerprint)) return undefined;
    const preserve = fingerprint.split('\n').slice(2, -1);
    return fingerprintOf(live, pathsLeftToOthers(live, preserve, await context.packageOf(version)));
  } catch (error) {
    // A missing account or package must not keep a finished run from being recorded.
    if (isTransient(error) || !(isRetryable(error) || error instanceof InputError)) throw error;
    return undefined;
  }
}
