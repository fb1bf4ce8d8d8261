// Sets and removes an Instance's schedules. It writes nothing else of the spec, and starts no run.
import { hasNewSpec, type Instance, type Schedule } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { timingOf } from '../instance/schedules/cron.ts';
import { specDigest } from '../instance/spec-digest.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isForbidden } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { ownerOf } from '../objects/owner.ts';
import { planOf } from '../package/offline-scope.ts';
import type { Parameter } from '../package/package.ts';
import { unknownParameter } from '../package/parameters/given-values.ts';
import { givenInUse, splitSecrets, storeGiven } from '../parameters/given-secrets.ts';
import { resolveArguments } from '../parameters/plan-arguments.ts';
import { scheduleProblem } from '../parameters/schedule-check.ts';
import { secretReference } from '../parameters/value-from.ts';
import { storeEvents } from '../records/instance-status.ts';
import { listRuns } from '../records/runs.ts';
import { InputError } from '../util/errors.ts';
import { type Json, type JsonObject, sameJson } from '../util/json.ts';
import { didYouMean } from '../util/suggest.ts';
import { type GivenValues, readGiven, requireChangeable } from './changes/change.ts';
import { required, requirePackage } from './lookup.ts';

/** A ScheduleEdit is the result of setting or removing schedules. */
export interface ScheduleEdit {
  before: Instance;
  after: Instance;
  /** The positions of the schedules: in the new spec if they were set, and in the old spec if they were removed. */
  positions: number[];
}

interface Choice {
  instance: string;
  plan: string;
  cron?: string;
}

interface Settings extends Choice {
  timeZone?: string;
  args?: GivenValues;
  reset?: string[];
  add?: boolean;
}

function normalized(cron: string): string {
  return cron.trim().replaceAll(/\s+/g, ' ');
}

function hasCron(schedule: Schedule, cron: string | undefined): boolean {
  return cron !== undefined && normalized(schedule.cron) === normalized(cron);
}

function cronsOf(schedules: Schedule[]): string {
  return schedules.map(({ cron }) => `"${cron}"`).join(', ');
}

/** Returns the schedule that the request changes, or undefined if it adds one. */
function scheduleToChange(schedules: Schedule[], { plan, cron, add }: Settings): Schedule | undefined {
  const ofPlan = schedules.filter((each) => each.plan === plan);
  const same = ofPlan.find((each) => hasCron(each, cron));
  if (same || add) return same;
  if (ofPlan.length <= 1) return ofPlan[0];
  throw new InputError(
    `plan ${plan} has several schedules: ${cronsOf(ofPlan)}. Choose one with --cron, or add another with --add`,
  );
}

function keptArguments(
  old: Schedule | undefined,
  reset: string[],
  declarations: Parameter[],
): [string, Json][] {
  const args = old?.args ?? {};
  const known = [...declarations.map(({ name }) => name), ...Object.keys(args)];
  const unknown = reset.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new InputError(unknownParameter(unknown, known));
  return Object.entries(args).filter(([name]) => !reset.includes(name));
}

/** Checks the schedule, and only then stores its secret arguments. Fields that are not given stay as they were. */
async function checkedSchedule(
  cluster: Cluster,
  instance: Instance,
  old: Schedule | undefined,
  request: Settings,
): Promise<Schedule> {
  const { plan, cron = old?.cron, timeZone = old?.timeZone, reset = [] } = request;
  const pkg = await requirePackage(cluster, instance.spec.operatorVersion);
  const declarations = planOf(pkg, plan).parameters ?? [];
  if (cron === undefined) throw new InputError(`a new schedule needs a time, such as --cron '0 3 * * *'`);
  timingOf({ plan, cron, timeZone }, instance.metadata, cluster.now(), cluster.now());

  const { plain: given, secrets } = splitSecrets(await readGiven(request.args, declarations), declarations);
  const kept = keptArguments(old, reset, declarations).filter(([name]) => !Object.hasOwn(secrets, name));
  const plain = { ...Object.fromEntries(kept), ...given };
  const placeholders = Object.keys(secrets).map((name) => [name, secretReference('given', name)] as const);
  const problem = scheduleProblem(
    { plan, cron, args: { ...plain, ...Object.fromEntries(placeholders) } },
    pkg,
  );
  if (problem) throw new InputError(problem);
  await required(resolveArguments(cluster, cluster.namespace, declarations, { plain, secrets })).catch(
    (error: unknown) => {
      // The controller reads referenced values with the Instance's rights, which may be greater than the user's.
      if (!isForbidden(error)) throw error;
    },
  );

  const runs = Object.keys(secrets).length > 0 ? await listRuns(cluster, instance.metadata) : [];
  const inUse = [...givenInUse(instance), ...runs.map(({ spec }) => spec.args)];
  const args = { ...plain, ...(await storeGiven(cluster, ownerOf(instance, pkg.operator), secrets, inUse)) };
  return { plan, cron, timeZone, args: Object.keys(args).length > 0 ? args : undefined };
}

