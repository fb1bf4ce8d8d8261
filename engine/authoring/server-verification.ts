// This module implements `verify --server`: it asks the API server about each object that a plan can apply.
import { groupKind, nameOf, type KubeObject } from '../api/kube-object.ts';
import type { Cluster } from '../kube/cluster.ts';
import { ApiError, type Cause, isTransient, UnservedKindError } from '../kube/errors.ts';
import { droppingToleratedFields } from '../objects/applying/tolerated-fields.ts';
import { droppingRefusedNulls } from '../objects/applying/refused-nulls.ts';
import { isJob } from '../objects/inventory.ts';
import { jobName } from '../objects/job-name.ts';
import { placed } from '../objects/stamp.ts';
import type { Findings } from '../package/findings.ts';
import { offlineScope, planOf, type OfflineOptions } from '../package/offline-scope.ts';
import type { Package, Plan } from '../package/package.ts';
import { secretNamesOf } from '../package/parameters/parameters.ts';
import { dependsOnUnknown } from '../package/chart-tasks/releases.ts';
import type { ParsedPackage } from '../package/parse.ts';
import { isUnknownAt, type PredictedObject, predictObjects } from '../package/prediction/rendering.ts';
import { anyRunOf, predictTasks } from '../package/prediction/tasks.ts';
import { appliedTemplates, chartAppliedBy } from '../tasks/definitions/queries.ts';
import { everythingIn, renderOffline } from '../tasks/helm/offline.ts';
import { type Path, setOwn, valueAt } from '../template/data.ts';
import type { Scope } from '../template/scope.ts';
import { SourceError } from '../template/source.ts';
import { InputError } from '../util/errors.ts';
import { canonicalJson, isJsonObject, type Json, type JsonObject } from '../util/json.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { withUserValues } from './charts.ts';

/** `guessed`: it comes from a branch that a run may never take with these values. */
type Candidate = PredictedObject & { guessed: boolean; isOfChart?: boolean };

const AT_ONCE = 8;
const STAND_IN_NAME = 'kplan-verify';

/** Sends the objects of every plan to the API server as a dry run. */
export async function verifyOnServer(
  parsed: ParsedPackage,
  cluster: Cluster,
  options: OfflineOptions,
  findings: Findings,
): Promise<void> {
  const { pkg } = parsed;
  const platform = { kubernetesVersion: await cluster.version() };
  const base = offlineScope(pkg, { ...options, plan: 'deploy', platform });
  const candidates = Object.entries(pkg.operator.plans).flatMap(([name, plan]) => {
    try {
      return candidatesOf(pkg, plan, scopeFor(base, name, plan), findings);
    } catch (error) {
      // Only deploy is sure to be meant for these values.
      if (name === 'deploy' || !(error instanceof InputError)) throw error;
      warnNotSent(`plan ${name}`, error, findings);
      return [];
    }
  });
  candidates.push(
    ...(await chartCandidates(parsed, withUserValues(pkg, base, options.params ?? {}), cluster)),
  );
  const all = [...new Map(candidates.map((each) => [canonicalJson(each.object), each])).values()];
  const made = new Set(all.map(({ object }) => object.metadata.name));
  await mapBounded(all, AT_ONCE, (candidate) =>
    dryRun(candidate, cluster).catch((error: unknown) => report(error, candidate, made, findings)),
  );
}

/** Returns the objects and hooks of the charts that `deploy` applies. A finding about one is placed at its task. */
async function chartCandidates(
  { pkg, definition }: ParsedPackage,
  base: Scope,
  cluster: Cluster,
): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const { task, scope, certain } of predictTasks(pkg, planOf(pkg, 'deploy'), base)) {
    const chart = chartAppliedBy(task);
    if (!chart) continue;
    const at = definition.operatorFile.place(['tasks', pkg.operator.tasks.indexOf(task), 'spec', 'chart']);
    const guessed = !certain || dependsOnUnknown(pkg, chart, scope);
    for (const { object } of everythingIn(await renderOffline(pkg, chart, scope, { cluster })))
      candidates.push({
        object: object as Candidate['object'],
        unknown: [],
        leaks: [],
        place: () => at,
        guessed,
        isOfChart: true,
      });
  }
  return candidates;
}

/** As an install sees `deploy`, and any other plan after it. Failure handlers are included. */
function scopeFor(base: Scope, name: string, plan: Plan): Scope {
  const scope = anyRunOf(base, name, plan);
  const secrets = { ...base.secrets, args: secretNamesOf(plan.parameters) };
  if (name !== 'deploy') return { ...scope, secrets, previous: base.params, outputs: base.outputs };
  return { ...scope, secrets, outputs: base.outputs };
}

function warnNotSent(what: string, error: InputError, findings: Findings): void {
  const place = error instanceof SourceError ? error.place : { source: { text: '' }, offset: 0 };
  const problem = error instanceof SourceError ? error.problem : error.message;
  findings.warn('server', place, `${what} was not sent to the server: ${problem}`);
}

function candidatesOf(pkg: Package, plan: Plan, planScope: Scope, findings: Findings): Candidate[] {
  return [...predictTasks(pkg, plan, planScope)].flatMap(({ task, scope, certain, switchedOff }) => {
    if (switchedOff) return [];
    return appliedTemplates(task).flatMap((template) => {
      const { objects, guessed, error, doubtful } = predictObjects(pkg, template, scope);
      if (error && certain && !doubtful) throw error;
      if (error) warnNotSent(template, error, findings);
      return objects.map((each) => ({ ...each, guessed }));
    });
  });
}

