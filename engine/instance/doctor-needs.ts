// The kinds and verbs that running a package takes. Pure.
import { podTemplateOf } from '../health/pod-template.ts';
import { addConfigHash } from '../objects/config-hash.ts';
import { isJob } from '../objects/inventory.ts';
import type { Owner } from '../objects/owner.ts';
import { offlineScope, plannedTasks, readsUnknown } from '../package/offline-scope.ts';
import type { Package, Parameter, Task } from '../package/package.ts';
import { isRequired, isSecretParameter } from '../package/parameters.ts';
import { evaluateCondition } from '../template/cel.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../values/errors.ts';
import type { JsonObject } from '../values/json.ts';
import type { KubeObject } from '../values/kube-object.ts';
import { API_VERSION } from '../values/labels.ts';
import { hasUnknown } from './preview-intents.ts';
import { secretReference, sourceOf } from './value-from.ts';

export interface Need {
  apiVersion: string;
  kind: string;
  subresource?: string;
  /** Default: the Instance's, unless the kind is cluster-scoped. */
  namespace?: string;
  verbs: string[];
  /** Such as `task app`. */
  why: string;
}

export interface Needs {
  needs: Need[];
  /** Kinds whose CRDs the package itself brings, as `groupKind` writes them. */
  defines: string[];
  /** Why a plan could not be examined. */
  gaps: string[];
}

type Bare = Omit<Need, 'why'>;

const READ = ['get', 'list', 'watch'];
const APPLY = [...READ, 'create', 'patch', 'delete'];
const core = (kind: string, verbs: string[], subresource?: string): Bare => ({
  apiVersion: 'v1',
  kind,
  verbs,
  subresource,
});
const sets = (verbs: string[]): Bare => ({ apiVersion: 'apps/v1', kind: 'StatefulSet', verbs });
const ours = (kind: string, verbs: string[], subresource?: string): Bare => ({
  apiVersion: API_VERSION,
  kind,
  verbs,
  subresource,
});
const PODS = core('Pod', READ);
// A WebSocket begins with GET; newer servers ask for create as well.
const EXEC = core('Pod', ['get', 'create'], 'exec');

