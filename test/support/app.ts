// A package named `app`, written from a few lines, and the commands for its Instance.
import { expect, type TestContext } from 'vitest';
import { eventually } from './eventually.ts';
import { configMap, yaml } from './manifests.ts';
import { testNamespace } from './namespace.ts';
import { writePackage } from './package-folder.ts';

export interface AppSpec {
  /** Each becomes a template, and an Apply task of the same name. */
  apply?: Record<string, object | object[] | string>;
  /** Each becomes a task that waits until `open(name)`. */
  gates?: string[];
  /** By name, as `[kind, spec]`. */
  tasks?: Record<string, [string, object]>;
  /** A list is one phase. A name in it is a step with that one task. */
  plans: Record<string, (string | object)[] | object>;
  parameters?: object[];
  rules?: object[];
  operator?: object;
  files?: Record<string, string | object>;
}

export const stepsOf = (steps: (string | object)[]) =>
  steps.map((step) => (typeof step === 'string' ? { name: step, tasks: [step] } : step));
export const phaseOf = (steps: (string | object)[], more = {}) => ({
  name: 'main',
  steps: stepsOf(steps),
  ...more,
});

export function appFiles({
  apply = {},
  gates = [],
  tasks = {},
  plans,
  parameters = [],
  rules,
  operator,
  files,
}: AppSpec) {
  const all = [
    ...gates.map((name) => ({
      name,
      kind: 'Wait',
      spec: { apiVersion: 'v1', kind: 'ConfigMap', name: `open-${name}` },
    })),
    ...Object.keys(apply)
      .filter((name) => !tasks[name])
      .map((name) => ({ name, kind: 'Apply', spec: { resources: [`${name}.yaml`] } })),
    ...Object.entries(tasks).map(([name, [kind, spec]]) => ({ name, kind, spec })),
  ];
  const expanded = Object.entries(plans).map(([name, plan]) => [
    name,
    Array.isArray(plan) ? { phases: [phaseOf(plan)] } : plan,
  ]);
  const templates = Object.entries(apply).map(([name, objects]) => [
    `templates/${name}.yaml`,
    typeof objects === 'string' ? objects : yaml(...[objects].flat()),
  ]);
  return {
    'operator.yaml': {
      apiVersion: 'kplan.dev/v1',
      name: 'app',
      operatorVersion: '1.0.0',
      tasks: all,
      plans: Object.fromEntries(expanded),
      ...operator,
    },
    'params.yaml': { apiVersion: 'kplan.dev/v1', parameters, rules },
    ...Object.fromEntries(templates),
    ...files,
  };
}

export function allSteps(run) {
  return [...run.status.phases.flatMap(({ steps }) => steps), ...(run.status.finally ?? [])];
}

export function stepStates(run) {
  return Object.fromEntries(allSteps(run).map(({ name, state }) => [name, state]));
}

export async function testApp(context: TestContext, spec: AppSpec) {
  const [ns, folder] = await Promise.all([testNamespace(context), writePackage(context, appFiles(spec))]);
  /** `words` are split at spaces. `install` gets the package, and anything else the Instance. */
  const argsOf = (words: string, more: string[]) => {
    const args = [...words.split(' '), ...more];
    if (args[0] === 'install') return [...args, folder];
    return args.includes('--instance') ? args : [...args, '--instance', 'app-instance'];
  };
  const run = (words: string, ...more: string[]) => ns.kplan(argsOf(words, more));
  const exits = async (code: number, words: string, ...more: string[]) => {
    const result = await run(words, ...more);
    expect(result.code, result.output).toBe(code);
    return result;
  };
  const instance = (name = 'app-instance') => ns.get('Instance', name);
  const runs = async (plan?: string) => {
    const all = (await ns.list('PlanRun')).filter((each) => !plan || each.spec.plan === plan);
    return all.sort((a, b) => (a.status?.startedAt ?? 'z').localeCompare(b.status?.startedAt ?? 'z'));
  };
  return {
    ns,
    folder,
    argsOf,
    run,
    exits,
    instance,
    runs,
    ok: (words: string, ...more: string[]) => exits(0, words, ...more),
    start: (words: string, ...more: string[]) => ns.start(argsOf(words, more)),
    open: (gate: string) => ns.apply(configMap(`open-${gate}`)),
    shut: (gate: string) => ns.remove('ConfigMap', `open-${gate}`),
    names: async (kind: string, selector = 'kplan.dev/instance') =>
      (await ns.list(kind, selector)).map(({ metadata }) => metadata.name).sort(),
    /** Another version of the package, for `upgrade`. */
    version: (changes: Partial<AppSpec>) =>
      writePackage(context, appFiles({ ...spec, operator: { operatorVersion: '2.0.0' }, ...changes })),
    /** Resolves with the active run once its stored status matches. */
    whenActive: (pattern: RegExp) =>
      eventually(async () => {
        const active = await ns.get('PlanRun', (await instance()).status.activeRun ?? 'none');
        expect(JSON.stringify(active.status)).toMatch(pattern);
        return active;
      }),
    /** Spares a test the wait for a killed executor's Lease to lapse. */
    dropLeases: async () => {
      for (const { metadata } of await ns.list('Lease')) await ns.remove('Lease', metadata.name);
    },
  };
}

export type TestApp = Awaited<ReturnType<typeof testApp>>;
