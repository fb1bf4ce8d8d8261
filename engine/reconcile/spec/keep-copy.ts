// Makes the Instance's copy of a package when its spec is accepted.
import { hasNewSpec } from '../../api/kplan-objects.ts';
import { operatorVersionName } from '../../records/operator-versions.ts';
import { writeCopy } from '../../records/package-copies.ts';
import { isForbidden } from '../../kube/errors.ts';
import type { Package } from '../../package/package.ts';
import { messageOf } from '../../util/errors.ts';
import type { ReconcileContext } from '../context.ts';

/** Call this before `version` becomes the target. If the account may not write Secrets, no copy is kept. */
export async function keepCopy(context: ReconcileContext, version: string, pkg: Package): Promise<void> {
  // A name that is not derived from the content may have been given to other content since.
  const mayDiffer = hasNewSpec(context.instance) && version !== operatorVersionName(pkg);
  if (version === context.status.target?.operatorVersion && !mayDiffer) return;
  try {
    await writeCopy((await context.account()).cluster, context.owner(pkg), version, pkg);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    context.note(`no copy of OperatorVersion ${version} is kept, so do not delete it: ${messageOf(error)}`);
  }
}
