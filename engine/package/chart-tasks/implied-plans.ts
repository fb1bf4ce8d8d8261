// This module adds the steps that run a chart's test and delete hooks to the plans `test` and `cleanup`.
import type { TaskChart } from '../../tasks/definitions/definition.ts';
import { chartAppliedBy, chartNamedBy } from '../../tasks/definitions/queries.ts';
import type { Path } from '../../template/data.ts';
import type { YamlDocument } from '../../template/yaml/read.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import { chartPath } from '../charts/chart.ts';
import { parseStoredValues, plainValues } from '../charts/values.ts';
import { type PlacedStep, stepsByTask } from '../outline.ts';
import type { OperatorFile, Package, PackageFiles, Plan, Step, Task } from '../package.ts';
import { hasCharts } from './releases.ts';

type Hooks = NonNullable<TaskChart['hooks']>;

const PHASE = 'chart-hooks';
const DELETE_HOOK = /(pre|post)-delete/i;
const PLANS = {
  test: { name: 'test', description: "Runs the chart's tests." },
  delete: { name: 'cleanup', description: "Runs the chart's delete hooks." },
};

function releaseKey({ chart, releaseName }: TaskChart): string {
  return JSON.stringify([chart, releaseName]);
}

/** Returns one task for each release whose hooks of this kind no task of the author's runs. */
function tasksLacking(operator: OperatorFile, hooks: Hooks): Task[] {
  const seen = new Set<string>();
  for (const chart of operator.tasks.map(chartNamedBy))
    if (chart?.hooks === hooks) seen.add(releaseKey(chart));
  return operator.tasks.filter((task) => {
    const chart = chartAppliedBy(task);
    // Another plan cannot tell a name that comes from the run.
    const isNamedByRun = /\b(args|outputs|run|steps)\b/.test(chart?.releaseName ?? '');
    return chart && !isNamedByRun && !seen.has(releaseKey(chart)) && seen.add(releaseKey(chart));
  });
}

function stepFor(name: string, chart: TaskChart, { step, phase }: PlacedStep): Step {
  const forEach = /\bitem\b/.test(chart.releaseName ?? '') ? (step.forEach ?? phase?.forEach) : undefined;
  return { name, tasks: [name], ...(forEach && { forEach }), ...(step.timeout && { timeout: step.timeout }) };
}

/** Returns operator.yaml with the added steps. Their positions are those of the tasks that name the charts. */
export function withChartPlans(document: YamlDocument, files: PackageFiles): YamlDocument {
  const operator = document.value as unknown as OperatorFile;
  if (!hasCharts({ operator })) return document;
  const [tasks, plans] = [[...operator.tasks], { ...operator.plans }];
  const places = stepsByTask(operator);
  const origins = new Map<number, number>();
  for (const hooks of ['test', 'delete'] as const) {
    const { name: plan, description } = PLANS[hooks];
    const steps = tasksLacking(operator, hooks).flatMap((task) => {
      const [named, placed] = [chartAppliedBy(task), places.get(task)?.[0]];
      if (!named || !placed) return [];
      const { values: _values, userValues: _userValues, ...chart } = named;
      let name = `${task.name.slice(0, 48)}-${hooks}`;
      for (let count = 2; tasks.some((each) => each.name === name); count += 1)
        name = `${task.name.slice(0, 48)}-${hooks}-${count}`;
      origins.set(tasks.length, operator.tasks.indexOf(task));
      tasks.push({ name, kind: task.kind, spec: { ...chart, hooks }, plan } as Task);
      return stepFor(name, chart, placed);
    });
    if (steps.length === 0) continue;
    const onDemand = hooks === 'delete' && !mentionsDeleteHooks(operator, files);
    const own: Plan = plans[plan] ?? { description, phases: [], ...(onDemand && { onDemand }) };
    // Releases are removed in the reverse order of their steps.
    const phase = { name: PHASE, steps: hooks === 'delete' ? steps.toReversed() : steps };
    plans[plan] = { ...own, phases: [...own.phases, phase] };
  }
  const toWritten = ([section, key, ...rest]: Path): Path | undefined => {
    const origin = section === 'tasks' ? origins.get(Number(key)) : undefined;
    return origin === undefined ? undefined : ['tasks', origin, ...rest];
  };
  const value = { ...operator, tasks, plans } as unknown as Json;
  return document.rearranged(value, (path) => [document, toWritten(path) ?? path]);
}

function mentionsDeleteHooks({ tasks }: OperatorFile, files: PackageFiles): boolean {
  const charts = tasks.flatMap((task) => chartAppliedBy(task) ?? []);
  return charts.some((chart) => DELETE_HOOK.test(JSON.stringify(chart) + files[chartPath(chart)]));
}

/** Many charts take annotations or whole objects from their values, so a delete hook can come from a parameter. */
export function valuesNeedCleanup({ operator, parameters }: Package, params: JsonObject): boolean {
  if (!operator.plans.cleanup?.onDemand) return false;
  return parameters.some(({ name, chartValues }) =>
    DELETE_HOOK.test(
      JSON.stringify(chartValues ? plainValues(parseStoredValues(params[name])) : params[name]),
    ),
  );
}
