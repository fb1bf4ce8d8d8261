// The argument and the result of the client's `prepareFleet`. They are public.
import type { FleetItem, FleetMember, FleetOutcome, FleetRunOptions, WavePolicy } from '../../fleet/types.ts';
import type { ListRequest, ReadOptions, TriggerRequest, UpdateRequest } from './requests.ts';
import type { Diff } from './results.ts';

/** Asks for the same update, upgrade or plan on each selected Instance. */
export type FleetRequest = ListRequest &
  WavePolicy &
  (
    | (Omit<UpdateRequest, 'instance'> & {
        action: 'update';
        /** Roll an Instance back if its rollout or its check fails. */
        rollbackOnFailure?: boolean;
      })
    | (Omit<TriggerRequest, 'instance'> & {
        action: 'trigger';
        /** An Instance has passed already if the plan began at this time or later, and completed. */
        since?: Date;
      })
  );

/** Instances whose diffs are the same but for their own names. `diff` is that of the first. */
export interface DiffGroup {
  instances: FleetMember[];
  diff: Diff;
}

/** Work on many Instances that has been checked, but not yet begun. */
export interface PreparedFleet {
  /** Every selected Instance, with its wave or with the reason why it has none. */
  readonly items: readonly FleetItem[];
  /** What the user should know, such as a parameter that is dropped. */
  readonly notes: readonly string[];
  /**
   * Shows what an update would do. With `drift`, an Instance on which it runs no plan shows its drift.
   * An Instance whose diff cannot be made is in no group, and is marked as failed in `items`.
   */
  diff(options?: ReadOptions & { drift?: boolean }): Promise<DiffGroup[]>;
  run(options?: FleetRunOptions): Promise<FleetOutcome>;
}
