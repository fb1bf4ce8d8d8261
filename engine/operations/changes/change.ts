// Works out the new spec for an install, update, upgrade or rollback, and checks it before anything is written.
import type { ChartValuesRequest } from '../../api/charts.ts';
import { defaultInstanceName } from '../../api/derived-name.ts';
import { assertInstanceName, instanceRef } from '../../api/instance-name.ts';
import type { Instance, InstanceSpec, Rollout } from '../../api/kplan-objects.ts';
import { API_VERSION, Label } from '../../api/labels.ts';
import { withOwed } from '../../instance/owed-plans.ts';
import { type ResolvedSpec, resolveSpec } from '../../reconcile/spec/resolve-spec.ts';
import { assertSchedulesFit, scheduleProblems } from '../../parameters/schedule-check.ts';
import { assertCurrentCrds } from '../../records/current-crds.ts';
import { operatorVersionName } from '../../records/operator-versions.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { isForbidden } from '../../kube/errors.ts';
import { hasChartsWithin } from '../../package/chart-tasks/releases.ts';
import type { Package, Parameter } from '../../package/package.ts';
import { declarationOf, splitEntryName } from '../../package/parameters/entries.ts';
import { scheduleChanges } from '../../parameters/automation.ts';
import { FrozenValues } from '../../parameters/frozen-values.ts';
import { splitSecrets } from '../../parameters/given-secrets.ts';
import { DEFAULT_CLUSTER_DOMAIN, platformFor } from '../../parameters/platform.ts';
import { InputError } from '../../util/errors.ts';
import { type JsonObject, omitting, sameJson } from '../../util/json.ts';
import { startsOnce } from '../../util/start-early.ts';
import { didYouMean } from '../../util/suggest.ts';
import { required, requireInstance, requirePackage } from '../lookup.ts';
import type { ValuesChange, ValuesSubject } from './chart-values.ts';
import { certificateNotes, withoutRemovedEntries } from './generated.ts';
import { preflight } from './preflight.ts';
import { earlierSecrets } from './rollback-secrets.ts';

/** The user gives values, or a function that reads them once their declarations are known. */
export type GivenValues = JsonObject | ((declarations: Parameter[]) => Promise<JsonObject>);

/** What the user wants to change in a spec. */
export interface ChangeRequest {
  parameters?: GivenValues;
  chartValues?: ChartValuesRequest;
  /** Parameters that go back to their defaults. */
  reset?: string[];
  regenerate?: string[];
  adopt?: boolean;
  serviceAccount?: string;
  clusterDomain?: string;
  /** It is called when the check begins to wait for Helm. */
  whileRendering?: () => void;
}

type CheckOptions = Pick<ChangeRequest, 'clusterDomain' | 'whileRendering'>;

/** A new spec that has not been written. */
export interface Draft {
  package: Package;
  /** The user named the package, so the cluster may not have its OperatorVersion. */
  isPackageGiven?: boolean;
  /** A chart runs its rollback hooks for this change. */
  isRollback?: boolean;
  /** The Instance as it is now. It is undefined for an install. */
  before: Instance | undefined;
  /** The Instance with the new spec, but without the values in `secrets`. */
  instance: Instance;
  /** Secret values in the clear. They go into a Secret, to which the spec will refer. */
  secrets: JsonObject;
  /** What the user should know about it. */
  notes: string[];
}

/** A new spec that has been checked against the cluster. */
export interface Change extends Draft {
  /** Undefined if the user may not read the Instance's Secrets. Then only the executor can check the spec. */
  resolved: ResolvedSpec | undefined;
  /** The plans that will be pending after the change, in order. */
  plans: string[];
}

export function readGiven(given: GivenValues | undefined, declarations: Parameter[]): Promise<JsonObject> {
  if (typeof given === 'function') return given(declarations);
  // A program may pass undefined, which JSON does not have. Such a value counts as not given.
  return Promise.resolve(omitting(given, (name) => given?.[name] === undefined));
}

function nonEmpty<T extends object>(map: T): T | undefined {
  return Object.keys(map).length > 0 ? map : undefined;
}

function assertRequest(
  { reset = [], regenerate = [] }: ChangeRequest,
  given: JsonObject,
  { parameters }: Package,
): void {
  const names = parameters.map(({ name }) => name);
  for (const name of [...reset, ...regenerate]) {
    if (!declarationOf(parameters, name))
      throw new InputError(`unknown parameter ${name}${didYouMean(name, names)}`);
    if (Object.hasOwn(given, name))
      throw new InputError(`parameter ${name} cannot both be given and be reset or regenerated`);
  }
}