/** What whoever gives the commands needs; more if the CLI is to execute the runs. */
export function commandNeeds(executes: boolean): Need[] {
  const commands = [
    ours('Instance', [...APPLY, 'update']),
    ours('PlanRun', [...READ, 'create', 'patch']),
    ours('OperatorVersion', ['get', 'create']),
  ];
  const execution = [
    ours('Instance', ['update'], 'status'),
    ours('PlanRun', ['update'], 'status'),
    ours('PlanRun', ['delete']),
    { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', verbs: APPLY },
  ];
  return [
    ...commands.map((need) => ({ ...need, why: "kplan's commands" })),
    ...(executes ? execution : []).map((need) => ({ ...need, why: 'executing runs in the CLI' })),
  ];
}

async function objectNeeds(object: KubeObject, verbs: string[]): Promise<Bare[]> {
  const { apiVersion, kind, metadata } = object;
  const needs: Bare[] = [{ apiVersion, kind, verbs }];
  if (verbs === APPLY) {
    if (podTemplateOf(object)) needs.push(PODS);
    if (isJob(object)) needs.push(core('Pod', ['get'], 'log'));
    const read = async (source: { kind: string }): Promise<undefined> =>
      void needs.push(core(source.kind, ['get']));
    await addConfigHash(object, { owner: { firstUid: '' } as Owner, read, secretSalt: async () => '' });
  }
  return needs.map((need) => ({ ...need, namespace: metadata.namespace }));
}

async function taskNeeds(task: Task, pkg: Package, scope: Scope): Promise<Bare[]> {
  const text = (value: string): string => pkg.templates.renderText(value, scope);
  const ofObjects = async (templates: string[], verbs: string[]): Promise<Bare[]> => {
    const objects = templates.flatMap((template) => pkg.templates.renderObjects(template, scope));
    return (await Promise.all(objects.map((object) => objectNeeds(object, verbs)))).flat();
  };
  switch (task.kind) {
    case 'Apply': {
      const { when, resources } = task.spec;
      return !when || readsUnknown(when, scope) || evaluateCondition(when, scope)
        ? ofObjects(resources, APPLY)
        : [];
    }
    case 'Delete':
      return ofObjects(task.spec.resources, [...READ, 'delete']);
    case 'Wait': {
      const { apiVersion, kind, namespace } = task.spec;
      return [
        {
          apiVersion: text(apiVersion),
          kind: text(kind),
          namespace: namespace && text(namespace),
          verbs: READ,
        },
      ];
    }
    case 'Exec':
      return [PODS, EXEC].map((need) => ({
        ...need,
        namespace: task.spec.namespace && text(task.spec.namespace),
      }));
    default:
      return fixedNeeds(task);
  }
}

function fixedNeeds(task: Task): Bare[] {
  switch (task.kind) {
    case 'Scale':
      return [sets([...READ, 'patch']), PODS];
    case 'Roll': {
      const { before, after, last } = task.spec;
      const pods = [core('Pod', [...READ, 'delete']), core('Pod', ['create'], 'eviction')];
      return [sets([...READ, 'patch']), ...pods, ...((before ?? after ?? last) ? [EXEC] : [])];
    }
    case 'ExpandVolumes':
      return [sets(APPLY), PODS, core('PersistentVolumeClaim', [...READ, 'patch'])];
    case 'Operator':
      return [
        ours('Instance', APPLY),
        ours('OperatorVersion', ['create']),
        ours('PlanRun', [...READ, 'create', 'patch']),
      ];
    default:
      return [];
  }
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
  const stored = all.some(isSecretParameter) ? [core('Secret', ['get', 'create', 'update', 'delete'])] : [];
  const sources = Object.values(given).flatMap((value) => sourceOf(value) ?? []);
  return [
    ...[...stored, ...sources.map(({ kind }) => core(kind, ['get']))].map((need) => ({
      ...need,
      why: 'parameter values',
    })),
    ...[core('Secret', ['list']), core('PersistentVolumeClaim', ['list'])].map((need) => ({
      ...need,
      why: 'uninstalling',
    })),
  ];
}

function definedKind({ kind, spec }: KubeObject): string[] {
  const { group, names } = (spec ?? {}) as { group?: string; names?: { kind?: string } };
  return kind === 'CustomResourceDefinition' ? [`${names?.kind}.${group}`] : [];
}

/** For all plans, with these values; child packages with their defaults. */
export async function packageNeeds(
  pkg: Package,
  options: { params?: JsonObject } & Pick<Scope, 'instance'> & Partial<Pick<Scope, 'platform'>>,
): Promise<Needs> {
  const found: Needs = { needs: valueNeeds(pkg, options.params ?? {}), defines: [], gaps: [] };
  const children = new Set<Package | undefined>();
  const examine = async (plan: string): Promise<void> => {
    const params = withStandIns(pkg.parameters, options.params);
    const base = offlineScope(pkg, {
      ...options,
      plan,
      params,
      args: withStandIns(pkg.operator.plans[plan]?.parameters),
    });
    for (const { task, scope } of plannedTasks(pkg, base)) {
      const needs = await taskNeeds(task, pkg, scope);
      found.needs.push(...needs.map((need) => ({ ...need, why: `task ${task.name}` })));
      if (task.kind === 'Operator') children.add(pkg.children.get(task.spec.package));
      if (task.kind !== 'Apply' || !needs.some(({ kind }) => kind === 'CustomResourceDefinition')) continue;
      const objects = task.spec.resources.flatMap((template) => pkg.templates.renderObjects(template, scope));
      found.defines.push(...objects.flatMap(definedKind));
    }
  };
  for (const plan of Object.keys(pkg.operator.plans)) {
    await examine(plan).catch((error: unknown) => {
      if (!(error instanceof InputError)) throw error;
      found.gaps.push(`plan ${plan} of ${pkg.operator.name} was not examined: ${error.message}`);
    });
  }
  for (const child of [...children].filter((each) => each !== undefined)) {
    const { needs, defines, gaps } = await packageNeeds(child, { ...options, params: {} });
    found.needs.push(...needs.map((need) => ({ ...need, why: `${need.why} of ${child.operator.name}` })));
    found.defines.push(...defines);
    found.gaps.push(...gaps);
  }
  return {
    ...found,
    needs: found.needs.filter(({ why: _why, ...need }) => !hasUnknown(JSON.stringify(need))),
  };
}
