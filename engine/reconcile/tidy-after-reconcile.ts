// Tidies up at the end of a reconcile. Each part makes requests only when something has changed that calls for it.
import { KEEP_ANNOTATIONS } from '../objects/owner.ts';
import { isRetryable } from '../kube/retry.ts';
import { deleteObjects } from '../objects/removing/remove.ts';
import { partsOfCopy } from '../records/package-copies.ts';
import { removeUnusedVersions } from '../records/unused-versions.ts';
import { areStillUsed } from '../records/version-users.ts';
import { versionsInUse } from '../records/versions-in-use.ts';
import { createMarker } from '../removal/orphaning.ts';
import { spareKept } from '../removal/spare-kept.ts';
import { messageOf } from '../util/errors.ts';
import type { ReconcileContext } from './context.ts';

export async function tidyAfterReconcile(context: ReconcileContext): Promise<void> {
  const { instance, atStart: before } = context;
  if (context.store.gone || instance.metadata.deletionTimestamp) return;
  const attempt = (work: Promise<void>, failure: string): Promise<void> =>
    work.catch((error: unknown) => {
      if (!isRetryable(error)) throw error;
      context.note(`${failure}: ${messageOf(error)}`);
    });
  if (instance.status?.firstUid && !before.status?.firstUid) {
    const marking = context.account().then(({ cluster }) => createMarker(cluster, instance));
    await attempt(marking, 'until a plan has run, --cascade=orphan may go unnoticed');
  }
  const released = versionsInUse(before).filter((version) => !versionsInUse(instance).includes(version));
  if (released.length > 0) await attempt(releaseVersions(context, released), 'old packages were not removed');
  // This only saves requests: without the annotation's name, no run can have applied it.
  const texts = [
    ...[...context.packages].flatMap(({ files }) => Object.values(files)),
    JSON.stringify(instance.spec),
  ];
  if (context.runs.size > 0 && texts.some((text) => KEEP_ANNOTATIONS.some((name) => text.includes(name)))) {
    const sparing = context.account().then(({ cluster }) => spareKept(cluster, instance));
    await attempt(sparing, 'kubectl delete could still remove objects that kept objects need');
  }
}

async function releaseVersions(context: ReconcileContext, released: string[]): Promise<void> {
  // After a crash, the stored status must not name what is gone.
  await context.save();
  const { cluster } = await context.account();
  const { metadata } = context.instance;
  for (const version of released) await deleteObjects(cluster, await partsOfCopy(cluster, metadata, version));
  if (await areStillUsed(cluster, metadata.namespace, released)) return;
  for (const { name } of await removeUnusedVersions(cluster, metadata.namespace, { released }))
    context.note(`deleted OperatorVersion ${name}, which no Instance uses`);
}