async function chartValuesOf(subject: ValuesSubject, request: ChangeRequest): Promise<ValuesChange> {
  if (!request.chartValues && !request.adopt) return { given: {}, notes: [] };
  return (await import('./chart-values.ts')).changeValues(subject, request);
}

async function draftOf(subject: Omit<ValuesSubject, 'parameters'>, request: ChangeRequest): Promise<Draft> {
  const { instance: base, before, package: pkg } = subject;
  const parameters = await readGiven(request.parameters, pkg.parameters);
  const values = await chartValuesOf({ ...subject, parameters }, request);
  const given = { ...parameters, ...values.given };
  const { plain, secrets } = splitSecrets(given, pkg.parameters);
  assertRequest(request, { ...given, ...secrets }, pkg);
  const { reset = [], regenerate = [] } = request;
  const declared = (name: string): Parameter | undefined => declarationOf(pkg.parameters, name);
  const dropped = Object.keys(base.spec.parameters ?? {}).filter((name) => !declared(name));
  const cleared = [...dropped, ...reset, ...regenerate];
  const isCleared = (name: string): boolean =>
    cleared.includes(name) || cleared.includes(splitEntryName(name)[0]);
  // Only a higher counter makes a new value, and this one is above all that are in use.
  const counterOf = (name: string): number =>
    Math.max(
      base.metadata.generation ?? 0,
      ...[base.spec, base.status?.target].map((each) => each?.regenerate?.[name] ?? 0),
    ) + 1;
  const counters = regenerate.map((name) => [name, counterOf(name)] as const);
  const spec: InstanceSpec = {
    ...base.spec,
    parameters: nonEmpty({ ...omitting(base.spec.parameters, isCleared), ...plain }),
    regenerate: nonEmpty({
      ...omitting(base.spec.regenerate, (name) => !declared(name)?.generate),
      ...Object.fromEntries(counters),
    }),
    // Keep --adopt set until the rollout completes.
    adopt: request.adopt || (base.spec.adopt && (base.status?.owed ?? ['deploy']).length > 0) || undefined,
    serviceAccountName: request.serviceAccount ?? base.spec.serviceAccountName,
  };
  const version = `${pkg.operator.name} ${pkg.operator.operatorVersion}`;
  const immutable = reset.filter((name) => declared(name)?.immutable);
  // A certificate that is reset is issued again.
  const generated = reset.filter((name) => {
    const { generate } = declared(name) ?? {};
    return generate && !generate.certificate && ![...immutable, ...regenerate].includes(name);
  });
  const notes = [
    ...values.notes,
    ...generated.map(
      (name) =>
        `parameter ${name} does not go back to an earlier value; --regenerate ${name} makes a new one`,
    ),
    ...dropped.map((name) => `parameter ${name} is dropped: ${version} does not have it`),
    ...immutable.map((name) => `parameter ${name} is immutable, so it keeps its value`),
  ];
  return { package: pkg, before, instance: { ...base, spec }, secrets, notes };
}

/** Builds a new Instance. It checks only the names of the Instance and the parameters, and needs no cluster. */
export function draftInstall(
  pkg: Package,
  namespace: string,
  request: ChangeRequest & { instance?: string },
  cluster?: Cluster,
): Promise<Draft> {
  const name = request.instance ?? defaultInstanceName(pkg.operator);
  assertInstanceName(name);
  const base: Instance = {
    apiVersion: API_VERSION,
    kind: 'Instance',
    metadata: { name, namespace, labels: { [Label.operator]: pkg.operator.name } },
    spec: { operatorVersion: operatorVersionName(pkg) },
  };
  return draftOf({ cluster, instance: base, before: undefined, package: pkg }, request);
}

async function check(
  cluster: Cluster,
  draft: Draft,
  { clusterDomain = DEFAULT_CLUSTER_DOMAIN, whileRendering }: CheckOptions,
): Promise<Change> {
  const { instance, package: pkg, secrets } = draft;
  const platform = await platformFor(pkg, { cluster, clusterDomain }, instance.metadata.namespace);
  const frozen = new FrozenValues(cluster, instance.metadata);
  const resolved = await required(
    resolveSpec({ instance, package: pkg, cluster, frozen, platform, secrets }),
  ).catch((error: unknown) => (isForbidden(error) ? undefined : Promise.reject(error)));
  const plans = withOwed(pkg, instance.status ?? {}, resolved?.plans ?? []);
  if (resolved) for (const plan of plans) preflight(pkg, resolved.scope, plan);
  if (resolved && hasChartsWithin(pkg)) {
    const { preflightCharts } = await import('./predict-releases.ts');
    await preflightCharts(cluster, { ...draft, whileRendering }, resolved.scope, plans);
  }
  await required(assertCurrentCrds(cluster, instance, { ...resolved, package: pkg }));
  const notes = [
    ...draft.notes,
    ...scheduleProblems(instance, pkg),
    ...scheduleChanges(instance, resolved?.automation),
    ...certificateNotes(instance, resolved),
  ];
  return { ...draft, instance: withoutRemovedEntries(instance, resolved), resolved, plans, notes };
}

