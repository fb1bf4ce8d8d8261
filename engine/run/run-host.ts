import type { PlanRun, PlanRunStatus } from '../api/kplan-objects.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import type { Package } from '../package/package.ts';
import { type Frame, itemOf, visibleOutputs } from '../plan/frame.ts';
import type { InstanceServices } from '../tasks/run-services.ts';
import type { Scope } from '../template/scope.ts';
import type { Redact } from '../util/redact.ts';
import type { RunSecrets } from './run-secrets.ts';

/** What a run needs from the executor that holds its Instance's claim. */
export interface RunHost {
  /** The executor's own identity, for the PlanRun. It outlives `signal` long enough for a last write. */
  records: Cluster;
  /** The Instance's identity, for all that the package reads and writes. */
  cluster: Cluster;
  /** Leaves the run as it is, for another executor to resume. */
  signal: AbortSignal;
  /** The name of the executor's Lease. */
  executor: string;
  /** Throws if the Lease may have lapsed. */
  assertClaim(): void;
  package: Package;
  owner: Owner;
  /** As frozen when the run began. */
  scope: Scope;
  redact: Redact;
  secrets: RunSecrets;
  instance: InstanceServices;
  /** Called after each change. The status is edited in place afterwards. */
  onChange(run: PlanRun): void;
}

export function scopeAt(base: Scope, status: PlanRunStatus, frame: Frame): Scope {
  const item = itemOf(frame);
  return {
    ...base,
    run: frame.inFinally ? { ...base.run, failed: status.stop !== undefined } : base.run,
    outputs: visibleOutputs(status, frame),
    ...(item === undefined ? {} : { item }),
  };
}

/** As `scopeAt`, with outputs and items as they really are, not masked as the status has them. */
export function trueScopeAt(host: RunHost, status: PlanRunStatus, frame: Frame): Scope {
  return host.secrets.revealScope(scopeAt(host.scope, status, frame));
}