/** A null still has its key checked. In a list it would be an error of its own. */
function withoutUnknown(value: Json, path: Path, unknown: Set<string>): Json {
  if (unknown.has(JSON.stringify(path))) return null;
  if (Array.isArray(value)) {
    return value.flatMap((item, index) =>
      unknown.has(JSON.stringify([...path, index])) ? [] : [withoutUnknown(item, [...path, index], unknown)],
    );
  }
  if (!isJsonObject(value)) return value;
  const copy: JsonObject = {};
  for (const [key, item] of Object.entries(value))
    setOwn(copy, key, withoutUnknown(item, [...path, key], unknown));
  return copy;
}

async function dryRun(candidate: Candidate, cluster: Cluster): Promise<void> {
  if (isUnknownAt(candidate, ['apiVersion']) || isUnknownAt(candidate, ['kind'])) return;
  const unknown = new Set(candidate.unknown.map((path) => JSON.stringify(path)));
  const known = withoutUnknown(candidate.object, [], unknown) as unknown as KubeObject;
  known.metadata = { ...known.metadata, name: known.metadata?.name ?? STAND_IN_NAME };
  const copy = await placed(known, cluster, cluster.namespace);
  // As in a run, a Job gets a name of its own.
  if (isJob(copy)) copy.metadata.name = jobName(copy, 'verify');
  const send = (): Promise<KubeObject> =>
    droppingRefusedNulls(copy, (each) =>
      cluster.apply(each, { fieldManager: 'kplan-verify', force: true, dryRun: true }),
    );
  await (candidate.isOfChart ? droppingToleratedFields(copy, send) : send());
}

/** The server answers a Secret's data that is not base64 as if the fault were its own. */
function isRefusal(error: unknown): error is ApiError {
  if (!(error instanceof ApiError) || error.status === 401) return false;
  return !isTransient(error) || error.serverMessage.includes('illegal base64');
}

/** Whether an install might get the object through all the same. `made` has the names of the package's objects. */
function isDoubtful(error: ApiError, candidate: Candidate, made: ReadonlySet<string>): boolean {
  const { object, unknown, guessed } = candidate;
  const text = error.serverMessage;
  if (text.includes('field not declared in schema')) return false;
  // Its Namespace, its ServiceAccount or its Role would have been made first.
  const missing = /"([^"]+)" not found|no PriorityClass with name (\S+)/.exec(text);
  if (missing && made.has(missing[1] ?? missing[2] ?? '')) return true;
  // With no spec, it adds labels or annotations to a pod that some controller makes.
  if (groupKind(object) === 'Pod' && object.spec === undefined) return true;
  if (guessed) return true;
  // Without causes, the server does not say whether a value that was left out is the reason.
  return unknown.length > 0 && error.causes.length === 0 && !text.includes('illegal base64');
}

/** The causes that do not follow from the values that were left out. */
function ownCauses({ causes }: ApiError, candidate: Candidate): Cause[] {
  const rest = causes.filter(({ field }) => !isAboutUnknown(field, candidate));
  if (rest.length === causes.length) return rest;
  // A volume that is invalid for want of a value is also reported as not found where it is mounted.
  return rest.filter(
    ({ reason, field }) => reason !== 'FieldValueNotFound' && !mayBeDerived(field, candidate),
  );
}

/** The server fills some fields in from the one beside them, such as a port's targetPort. */
function mayBeDerived(field: string | undefined, { object, unknown }: Candidate): boolean {
  const path = pathOf(field ?? '');
  const parentOf = (each: Path): string => each.slice(0, -1).join('.');
  return valueAt(object, path) === undefined && unknown.some((each) => parentOf(each) === parentOf(path));
}

/** Whether the field that the server names is, holds or lies in one that was left out. */
function isAboutUnknown(field: string | undefined, { unknown }: Candidate): boolean {
  const flat = (path: Path): string =>
    `${pathOf(path.join('.')).join('.')}.`.replace(/^stringData\./, 'data.');
  const at = flat([field ?? '']);
  return unknown.map(flat).some((each) => at === '.' || each.startsWith(at) || at.startsWith(each));
}

function report(error: unknown, candidate: Candidate, made: ReadonlySet<string>, findings: Findings): void {
  const { object, place } = candidate;
  if (error instanceof UnservedKindError)
    return findings.warn('server', place(['kind']), `not checked: ${error.message}`);
  if (!isRefusal(error)) throw error;
  const causes = ownCauses(error, candidate);
  // It only misses the values that were left out.
  if (error.causes.length > 0 && causes.length === 0) return undefined;
  const text = error.serverMessage;
  const field = causes[0]?.field ?? /: \.([\w.]+)/.exec(text)?.[1] ?? '';
  return findings.report(isDoubtful(error, candidate, made) ? 'warning' : 'error', 'server', {
    place: place(pathOf(field)),
    problem: `the server refuses ${nameOf(object)}: ${text}`,
  });
}

/** `spec.ports[0].name` */
function pathOf(field: string): Path {
  return field.split(/[.[\]]+/).filter(Boolean);
}
