// Lists everything that can change an Instance's status. transition.ts says what each event does.
import type { Instance, InstanceStatus, Lock, PlanRun, Rollout } from '../api/kplan-objects.ts';
import type { Declarations } from './owed-plans.ts';

/** What the finally steps of the active run need, in case its PlanRun is deleted. */
export type PendingFinally = NonNullable<InstanceStatus['pendingFinally']>;

/** The status fields that describe the Instance's objects. They never affect its state. */
export type ObjectRecords = Pick<
  InstanceStatus,
  'inventory' | 'fingerprints' | 'sources' | 'removals' | 'rendered' | 'reachedTemplates' | 'reachedSizes'
>;

/** What the controller found when it compared the objects with what was applied. */
export type Drift =
  | { is: 'drifted'; message: string }
  | { is: 'unobservable'; message: string }
  | { is: 'inSync' }
  | { is: 'ignored' };

/**
 * `read` is the Instance whose spec was read. The spec may have changed again since then.
 * `watchesHealth` says that the executor checks the objects' health between runs, as a controller does.
 */
type SpecEvent =
  /** The spec is valid. `plans` are those that its change calls for. */
  | {
      type: 'SpecAccepted';
      read: Instance;
      target: Rollout;
      sources: InstanceStatus['sources'];
      certificates?: InstanceStatus['certificates'];
      /** The certificate parameters that changed because their time had come. */
      renewed?: string[];
      plans: string[];
      pkg: Declarations;
      watchesHealth: boolean;
    }
  | { type: 'SpecRefused'; read: Instance; error: string }
  /** The new spec is known to differ from the observed one only in its schedules. */
  | { type: 'SchedulesEdited' }
  /** The Instance came from a backup. `interrupted` says that a lifecycle run was active when that was taken. */
  | { type: 'Restored'; saved: InstanceStatus; interrupted: boolean; watchesHealth: boolean };

type RunEvent =
  /** kplan is creating this run: that of an owed plan, or one for the finally steps of a deleted run. */
  | { type: 'RunNamed'; name: string }
  /** An executor starts or resumes the run. */
  | { type: 'RunStarted'; run: PlanRun }
  /** The active run waits for this, or with no `cause` it no longer waits. */
  | { type: 'RunWaiting'; cause: string | undefined }
  | { type: 'FinallyChanged'; pending: PendingFinally }
  /** A Remember task has changed the state. */
  | { type: 'StateChanged'; state: InstanceStatus['state']; remembered: string[] }
  /**
   * The active run has finished. `isFailedCheck` says that it failed, and that its plan has `check: true`.
   * `calledChecks` has the failure of each such plan that it called, or null if that passed.
   */
  | { type: 'RunEnded'; run: PlanRun; isFailedCheck: boolean; calledChecks?: Record<string, string | null> }
  /** The active run's PlanRun was deleted, and no finally steps are left to run. */
  | { type: 'RunDeleted' }
  /**
   * These runs have finished, though they may never have been active. Their results are kept after their PlanRuns are
   * deleted.
   */
  | { type: 'ResultsSeen'; runs: PlanRun[] };

type DeletionEvent =
  | { type: 'DeletionStarted'; runsCleanup: boolean }
  /** The removal of the objects waits for something. */
  | { type: 'RemovalWaiting'; message: string };

/** These come from the controller, while no run is active. */
type IdleEvent =
  /** `problem` is absent if every object is healthy. */
  | { type: 'HealthChecked'; problem: string | undefined }
  | { type: 'DriftChecked'; drift: Drift }
  /** This plan must run in order to repair drift. */
  | { type: 'RepairRequested'; plan: string }
  | {
      type: 'SchedulesChecked';
      schedules: InstanceStatus['schedules'];
      scheduledPlans: InstanceStatus['scheduledPlans'];
      problems: string[];
    };

/** This comes from the controller, also while a run is active. */
type TriggerEvent = {
  type: 'TriggersChecked';
  triggers: InstanceStatus['triggers'];
  trouble?: { reason: 'CannotSee' | 'BackingOff'; message: string };
};

type ExecutorEvent =
  | { type: 'Locked'; lock: Lock }
  | { type: 'Unlocked' }
  /** The next piece of work needs something that is missing or forbidden. */
  | { type: 'Blocked'; message: string }
  | { type: 'Unblocked' }
  /** Replaces the fields that it names. */
  | { type: 'ObjectsRecorded'; records: ObjectRecords };

/** Something that happened to an Instance. */
export type InstanceEvent = SpecEvent | RunEvent | DeletionEvent | IdleEvent | TriggerEvent | ExecutorEvent;

/** The event of one type. */
export type EventOf<Type extends InstanceEvent['type']> = Extract<InstanceEvent, { type: Type }>;

/** A table with one function for each type of event. A missing entry does not compile. */
export type EventTable<Input, Result> = {
  [Type in InstanceEvent['type']]: (input: Input, event: EventOf<Type>) => Result;
};

/** Calls the table's function for the event. */
export function dispatch<Input, Result>(
  table: EventTable<Input, Result>,
  input: Input,
  event: InstanceEvent,
): Result {
  return (table[event.type] as (input: Input, event: InstanceEvent) => Result)(input, event);
}
