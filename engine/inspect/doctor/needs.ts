// This module works out which RBAC rights it takes to run a package. Only a chart makes it read the cluster.
import { groupOf, type KubeObject } from '../../api/kube-object.ts';
import { podTemplateOf } from '../../health/pods/pod-template.ts';
import type { Cluster } from '../../kube/cluster.ts';
import { addConfigHash } from '../../objects/config-hash.ts';
import { definedKind } from '../../objects/dependencies/dependencies.ts';
import { referencesOf } from '../../objects/dependencies/references.ts';
import { isJob } from '../../objects/inventory.ts';
import type { Owner } from '../../objects/owner.ts';
import { offlineScope, planOf } from '../../package/offline-scope.ts';
import type { Package, Parameter } from '../../package/package.ts';
import { isRequired, isSecretParameter, secretNamesOf } from '../../package/parameters/parameters.ts';
import {
  isKnownText,
  possibleObjects,
  possibleTexts,
  predictObjects,
} from '../../package/prediction/rendering.ts';
import { anyRunOf, type PredictedTask, predictTasks } from '../../package/prediction/tasks.ts';
import { triggerRights } from '../../package/triggers/rights.ts';
import { secretReference, sourceOf } from '../../parameters/value-from.ts';
import {
  chartAppliedBy,
  childInstanceOf,
  listedTemplates,
  objectsOf,
} from '../../tasks/definitions/queries.ts';
import { definitionOf } from '../../tasks/definitions/registry.ts';
import {
  APPLY,
  GET_SECRETS,
  onCoreKind,
  onKplanKind,
  onStatefulSets,
  READ,
  READ_PODS,
  REMOVE,
  type Right,
} from '../../tasks/definitions/rights.ts';
import type { Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';

/** A need is a right together with the reason for it. */
export interface Need extends Right {
  /** It only removes objects, so the cluster need not serve the kind. */
  ifServed?: boolean;
  /** Such as `task app`. */
  why: string;
}

/** This is everything that `doctor` checks for a package. */
export interface Needs {
  needs: Need[];
  /** Kinds whose CRDs the package itself brings, as `groupKind` writes them. */
  defines: string[];
  /** The roles and bindings that any plan can apply. */
  grants: { object: KubeObject; why: string }[];
  /** Why a plan could not be examined. */
  gaps: string[];
}

/** What whoever gives the commands needs; more if the CLI is to execute the runs. */
export function commandNeeds(executes: boolean): Need[] {
  const commands = [
    onKplanKind('Instance', [...APPLY, 'update']),
    onKplanKind('PlanRun', [...READ, 'create', 'patch']),
    onKplanKind('OperatorVersion', ['get', 'list', 'create', 'delete']),
  ];
  const execution = [
    onKplanKind('Instance', ['update'], 'status'),
    onKplanKind('PlanRun', ['update'], 'status'),
    onKplanKind('PlanRun', ['delete']),
    { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', verbs: APPLY },
  ];
  return [
    ...commands.map((need) => ({ ...need, why: "kplan's commands" })),
    ...(executes ? execution : []).map((need) => ({ ...need, why: 'executing runs in the CLI' })),
  ];
}

async function objectNeeds(object: KubeObject, verbs: string[]): Promise<Right[]> {
  const { apiVersion, kind, metadata } = object;
  const needs: Right[] = [{ apiVersion, kind, verbs }];
  if (verbs === APPLY) {
    if (podTemplateOf(object)) needs.push(READ_PODS);
    if (isJob(object) || (kind === 'Pod' && metadata.annotations?.['helm.sh/hook']))
      needs.push(onCoreKind('Pod', ['get'], 'log'));
    if (isJob(object) && referencesOf(object).some((each) => each.kind === 'Secret')) needs.push(GET_SECRETS);
    const read = async (source: { kind: string }): Promise<undefined> =>
      void needs.push(onCoreKind(source.kind, ['get']));
    await addConfigHash(object, { owner: { firstUid: '' } as Owner, read, secretSalt: async () => '' });
  }
  return needs.map((need) => ({ ...need, namespace: metadata.namespace }));
}

/** Those of its objects, in any branch, whose kind and namespace are known before the run. */
function knownObjects({ task, scope }: PredictedTask, pkg: Package): KubeObject[] {
  return listedTemplates(task)
    .flatMap((template) => possibleObjects(pkg, template, scope).objects)
    .filter(({ apiVersion, kind, metadata }) => isKnownText(`${apiVersion}${kind}${metadata.namespace}`));
}

/** Why a task cannot be examined in full with these values. */
function gapIn({ task, scope, certain, switchedOff }: PredictedTask, pkg: Package): string | undefined {
  // A switched-off feature, or one that waits for an output, may lack the values that its template needs.
  if (switchedOff || !certain) return undefined;
  return listedTemplates(task)
    .map((template) => predictObjects(pkg, template, scope))
    .find(({ error, doubtful }) => error && !doubtful)?.error?.message;
}

async function taskNeeds(predicted: PredictedTask, objects: KubeObject[], pkg: Package): Promise<Right[]> {
  const { task, scope } = predicted;
  const verbs = onlyRemoves(predicted) ? REMOVE : APPLY;
  const ofObjects = await Promise.all(objects.map((object) => objectNeeds(object, verbs)));
  const possible = (text: string): string[] => possibleTexts(pkg, text, scope).filter(isKnownText);
  return [...ofObjects.flat(), ...definitionOf(task).rights(task, possible)];
}

function onlyRemoves({ task, switchedOff }: PredictedTask): boolean {
  return switchedOff || objectsOf(task)?.action === 'delete';
}

/** A reference reads as a placeholder, so it stands in for a required value that nobody gave. */
function withStandIns(declarations: Parameter[] = [], given: JsonObject = {}): JsonObject {
  const lacking = declarations
    .filter(isRequired)
    .map(({ name }) => [name, secretReference(name, name)] as const);
  return { ...Object.fromEntries(lacking), ...given };
}

function valueNeeds({ parameters, operator }: Package, given: JsonObject): Need[] {
  const all = [...parameters, ...Object.values(operator.plans).flatMap((plan) => plan.parameters ?? [])];
  const stored = all.some(isSecretParameter)
    ? [onCoreKind('Secret', ['get', 'create', 'update', 'delete'])]
    : [];
  const sources = Object.values(given).flatMap((value) => sourceOf(value) ?? []);
  const because = (why: string, needs: Right[]): Need[] => needs.map((need) => ({ ...need, why }));
  return [
    ...because('parameter values', [...stored, ...sources.map(({ kind }) => onCoreKind(kind, ['get']))]),
    ...because('uninstalling', [
      onCoreKind('Secret', ['list']),
      onCoreKind('PersistentVolumeClaim', ['list']),
    ]),
    ...because('keeping a copy of the package', [onCoreKind('Secret', ['get', 'create', 'patch', 'delete'])]),
  ];
}

function roleNeeds({ operator }: Package): Need[] {
  const rights = operator.roles?.length ? [onStatefulSets(READ), onCoreKind('Pod', [...READ, 'patch'])] : [];
  return rights.map((right) => ({ ...right, why: 'role labels' }));
}

type NeedsOptions = { params?: JsonObject } & Pick<Scope, 'instance'> &
  Partial<Pick<Scope, 'platform'>> & { cluster?: Cluster };

async function objectsOfChart(
  { task, scope }: PredictedTask,
  pkg: Package,
  { cluster }: NeedsOptions,
): Promise<KubeObject[]> {
  const chart = chartAppliedBy(task);
  return chart ? (await import('./chart-objects.ts')).chartObjects(pkg, chart, scope, cluster) : [];
}

function triggerNeeds(pkg: Package, options: NeedsOptions): Need[] {
  const params = withStandIns(pkg.parameters, options.params);
  try {
    return triggerRights(pkg, () => offlineScope(pkg, { ...options, params, previous: params }));
  } catch (error) {
    // Values that are refused keep every plan from being examined too, and that is reported.
    if (!(error instanceof InputError)) throw error;
    return [];
  }
}

/** The tasks of any run of the plan: a first or a later one, with any arguments, and also one that fails. */
function tasksOfAnyRun(pkg: Package, name: string, options: NeedsOptions): PredictedTask[] {
  const plan = planOf(pkg, name);
  const scope = offlineScope(pkg, { ...options, params: withStandIns(pkg.parameters, options.params) });
  const secrets = { ...scope.secrets, args: secretNamesOf(plan.parameters) };
  return [...predictTasks(pkg, plan, anyRunOf({ ...scope, secrets }, name, plan))];
}

/** For all plans, with these values; child packages with their defaults. */
export async function packageNeeds(pkg: Package, options: NeedsOptions): Promise<Needs> {
  const found: Needs = { needs: valueNeeds(pkg, options.params ?? {}), defines: [], grants: [], gaps: [] };
  found.needs.push(...roleNeeds(pkg), ...triggerNeeds(pkg, options));
  const children = new Set<Package | undefined>();
  const examine = async (predicted: PredictedTask): Promise<void> => {
    const { task } = predicted;
    const why = `task ${task.name}`;
    const objects = [...knownObjects(predicted, pkg), ...(await objectsOfChart(predicted, pkg, options))];
    const needs = await taskNeeds(predicted, objects, pkg);
    const removes = onlyRemoves(predicted);
    found.needs.push(...needs.map((need) => ({ ...need, why, ...(removes && { ifServed: true }) })));
    const child = childInstanceOf(task);
    if (child) children.add(pkg.children.get(child.package));
    if (removes) return;
    found.defines.push(...objects.filter(({ kind }) => kind === 'CustomResourceDefinition').map(definedKind));
    const grants = objects.filter(({ apiVersion }) => groupOf(apiVersion) === 'rbac.authorization.k8s.io');
    found.grants.push(...grants.filter(isKnownGrant).map((object) => ({ object, why })));
  };
  for (const plan of Object.keys(pkg.operator.plans)) {
    const noteGap = (reason: string | undefined): unknown =>
      reason && found.gaps.push(`plan ${plan} of ${pkg.operator.name} was not examined in full: ${reason}`);
    try {
      const tasks = tasksOfAnyRun(pkg, plan, options);
      for (const predicted of tasks) await examine(predicted);
      noteGap(tasks.map((predicted) => gapIn(predicted, pkg)).find(Boolean));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      noteGap(error.message);
    }
  }
  for (const child of [...children].filter((each) => each !== undefined)) {
    const { needs, defines, grants, gaps } = await packageNeeds(child, { ...options, params: {} });
    const ofChild = <T extends { why: string }>(each: T): T => ({
      ...each,
      why: `${each.why} of ${child.operator.name}`,
    });
    found.needs.push(...needs.map(ofChild));
    found.defines.push(...defines);
    found.grants.push(...grants.map(ofChild));
    found.gaps.push(...gaps);
  }
  return found;
}

/** Whether what it grants is known before the run. Whom it is granted to does not matter. */
function isKnownGrant({ rules, roleRef }: KubeObject & { rules?: unknown; roleRef?: unknown }): boolean {
  return isKnownText(JSON.stringify([rules, roleRef]));
}
