// The library's entry point. Everything that is exported here must keep working in every later release.
export type { ChartChoice, ChartValuesRequest } from './api/charts.ts';
export type { Instance, OperatorVersion, PlanRun } from './api/kplan-objects.ts';
export type { Client } from './client/client.ts';
export { connect, installManifests, loadPackage } from './client/connect.ts';
export type { DiffGroup, FleetRequest, PreparedFleet } from './client/types/fleets.ts';
export type {
  InstanceSnapshot,
  JobLogEvent,
  ObjectHealth,
  Snapshot,
  VisibleNamespaces,
} from './client/types/live.ts';
export type { PackageInfo, ParameterInfo, PlanInfo } from './client/types/package-info.ts';
export type {
  ApproveRequest,
  CancelRequest,
  ChangeRequest,
  ConnectOptions,
  InstallRequest,
  InstanceRequest,
  ListRequest,
  LoadedPackage,
  PrepareOptions,
  ReadOptions,
  RunRequest,
  TriggerRequest,
  UninstallRequest,
  UpdateRequest,
  Values,
} from './client/types/requests.ts';
export type {
  Approval,
  Diff,
  Manifests,
  PreparedChange,
  Status,
  WatchEvent,
} from './client/types/results.ts';
export type { RemoveScheduleRequest, ScheduleInfo, SetScheduleRequest } from './client/types/schedules.ts';
export type { TriggerInfo } from './client/types/triggers.ts';
export type { FleetItem, FleetMember, FleetOutcome, FleetRunOptions } from './fleet/types.ts';
export type { LogEvent, Outcome, RunOptions, UninstallOutcome } from './operations/outcome.ts';
export { InputError } from './util/errors.ts';