export async function prepareInstall(
  cluster: Cluster,
  pkg: Package,
  request: ChangeRequest & { instance?: string },
): Promise<Change> {
  const draft = await draftInstall(pkg, cluster.namespace, request, cluster);
  const read = startsOnce(() => cluster.get<Instance>(instanceRef(draft.instance.metadata)));
  const whileRendering = (): void => {
    void read();
    request.whileRendering?.();
  };
  const change = await check(cluster, { ...draft, isPackageGiven: true }, { ...request, whileRendering });
  const existing = await read();
  if (existing) throw alreadyInstalled(existing);
  return change;
}

export function alreadyInstalled({
  metadata: { name, namespace, deletionTimestamp },
  status,
}: Instance): InputError {
  const unfinished = !status?.previous ? 'continue its install with kplan plan resume, ' : '';
  const advice = deletionTimestamp
    ? 'it is being deleted; kplan uninstall finishes that'
    : `${unfinished}change it with kplan update or kplan upgrade, or choose another name with --instance`;
  return new InputError(`Instance ${name} already exists in namespace ${namespace}: ${advice}`);
}

export async function requireChangeable(cluster: Cluster, name: string): Promise<Instance> {
  const instance = await requireInstance(cluster, name);
  if (instance.metadata.deletionTimestamp) {
    throw new InputError(`Instance ${name} is being deleted; kplan uninstall finishes that`);
  }
  return instance;
}

/** With `package`, this is an upgrade. */
export async function prepareUpdate(
  cluster: Cluster,
  name: string,
  request: ChangeRequest & { package?: Package },
): Promise<Change> {
  const before = await requireChangeable(cluster, name);
  const pkg = request.package ?? (await requirePackage(cluster, before.spec.operatorVersion));
  return prepareUpdateOf(cluster, before, pkg, request);
}

/** For an Instance that the caller has read. `pkg` is `request.package`, or else the Instance's own package. */
export async function prepareUpdateOf(
  cluster: Cluster,
  before: Instance,
  pkg: Package,
  request: ChangeRequest & { package?: Package },
): Promise<Change> {
  if (request.package) assertSchedulesFit(before, pkg);
  const operatorVersion = request.package ? operatorVersionName(pkg) : before.spec.operatorVersion;
  const instance = { ...before, spec: { ...before.spec, operatorVersion } };
  const draft = await draftOf({ cluster, instance, before, package: pkg }, request);
  return check(cluster, { ...draft, isPackageGiven: request.package !== undefined }, request);
}

function matchesRollout(spec: InstanceSpec, rollout: Rollout | undefined): boolean {
  return sameJson(
    [spec.operatorVersion, spec.parameters ?? {}, spec.regenerate ?? {}],
    [rollout?.operatorVersion, rollout?.given ?? {}, rollout?.regenerate ?? {}],
  );
}

/** Goes back to the last complete rollout or, if that is running now, to the one before it. */
export async function prepareRollback(
  cluster: Cluster,
  name: string,
  request: CheckOptions = {},
): Promise<Change> {
  const before = await requireChangeable(cluster, name);
  const { previous, replaced, owed = [], specError } = before.status ?? {};
  const isRolledOut = owed.length === 0 && !specError && matchesRollout(before.spec, previous);
  const goal = isRolledOut ? replaced : previous;
  if (!goal) throw new InputError(`Instance ${name} has no earlier rollout to go back to`);
  if (isRolledOut && matchesRollout(before.spec, goal)) {
    throw new InputError(
      `the last rollout of Instance ${name} only applied a changed Secret or ConfigMap; to go back, restore that`,
    );
  }
  const { operatorVersion, given: parameters } = goal;
  const pkg = await requirePackage(cluster, operatorVersion);
  const earlier = await earlierSecrets(cluster, before, goal, pkg);
  const { secrets, regenerate } = earlier;
  const instance = {
    ...before,
    spec: { ...before.spec, operatorVersion, parameters, regenerate, adopt: undefined },
  };
  const notes = [
    `going back to ${pkg.operator.name} ${pkg.operator.operatorVersion} and its parameters; data is not rolled back`,
    ...earlier.notes,
  ];
  return check(cluster, { package: pkg, before, instance, secrets, notes, isRollback: true }, request);
}
