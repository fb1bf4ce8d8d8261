// This module reports why an Instance is not ready, its drift and its bad schedules, each with the command that helps.
import {
  adviceFor,
  adviceForUnhealthy,
  endSuspension,
  examine,
  fixSchedules,
  putBack,
} from '../../api/explain/advice.ts';
import { type Advice, adviceText } from '../../api/explain/command.ts';
import { adviceForError } from '../../api/explain/problem-advice.ts';
import { summaryOf, triggerWarnings } from '../../api/explain/instance-summary.ts';
import { type Instance, isFinished, type PlanRun, type Problem } from '../../api/kplan-objects.ts';
import { nameOf } from '../../api/kube-object.ts';
import { API_VERSION } from '../../api/labels.ts';
import { causeOf } from '../../api/explain/run-cause.ts';
import { isCoreKind } from '../../health/judge.ts';
import { combine, prefixed, type Trouble } from '../../health/trouble.ts';
import { because } from '../../health/verdict.ts';
import { timingOf } from '../../instance/schedules/cron.ts';
import { schedulesOf } from '../../instance/schedules/schedules.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { NotYetError } from '../../kube/retry.ts';
import { assess } from '../../objects/observing/assess.ts';
import { crashLogOf } from '../../objects/observing/crash-log.ts';
import { ifReadable } from '../../objects/observing/gather-evidence.ts';
import { PARALLEL_REQUESTS } from '../../objects/removing/remove.ts';
import { hasExecutor, historyOf } from '../../operations/lookup.ts';
import {
  describeDrift,
  type LiveObject,
  liveObjectsOf,
  whyRepairIsHeldBack,
} from '../../operations/changes/repair.ts';
import type { Package } from '../../package/package.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { scheduleProblems } from '../../parameters/schedule-check.ts';
import { dereference } from '../../parameters/value-from.ts';
import { counted } from '../../util/counted.ts';
import { InputError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { mapBounded } from '../../util/map-bounded.ts';
import { redactorOf } from '../../util/redact.ts';
import type { Finding } from './finding.ts';

/** This is one thing that is wrong with an Instance. */
interface Report {
  message: string;
  log?: string[];
  advice: Advice[];
}

// Without --instance, this many Instances are explained. Each costs a few requests.
const MOST_EXPLAINED = 5;

function asFinding({ message, log, advice }: Report, clusterFlags: string[]): Finding {
  const fix = advice.map((each) => adviceText(each, clusterFlags));
  return { check: 'instance', severity: 'warning', message, log, mend: fix };
}

/** Returns the run that is active, or the one whose failure keeps the Instance from being ready. */
function decidingRun({ status = {} }: Instance, history: PlanRun[]): PlanRun | undefined {
  const name = status.activeRun ?? status.failedRun;
  if (name) return history.find(({ metadata }) => metadata.name === name);
  return history.find(({ spec, status: run }) => run?.state === 'FAILED' && status.failedChecks?.[spec.plan]);
}

/** The run has the latest cause. The Ready condition gets it only after it has lasted. */
async function runReport(cluster: Cluster, instance: Instance): Promise<Report | undefined> {
  const { name } = instance.metadata;
  const { ready, cause: stored } = summaryOf(instance);
  if (ready && !instance.status?.activeRun) return undefined;
  const run = decidingRun(instance, (await ifReadable(historyOf(cluster, instance))) ?? []);
  const cause = run && causeOf(run);
  // A user who may only view cannot read Leases.
  const isExecuted = (await ifReadable(hasExecutor(cluster, instance))) ?? true;
  const advice = adviceFor(instance, run, isExecuted);
  if (!run || isFinished(run.status?.state))
    return ready ? undefined : { message: `${name} is not ready: ${stored}`, log: cause?.log, advice };
  return ready && advice.length === 0
    ? undefined
    : { message: describeWait(run, ready, isExecuted), log: cause?.log, advice };
}

function describeWait(run: PlanRun, ready: boolean, isExecuted: boolean): string {
  const { instance, plan } = run.spec;
  const idle = isExecuted ? '' : ', and nothing is executing it';
  const waits = because(`plan ${plan} is not complete yet${idle}`, causeOf(run)?.message);
  return `${instance} is ${ready ? 'ready, but' : 'not ready:'} ${waits}`;
}

/** Only Kubernetes' own kinds are judged here. A package's rules can add to their verdicts, but not overrule them. */
async function troubleOf(cluster: Cluster, objects: LiveObject[]): Promise<Trouble | undefined> {
  const judged = objects.flatMap(({ live }) => (live && isCoreKind(live) ? [live] : []));
  // A budget only repeats the trouble of its workload.
  judged.sort((a, b) => Number(a.kind === 'PodDisruptionBudget') - Number(b.kind === 'PodDisruptionBudget'));
  const troubles = await mapBounded(judged, PARALLEL_REQUESTS, async (live) => {
    const verdict = await ifReadable(assess(live, cluster));
    return verdict && verdict.state !== 'healthy' ? [prefixed(`${nameOf(live)}: `, verdict)] : [];
  });
  return combine(troubles.flat());
}

function logOf(
  cluster: Cluster,
  problem: Problem | undefined,
  secrets: Json[],
): Promise<string[] | undefined> {
  if (problem?.type !== 'CrashLoop') return Promise.resolve(undefined);
  return ifReadable(crashLogOf(problem, cluster, (more) => redactorOf([...secrets, ...more])));
}

/** Without a controller nothing updates the Ready condition between runs, so the objects themselves are read. */
async function healthReport(
  cluster: Cluster,
  instance: Instance,
  objects: LiveObject[],
): Promise<Report | undefined> {
  const trouble = await troubleOf(cluster, objects);
  if (!trouble) return undefined;
  const { metadata, status } = instance;
  const hasSecrets = [status?.target, status?.replaced].some((each) => each?.secrets);
  const secrets = hasSecrets ? await ifReadable(new FrozenValues(cluster, metadata).all()) : [];
  return {
    message: `${metadata.name} is not ready: ${redactorOf(secrets ?? [])(trouble.reason)}`,
    log: secrets && (await logOf(cluster, trouble.problem, secrets)),
    advice: adviceForUnhealthy(instance, trouble.problem),
  };
}

/** Returns the first Secret or ConfigMap that a parameter refers to and that is missing. */
async function sourceReport(
  cluster: Cluster,
  { metadata, spec }: Instance,
  pkg: Package,
): Promise<Report | undefined> {
  try {
    await ifReadable(dereference(spec.parameters ?? {}, pkg.parameters, cluster, metadata.namespace));
    return undefined;
  } catch (error) {
    // The executor reports a value that is wrong, in the Instance's status.
    if (error instanceof InputError) return undefined;
    if (!(error instanceof NotYetError)) throw error;
    return { message: `${metadata.name} cannot read ${error.message}`, advice: adviceForError(error) };
  }
}

function driftReport(instance: Instance, objects: LiveObject[]): Report | undefined {
  const { metadata, spec, status } = instance;
  const drifted = objects.filter(({ drift }) => drift);
  if (drifted.length === 0 || spec.drift === 'ignore') return undefined;
  const reported = status?.conditions?.find(
    ({ type, status: holds }) => type === 'Drifted' && holds === 'True',
  );
  // The controller's message also says why it has not repaired the drift.
  const what = (spec.drift === 'repair' && reported?.message) || describeDrift(drifted);
  const advice = [...(whyRepairIsHeldBack(instance) ? [endSuspension(metadata)] : []), putBack(metadata)];
  return { message: `${metadata.name} has drifted: ${what}`, advice };
}

function scheduleReport(instance: Instance, pkg: Package, now: number): Report | undefined {
  const { metadata } = instance;
  const problems = scheduleProblems(instance, pkg);
  for (const schedule of schedulesOf(instance)) {
    try {
      timingOf(schedule, metadata, now, now);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(error.message);
    }
  }
  if (problems.length === 0) return undefined;
  return {
    message: `${metadata.name} has a bad schedule: ${problems.join('; ')}`,
    advice: [fixSchedules(metadata)],
  };
}

export async function instanceFindings(
  cluster: Cluster,
  { instance, package: pkg }: { instance: Instance; package: Package },
  clusterFlags: string[],
): Promise<Finding[]> {
  const { metadata, status = {} } = instance;
  if (!metadata.uid) return [];
  const isIdle = status.previous && !status.owed?.length && !status.activeRun;
  const objects = isIdle && !metadata.deletionTimestamp ? await liveObjectsOf(cluster, instance) : [];
  const [health, run] = await Promise.all([
    healthReport(cluster, instance, objects),
    runReport(cluster, instance),
  ]);
  // What the controller has stored as Unhealthy is the same trouble, seen earlier.
  const isSame = health && summaryOf(instance).reason === 'Unhealthy';
  const reports = [
    scheduleReport(instance, pkg, cluster.now()),
    ...triggerWarnings(instance).map((text) => ({ message: `${metadata.name}: ${text}`, advice: [] })),
    isSame ? undefined : run,
    health,
    driftReport(instance, objects),
    await sourceReport(cluster, instance, pkg),
  ].filter((report) => report !== undefined);
  if (reports.length === 0)
    return [{ check: 'instance', severity: 'ok', message: `${metadata.name} is ready` }];
  return reports.map((report) => asFinding(report, clusterFlags));
}

/** Reports the namespace's Instances whose status shows a trouble. It does not read their objects. */
export async function namespaceFindings(cluster: Cluster, clusterFlags: string[]): Promise<Finding[]> {
  const query = { apiVersion: API_VERSION, kind: 'Instance', namespace: cluster.namespace };
  const troubled = ((await ifReadable(cluster.list<Instance>(query))) ?? []).filter((instance) => {
    const { ready, warnings } = summaryOf(instance, cluster.now());
    return !ready || warnings.length > 0;
  });
  const explain = async (instance: Instance): Promise<Report> => {
    const { metadata } = instance;
    const {
      message = `${metadata.name} is ready`,
      log,
      advice = [],
    } = (await runReport(cluster, instance)) ?? {};
    const whole = [message, ...summaryOf(instance, cluster.now()).warnings].join('; ');
    return { message: whole, log, advice: advice.length > 0 ? advice : [examine(metadata)] };
  };
  const reports = await Promise.all(troubled.slice(0, MOST_EXPLAINED).map(explain));
  const more = troubled.length - reports.length;
  const command = { program: 'kplan' as const, words: ['get', 'instances'], namespace: cluster.namespace };
  if (more > 0)
    reports.push({
      message: `${counted(more, 'more Instance')} with troubles`,
      advice: [{ text: 'To list them', command }],
    });
  return reports.map((report) => asFinding(report, clusterFlags));
}
