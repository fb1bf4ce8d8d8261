// Makes the Instance's copy of a package when its spec is accepted.
import { hasNewSpec } from '../api/kplan-objects.ts';
import { operatorVersionName } from '../instance/versions/operator-versions.ts';
import { writeCopy } from '../instance/versions/package-copies.ts';
import { isForbidden } from '../kube/errors.ts';
import type { Package } from '../package/package.ts';
import { messageOf } from '../util/errors.ts';
import type { Session } from './context.ts';

/** Call it before `version` becomes the target. An account that may not write Secrets goes without a copy. */
export async function keepCopy(session: Session, version: string, pkg: Package): Promise<void> {
  // A name that is not derived from the content may have been given to other content since.
  const mayDiffer = hasNewSpec(session.instance) && version !== operatorVersionName(pkg);
  if (version === session.status.target?.operatorVersion && !mayDiffer) return;
  try {
    await writeCopy((await session.account()).cluster, session.owner(pkg), version, pkg);
  } catch (error) {
    if (!isForbidden(error)) throw error;
    session.note(`no copy of OperatorVersion ${version} is kept, so do not delete it: ${messageOf(error)}`);
  }
}