/** Reads the Instance and writes what `edit` makes of it. If anyone else writes in between, it starts again. */
function editSchedules(
  cluster: Cluster,
  name: string,
  edit: (instance: Instance) => Promise<{ schedules: Schedule[]; positions: number[] }>,
): Promise<ScheduleEdit> {
  const attempt = async (): Promise<ScheduleEdit> => {
    const before = await requireChangeable(cluster, name);
    const { schedules, positions } = await edit(before);
    if (sameJson(schedules, before.spec.schedules ?? [])) return { before, after: before, positions };
    // kplan 0.1.0 stored no digest. Without one, an executor would take this edit for a request to retry the rollout.
    const needsDigest = before.status?.failedRun && !before.status.specDigest && !hasNewSpec(before);
    const { resourceVersion } = (needsDigest ? await markObserved(cluster, before) : before).metadata;
    const patch = {
      metadata: { resourceVersion },
      spec: { schedules: schedules.length > 0 ? schedules : null },
    };
    return { before, after: await cluster.patch<Instance>(refOf(before), patch), positions };
  };
  return retrying(attempt, { signals: cluster.signals, when: isConflict });
}

async function markObserved(cluster: Cluster, instance: Instance): Promise<Instance> {
  return (await storeEvents(cluster, instance, [{ type: 'SchedulesEdited' }])) ?? instance;
}

/** With no controller, nothing would read the new spec, and the Instance would look as if a change were pending. */
export async function observeWithoutController(
  cluster: Cluster,
  { before, after }: ScheduleEdit,
): Promise<void> {
  const { status, spec } = after;
  const onlySchedulesAreNew = !hasNewSpec(before) || status?.specDigest === specDigest(spec);
  if (!hasNewSpec(after) || !onlySchedulesAreNew || status?.claim) return;
  await markObserved(cluster, after).catch((error: unknown) => {
    // Whoever wrote in between reads the spec too. The schedule is stored in any case.
    if (!isConflict(error) && !isForbidden(error)) throw error;
  });
}

export function setSchedule(cluster: Cluster, request: Settings): Promise<ScheduleEdit> {
  // The arguments may come from standard input, which can be read only once.
  let given: Promise<JsonObject> | undefined;
  const args: GivenValues = (declarations) => (given ??= readGiven(request.args, declarations));
  return editSchedules(cluster, request.instance, async (instance) => {
    const { schedules = [] } = instance.spec;
    const old = scheduleToChange(schedules, request);
    const schedule = await checkedSchedule(cluster, instance, old, { ...request, args });
    const position = old ? schedules.indexOf(old) : schedules.length;
    return { schedules: schedules.toSpliced(position, 1, schedule), positions: [position] };
  });
}

export function removeSchedule(cluster: Cluster, { instance, plan, cron }: Choice): Promise<ScheduleEdit> {
  return editSchedules(cluster, instance, async ({ spec: { schedules = [] } }) => {
    const ofPlan = schedules.filter((each) => each.plan === plan);
    if (ofPlan.length === 0) {
      const plans = schedules.map((each) => each.plan);
      throw new InputError(`Instance ${instance} has no schedule for plan ${plan}${didYouMean(plan, plans)}`);
    }
    const removed = cron === undefined ? ofPlan : ofPlan.filter((each) => hasCron(each, cron));
    if (removed.length === 0 || (cron === undefined && removed.length > 1))
      throw new InputError(`choose a schedule of plan ${plan} with --cron; it has ${cronsOf(ofPlan)}`);
    return {
      schedules: schedules.filter((each) => !removed.includes(each)),
      positions: removed.map((each) => schedules.indexOf(each)),
    };
  });
}
