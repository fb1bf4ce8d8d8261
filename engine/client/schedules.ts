// Implements the client's schedule methods, and says for each schedule when it runs next or why it will not.
import type { Instance, Schedule } from '../api/kplan-objects.ts';
import { controllerFor, controllersOf } from '../executor/controller-presence.ts';
import { accountNameOf } from '../executor/service-account.ts';
import { withSavedState } from '../instance/saved-state.ts';
import { timingOf } from '../instance/schedules/cron.ts';
import {
  inheritedSchedules,
  resultsOf,
  schedulesOf,
  storedEntryOf,
} from '../instance/schedules/schedules.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ignoreRetryable } from '../kube/retry.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { requireInstance } from '../operations/lookup.ts';
import * as edits from '../operations/schedules.ts';
import { scheduleProblem } from '../parameters/schedule-check.ts';
import { timestamp } from '../plan/pass.ts';
import { readPackageOrCopy } from '../records/package-copies.ts';
import { listRuns } from '../records/runs.ts';
import { InputError } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { listInstances } from './lists.ts';
import type { ListRequest } from './types/requests.ts';
import type { RemoveScheduleRequest, ScheduleInfo, SetScheduleRequest } from './types/schedules.ts';
import { SecretFilter } from './secret-filter.ts';

type Problem = ScheduleInfo['problem'];

/** Describes the schedules of one answer. It reads what Instances share only once. */
class ScheduleReader {
  private readonly reads = new Map<string, Promise<unknown>>();

  constructor(private readonly cluster: Cluster) {}

  async hasController({ metadata }: Instance): Promise<boolean> {
    const { namespace } = metadata;
    const controllers = await this.once(`leases/${namespace}`, () => controllersOf(this.cluster, namespace));
    return controllerFor(controllers, metadata) !== undefined;
  }

  /** The Instance must have passed the SecretFilter. */
  async describe(instance: Instance): Promise<ScheduleInfo[]> {
    const schedules = schedulesOf(instance);
    if (schedules.length === 0) return [];
    const { cluster } = this;
    const { namespace, name } = instance.metadata;
    const { operatorVersion } = instance.spec;
    const isRecorded = schedules.every((schedule) => storedEntryOf(instance, schedule));
    const [obstacle, pkg, runs] = await Promise.all([
      this.obstacleOf(instance),
      this.once(`package/${namespace}/${operatorVersion}`, () =>
        readPackageOrCopy(cluster, namespace, operatorVersion).catch(() => undefined),
      ),
      isRecorded ? [] : listRuns(cluster, instance.metadata),
    ]);
    return schedules.map((schedule) => {
      const { plan, cron, timeZone = 'UTC', args } = schedule;
      const { nextRun, error } = this.nextRunOf(instance, schedule);
      const message = error ?? (pkg && scheduleProblem(schedule, pkg));
      const problem: Problem = message ? { reason: 'Invalid', message } : obstacle;
      const fromPackage = inheritedSchedules(instance).includes(schedule) || undefined;
      const state = {
        nextRun: problem ? undefined : nextRun,
        ...resultsOf(instance, schedule, runs),
        problem,
      };
      return { namespace, instance: name, plan, cron, timeZone, args, fromPackage, ...state };
    });
  }

  private nextRunOf(instance: Instance, schedule: Schedule): { nextRun?: string; error?: string } {
    const stored = storedEntryOf(instance, schedule)?.nextRun;
    if (stored) return { nextRun: stored };
    const now = this.cluster.now();
    try {
      return { nextRun: timestamp(timingOf(schedule, instance.metadata, now, now).next) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return { error: error.message };
    }
  }

  private async obstacleOf(instance: Instance): Promise<Problem> {
    const { namespace, name } = instance.metadata;
    if (!(await this.hasController(instance))) {
      const message = `No controller watches Instance ${name} in namespace ${namespace}, so its schedules will not run. To install one: kplan init --image IMAGE`;
      return { reason: 'NoController', message };
    }
    const account = accountNameOf(instance);
    const ref = { apiVersion: 'v1', kind: 'ServiceAccount', namespace, name: account };
    const isMissing = await this.once(`account/${namespace}/${account}`, () =>
      this.cluster.get(ref).then((found) => !found, ignoreRetryable),
    );
    if (isMissing) {
      const message = `The controller acts as ServiceAccount ${account}, which does not exist, so the schedules of Instance ${name} will not run. For the fix: kplan doctor --instance ${name} -n ${namespace}`;
      return { reason: 'NoServiceAccount', message };
    }
    if (instance.spec.suspend)
      return { reason: 'Suspended', message: `Instance ${name} is suspended, so its schedules are paused.` };
    if (withSavedState(instance).status?.previous) return undefined;
    const message = `The schedules of Instance ${name} begin when its first rollout is complete.`;
    return { reason: 'NotRolledOut', message };
  }

  private once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.reads.has(key)) this.reads.set(key, read());
    return this.reads.get(key) as Promise<T>;
  }
}

export async function listSchedules(cluster: Cluster, request: ListRequest): Promise<ScheduleInfo[]> {
  const instances = await listInstances(cluster, request);
  // A mistyped name must not look like an Instance that has no schedules.
  if (instances.length === 0 && request.instance !== undefined && !request.allNamespaces)
    await requireInstance(cluster, request.instance);
  const reader = new ScheduleReader(cluster);
  return (await mapBounded(instances, PARALLEL_REQUESTS, (instance) => reader.describe(instance))).flat();
}

/** Returns the edited schedules, as they are in `shown`. */
async function finishEdit(
  cluster: Cluster,
  edit: edits.ScheduleEdit,
  shown: Instance,
): Promise<ScheduleInfo[]> {
  const reader = new ScheduleReader(cluster);
  if (!(await reader.hasController(edit.after))) await edits.observeWithoutController(cluster, edit);
  const all = await reader.describe(await new SecretFilter(cluster).instance(shown));
  return all.filter((_, position) => edit.positions.includes(position));
}

export async function setSchedule(cluster: Cluster, request: SetScheduleRequest): Promise<ScheduleInfo> {
  const edit = await edits.setSchedule(cluster, request);
  const [schedule] = await finishEdit(cluster, edit, edit.after);
  if (!schedule) throw new Error(`the API server did not store the schedule of ${request.plan}`);
  return schedule;
}

export async function removeSchedule(
  cluster: Cluster,
  request: RemoveScheduleRequest,
): Promise<ScheduleInfo[]> {
  const edit = await edits.removeSchedule(cluster, request);
  const removed = await finishEdit(cluster, edit, edit.before);
  return removed.map(({ nextRun, problem, ...schedule }) => schedule);
}
