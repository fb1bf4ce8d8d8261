// Sets and removes an Instance's schedules. It writes nothing else of the spec, and starts no run.
import { hasNewSpec, type Instance, type Schedule } from '../api/kplan-objects.ts';
import { refOf } from '../api/kube-object.ts';
import { timingOf } from '../instance/schedules/cron.ts';
import { inheritedSchedules, isSwitchedOn, schedulesOf } from '../instance/schedules/schedules.ts';
import { specDigest } from '../instance/spec-digest.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isForbidden } from '../kube/errors.ts';
import { retrying } from '../kube/retry.ts';
import { ownerOf } from '../objects/owner.ts';
import { requestablePlan } from '../package/calls/internal-plans.ts';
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
  /** The positions among the schedules in effect: afterwards for those that were set, and before for those removed. */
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
  const declarations = requestablePlan(pkg, plan).parameters ?? [];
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

/** An entry of the Instance replaces all of the package's for its plan, so an edit starts from a copy of those. */
function entriesToEdit({ spec, status }: Instance, plan: string): Schedule[] {
  const own = (spec.schedules ?? []).filter((each) => each.plan !== plan || isSwitchedOn(each));
  if (own.some((each) => each.plan === plan)) return own;
  return [...own, ...(status?.target?.schedules ?? []).filter((each) => each.plan === plan)];
}

function positionsIn(instance: Instance, chosen: Schedule[]): number[] {
  const all = schedulesOf(instance);
  return chosen.map((schedule) => all.findIndex((each) => sameJson(each, schedule)));
}

export function setSchedule(cluster: Cluster, request: Settings): Promise<ScheduleEdit> {
  // The arguments may come from standard input, which can be read only once.
  let given: Promise<JsonObject> | undefined;
  const args: GivenValues = (declarations) => (given ??= readGiven(request.args, declarations));
  return editSchedules(cluster, request.instance, async (instance) => {
    const entries = entriesToEdit(instance, request.plan);
    const old = scheduleToChange(entries, request);
    const schedule = await checkedSchedule(cluster, instance, old, { ...request, args });
    const isPackages = old && !instance.spec.schedules?.includes(old);
    // With nothing to change, the package's schedule is only switched on again, and goes on following the package.
    const schedules =
      isPackages && request.cron === undefined && sameJson(old, schedule)
        ? entries.filter(({ plan }) => plan !== request.plan)
        : entries.toSpliced(old ? entries.indexOf(old) : entries.length, 1, schedule);
    const after = { ...instance, spec: { ...instance.spec, schedules } };
    return { schedules, positions: positionsIn(after, [schedule]) };
  });
}

/** Removing the Instance's last entry for a plan brings the package's back. Removing the package's switches it off. */
export function removeSchedule(
  cluster: Cluster,
  { instance: name, plan, cron }: Choice,
): Promise<ScheduleEdit> {
  return editSchedules(cluster, name, async (instance) => {
    const inEffect = schedulesOf(instance);
    const ofPlan = inEffect.filter((each) => each.plan === plan);
    if (ofPlan.length === 0) {
      const plans = inEffect.map((each) => each.plan);
      throw new InputError(`Instance ${name} has no schedule for plan ${plan}${didYouMean(plan, plans)}`);
    }
    const removed = cron === undefined ? ofPlan : ofPlan.filter((each) => hasCron(each, cron));
    if (removed.length === 0 || (cron === undefined && removed.length > 1))
      throw new InputError(`choose a schedule of plan ${plan} with --cron; it has ${cronsOf(ofPlan)}`);
    const schedules = entriesToEdit(instance, plan).filter((each) => !removed.includes(each));
    const isPackages = inheritedSchedules(instance).some((each) => each.plan === plan);
    if (isPackages && removed.length === ofPlan.length) schedules.push({ plan, cron: '' });
    return { schedules, positions: positionsIn(instance, removed) };
  });
}
