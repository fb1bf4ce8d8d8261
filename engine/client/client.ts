// The library's interface. The CLI, fleets and users' programs all act on Instances and runs through it.
import type { Instance, OperatorVersion, PlanRun } from '../api/kplan-objects.ts';
import type { ObjectRef } from '../api/kube-object.ts';
import type { LogEvent, Outcome, RunOptions, UninstallOutcome } from '../operations/outcome.ts';
import type { JsonObject } from '../util/json.ts';
import type { FleetRequest, PreparedFleet } from './types/fleets.ts';
import type {
  InstanceSnapshot,
  JobLogEvent,
  ObjectHealth,
  Snapshot,
  VisibleNamespaces,
} from './types/live.ts';
import type { PackageInfo } from './types/package-info.ts';
import type {
  ApproveRequest,
  CancelRequest,
  ChangeRequest,
  InstallRequest,
  InstanceRequest,
  ListRequest,
  PrepareOptions,
  ReadOptions,
  RunRequest,
  TriggerRequest,
  UninstallRequest,
  UpdateRequest,
} from './types/requests.ts';
import type { Approval, Diff, PreparedChange, Status, WatchEvent } from './types/results.ts';
import type { RemoveScheduleRequest, ScheduleInfo, SetScheduleRequest } from './types/schedules.ts';
import type { TriggerInfo } from './types/triggers.ts';

/** One connection to a cluster. Its methods may run at the same time, each in any namespace. */
export interface Client {
  /** The namespace of each request that names none. */
  readonly namespace: string;
  /** The kubeconfig's context. It is absent if the client uses a pod's ServiceAccount. */
  readonly context: string | undefined;
  /** The API server's time in milliseconds, to within a second. Compare timestamps with this. */
  now(): number;

  install(request: InstallRequest, options?: RunOptions): Promise<Outcome>;
  /** With `package`, this is an upgrade. */
  update(request: UpdateRequest, options?: RunOptions): Promise<Outcome>;
  /** Goes back to the last complete rollout or, if that is running now, to the one before it. */
  rollback(request: InstanceRequest, options?: RunOptions): Promise<Outcome>;
  /** Checks an install, update or rollback and writes nothing, so that it can be shown before it is applied. */
  prepare(request: ChangeRequest, options?: PrepareOptions): Promise<PreparedChange>;
  /** Checks an update or a plan for many Instances, divides them into waves, and writes nothing. */
  prepareFleet(request: FleetRequest, options?: PrepareOptions): Promise<PreparedFleet>;
  /** Shows what `update` would do. If that would run no plan, it shows the drift. */
  diff(request: UpdateRequest, options?: PrepareOptions): Promise<Diff>;
  uninstall(request: UninstallRequest, options?: RunOptions): Promise<UninstallOutcome>;
  /** Lists what `uninstall` would delete only because of `purge`. */
  previewPurge(request: Omit<UninstallRequest, 'purge'>, options?: ReadOptions): Promise<ObjectRef[]>;

  trigger(request: TriggerRequest, options?: RunOptions): Promise<Outcome>;
  /** Makes the checks of `trigger`, and writes nothing. It shows what the plan would do, if that can be worked out. */
  previewTrigger(request: TriggerRequest, options?: PrepareOptions): Promise<{ diff?: Diff }>;
  /** Continues an unfinished run or rollout. After FAILED or CANCELLED, it starts a new run of that plan. */
  resume(request: RunRequest, options?: RunOptions): Promise<Outcome>;
  cancel(request: CancelRequest, options?: RunOptions): Promise<Outcome>;
  /** Approves every task of the run that is waiting for approval now. */
  approve(request: ApproveRequest): Promise<Approval>;

  status(request: RunRequest, options?: ReadOptions): Promise<Status>;
  /** Returns the values that were given to the Instance's Helm chart. They may be secret. */
  chartValues(request: InstanceRequest, options?: ReadOptions): Promise<JsonObject>;
  /** Lists the Instance's runs, newest first. */
  history(request: InstanceRequest, options?: ReadOptions): Promise<PlanRun[]>;
  /** Waits until the run ends or the signal aborts, and returns the run as last seen. It executes nothing. */
  follow(request: RunRequest, options?: Pick<RunOptions, 'signal' | 'onRun'>): Promise<PlanRun>;
  /** Yields what the run's Jobs and commands printed. With `follow`, it continues until the run ends. */
  logs(request: RunRequest, options?: ReadOptions & { follow?: boolean }): AsyncIterable<LogEvent>;

  /** Lists Instances, sorted by namespace and name. */
  list(request?: ListRequest, options?: ReadOptions): Promise<Instance[]>;
  /** Lists runs, newest first. */
  listRuns(request?: ListRequest, options?: ReadOptions): Promise<PlanRun[]>;
  listVersions(request?: Omit<ListRequest, 'instance'>, options?: ReadOptions): Promise<OperatorVersion[]>;
  /** Yields each Instance, then `synced`, then every change, until the signal aborts or the client is closed. */
  watch(request?: ListRequest, options?: ReadOptions): AsyncIterable<WatchEvent<Instance>>;
  /** Does for runs what `watch` does for Instances. */
  watchRuns(
    request?: ListRequest & { unfinished?: boolean },
    options?: ReadOptions,
  ): AsyncIterable<WatchEvent<PlanRun>>;
  /** Yields one Instance with its runs and children, again after each change. It is undefined while there is none. */
  watchInstance(
    request: InstanceRequest,
    options?: ReadOptions,
  ): AsyncIterable<Snapshot<InstanceSnapshot | undefined>>;
  /** Yields the health of an Instance's objects and of their pods, again after each change. */
  watchObjects(request: InstanceRequest, options?: PrepareOptions): AsyncIterable<Snapshot<ObjectHealth[]>>;
  /** Follows the logs of all of a run's Jobs at the same time, until the run has ended. */
  watchLogs(request: RunRequest, options?: ReadOptions): AsyncIterable<JobLogEvent>;
  /** Says where the user may list Instances. `also` names namespaces to try if they cannot be listed. */
  visibleNamespaces(request?: { also?: string[] }, options?: ReadOptions): Promise<VisibleNamespaces>;
  /** Reads the parameters and plans of a stored package. */
  describeVersion(
    request: { operatorVersion: string; namespace?: string },
    options?: ReadOptions,
  ): Promise<PackageInfo>;
  /** Whether a controller would execute the Instance's runs. If not, the methods of this client execute them. */
  hasController(request: InstanceRequest, options?: ReadOptions): Promise<boolean>;

  /** Lists triggers with their firings, and says why one cannot fire. */
  listTriggers(request?: ListRequest, options?: ReadOptions): Promise<TriggerInfo[]>;
  /** Lists schedules with their next run and last results, and says why one will not run. */
  listSchedules(request?: ListRequest, options?: ReadOptions): Promise<ScheduleInfo[]>;
  /** For each of these Instances that no controller watches, says which triggers and schedules are not active. */
  controllerWarnings(instances: Instance[], options?: ReadOptions): Promise<string[]>;
  /** Checks and then adds or changes one schedule. It starts no run. */
  setSchedule(request: SetScheduleRequest): Promise<ScheduleInfo>;
  /** Returns what it has removed. */
  removeSchedule(request: RemoveScheduleRequest): Promise<ScheduleInfo[]>;

  /** Ends all requests and watches, so that the process can exit. */
  close(): void;
}
