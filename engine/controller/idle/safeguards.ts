// Between runs, protects what a deletion must not take: objects marked to be kept, and the Instance's packages.
import type { Instance } from '../../api/kplan-objects.ts';
import { FINALIZER } from '../../api/labels.ts';
import type { Executor } from '../../executor/executor.ts';
import { createMarkerIfMissing } from '../../removal/orphaning.ts';
import { isMarkedToKeep, isSpared, spareKept } from '../../removal/spare-kept.ts';
import { addMissingCopies } from '../../records/package-copies.ts';
import { isForbidden } from '../../kube/errors.ts';
import { isRetryable } from '../../kube/retry.ts';
import { entriesOf } from '../../objects/inventory.ts';
import { InputError } from '../../util/errors.ts';
import { userOf } from '../records.ts';
import { type Subscriptions, OWNED, type Tenant } from './tenant-watches.ts';

/** The safeguards of one Instance. They make requests only when the watches show that something has changed. */
export class Safeguards {
  private checkedMarks = '';
  private checkedCopies = false;
  private checkedMarker = false;

  constructor(private readonly subscriptions: Subscriptions) {}

  /** Returns false if it should be tried again later. */
  async renew(instance: Instance, executor: Executor): Promise<boolean> {
    try {
      const cluster = await executor.actAs(instance);
      const marks = await this.marksOf(instance, { cluster, user: userOf(instance) });
      if (marks !== this.checkedMarks) await spareKept(cluster, instance).catch(ignoreRefusal);
      this.checkedMarks = marks;
      // One that was created since this controller started has its copies.
      const started = cluster.now() - process.uptime() * 1000;
      if (!this.checkedCopies && Date.parse(instance.metadata.creationTimestamp ?? '') < started)
        await addMissingCopies(cluster, instance).catch(ignoreRefusal);
      this.checkedCopies = true;
      // With the finalizer, it is the controller that deletes the objects, so it must notice --cascade=orphan.
      if (!this.checkedMarker && instance.metadata.finalizers?.includes(FINALIZER)) {
        await createMarkerIfMissing(cluster, instance).catch(ignoreRefusal);
        this.checkedMarker = true;
      }
      return true;
    } catch (error) {
      if (isRetryable(error)) return false;
      throw error;
    }
  }

  /** A text that changes whenever the objects to be spared may have. Empty if nothing is kept or spared. */
  private async marksOf({ metadata, status }: Instance, tenant: Tenant): Promise<string> {
    // With a cleanup plan the objects have no owner reference, so garbage collection deletes none of them.
    if (status?.target?.cleanup) return '';
    const entries = entriesOf(status?.inventory).filter(
      ({ name, namespace }) => name && namespace === metadata.namespace,
    );
    const objects = await Promise.all(
      // A kind that cannot be watched shows in the Drifted condition, and a watch tells when it can.
      entries.map((entry) =>
        this.subscriptions.read(tenant, entry, { labelSelector: OWNED }).catch(() => undefined),
      ),
    );
    const marks = objects.flatMap((object) => {
      if (!object || !(isMarkedToKeep(object) || isSpared(object))) return [];
      const { uid, generation, finalizers } = object.metadata;
      return [[uid, generation, finalizers, isMarkedToKeep(object), isSpared(object)]];
    });
    return marks.length > 0 ? JSON.stringify([status?.revision, marks]) : '';
  }
}

/** Asking again would not help. */
function ignoreRefusal(error: unknown): void {
  if (!isForbidden(error) && !(error instanceof InputError)) throw error;
}
