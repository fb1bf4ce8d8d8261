// The public types of work on many Instances. This file imports no type that a user of the library may lack.
import type { RunOptions } from '../operations/outcome.ts';

/** Names one Instance of a fleet. */
export interface FleetMember {
  namespace: string;
  instance: string;
}

/** Says in what order the Instances are begun, and what counts as passed. */
export interface WavePolicy {
  /** Cumulative sizes, such as `1,25%,100%`. Default: `1,100%`. */
  waves?: string;
  /** A plan that must also be COMPLETE before an Instance has passed. */
  check?: string;
  /** With more failures than this, no further Instance is begun. Default: 0. */
  maxFailures?: number;
  /** How many Instances of a wave are worked on at once. Default: 25. */
  parallel?: number;
}

/** Tells how far one Instance has come. */
export interface FleetItem extends FleetMember {
  /** `unfinished`: it was begun, but has not ended. `skipped`: the request does not apply to it. */
  state: 'notBegun' | 'running' | 'passed' | 'failed' | 'unfinished' | 'skipped';
  /** The first wave is 1. An Instance that is skipped, refused or beyond the last wave has none. */
  wave?: number;
  /** What is being done or, once the Instance has failed, what failed. */
  step?: 'diff' | 'rollout' | 'plan' | 'check' | 'rollback';
  /** What it waits for, why it failed, or why it was not begun. */
  message?: string;
  /** The run that failed or is unfinished. */
  run?: string;
  /** It had passed before this call, so nothing was done to it. */
  passedEarlier?: boolean;
  /** What became of `rollbackOnFailure`. */
  rollback?: { state: 'complete' | 'failed' | 'unfinished' | 'notBegun'; message?: string };
}

/** The options of a fleet's `run`. Once `signal` aborts, nothing more is begun. */
export interface FleetRunOptions extends Omit<RunOptions, 'wait'> {
  /** Called after each change of an item. The object may be edited afterwards. */
  onItem?(item: FleetItem): void;
}

/** Tells how a fleet's `run` ended. */
export interface FleetOutcome {
  /** `failed`: more Instances failed than `maxFailures` allows. `unfinished`: some have not ended or are suspended. */
  state: 'complete' | 'failed' | 'unfinished';
  items: FleetItem[];
}
