// Deletes an object whose create request was delayed until after its executor had lost the Lease.
import { instanceRef } from '../api/instance-name.ts';
import { type Instance, isFinished, type PlanRun } from '../api/kplan-objects.ts';
import { keyOf, type KubeObject, nameOf, refOf } from '../api/kube-object.ts';
import { listRuns } from '../records/runs.ts';
import type { Cluster } from '../kube/cluster.ts';
import { deleteObject } from '../objects/removing/delete-object.ts';
import { entriesOf, isJob } from '../objects/inventory.ts';
import { isKept, owns } from '../objects/owner.ts';
import { ifServed } from '../objects/removing/remove.ts';
import { messageOf } from '../util/errors.ts';

/** The reconcile that sent the create request. */
interface Sender {
  /** The Instance as that reconcile last knew it. */
  instance: Instance;
  records: Cluster;
  note(text: string): void;
}

// Once the Instance is gone, only a very new object is deleted. An older one may have been left behind on purpose.
const JUST_MADE = 30_000;

/** Never throws. The object stays if a later run may be using it. */
export async function undoLateCreate(created: KubeObject, sender: Sender, account: Cluster): Promise<void> {
  const { instance } = sender;
  // Data is never deleted on a guess, and kplan's own records are not in the inventory.
  if (isKept(created) || !(isJob(created) || isListed(created, instance))) return;
  const [cluster, records] = [account.detached(), sender.records.detached()];
  let unwanted = false;
  const confirm = async (): Promise<boolean> => (unwanted = await isUnwanted(created, instance, records));
  try {
    const live = await cluster.get(refOf(created));
    if (!live || live.metadata.uid !== created.metadata.uid) return;
    if (isKept(live) || !owns(instance.metadata, live) || !(await confirm())) return;
    // A run lists an object before it applies it. So either `confirm` sees it listed, or the delete gets a conflict.
    await deleteObject(cluster, live, { confirm });
    if (unwanted) sender.note(`deleted ${nameOf(created)} again: the request that made it arrived too late`);
  } catch (error) {
    sender.note(`${nameOf(created)} was made by a request that arrived too late: ${messageOf(error)}`);
  }
}

async function isUnwanted(object: KubeObject, known: Instance, records: Cluster): Promise<boolean> {
  const instance = await ifServed(records.get<Instance>(instanceRef(known.metadata)));
  if (!instance || instance.metadata.uid !== known.metadata.uid) {
    const age = records.now() - Date.parse(object.metadata.creationTimestamp ?? '');
    return age < JUST_MADE && !(instance && isListed(object, instance));
  }
  if (!isJob(object)) return !isListed(object, instance);
  const runs = await listRuns(records, instance.metadata);
  return !runs.some((run) => mayUse(run, object, known));
}

function isListed(object: KubeObject, { status }: Instance): boolean {
  const key = keyOf(refOf(object));
  return entriesOf(status?.inventory).some((entry) => keyOf(entry) === key);
}

/** An executor that resumes a run uses the Jobs that it finds. */
function mayUse({ metadata, status }: PlanRun, job: KubeObject, known: Instance): boolean {
  if (status?.jobs?.some(({ uid }) => uid === job.metadata.uid)) return true;
  const { activeRun, preemption } = known.status ?? {};
  return [activeRun, preemption?.pausedRun].includes(metadata.name) && !isFinished(status?.state);
}
