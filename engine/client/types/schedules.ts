// The arguments and results of the client's schedule methods. They are public.
import type { JsonObject } from '../../util/json.ts';
import type { InstanceRequest, Values } from './requests.ts';

/** Asks for a schedule to be added or changed. In a changed schedule, what is not given stays as it was. */
export interface SetScheduleRequest extends InstanceRequest {
  plan: string;
  /** Five cron fields, or a macro such as `@daily`. If the plan has several schedules, this chooses one. */
  cron?: string;
  /** An IANA time zone. Default: UTC. */
  timeZone?: string;
  args?: Values;
  /** Arguments that go back to their defaults. */
  reset?: string[];
  /** Keep the plan's other schedules, and add this one beside them. */
  add?: boolean;
}

/** Asks for a schedule to be removed. */
export interface RemoveScheduleRequest extends InstanceRequest {
  plan: string;
  /** Required if the plan has several schedules. */
  cron?: string;
}

/** One schedule of an Instance, and its state. It holds no secret value. */
export interface ScheduleInfo {
  namespace: string;
  instance: string;
  plan: string;
  cron: string;
  timeZone: string;
  args?: JsonObject;
  /** True if the package declares it. An entry of the Instance for the same plan would replace it. */
  fromPackage?: boolean;
  /** When the next run is due. A time in the past means that it is overdue. Absent if there is a `problem`. */
  nextRun?: string;
  lastSuccess?: string;
  lastFailure?: string;
  /** Why the schedule will not run as things are. */
  problem?: {
    reason: 'Invalid' | 'NoController' | 'NoServiceAccount' | 'Suspended' | 'NotRolledOut';
    message: string;
  };
}
