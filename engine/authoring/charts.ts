// Renders a package's charts with no cluster, for `package render` and `package verify`.
import type { KubeObject } from '../api/kube-object.ts';
import { checkedHelm } from '../helm/program.ts';
import { dependsOnUnknown } from '../package/chart-tasks/releases.ts';
import type { Findings } from '../package/findings.ts';
import { planOf } from '../package/offline-scope.ts';
import type { Package } from '../package/package.ts';
import type { ParsedPackage } from '../package/parse.ts';
import { predictTasks, withUnknown } from '../package/prediction/tasks.ts';
import { isRequired, isSecretParameter } from '../package/parameters/parameters.ts';
import { startVerification } from '../package/verify/context.ts';
import type { TaskChart } from '../tasks/definitions/definition.ts';
import { chartAppliedBy, chartNamedBy } from '../tasks/definitions/queries.ts';
import { everythingIn, renderOffline } from '../tasks/helm/offline.ts';
import { hooksOf } from '../tasks/helm/objects.ts';
import type { Scope } from '../template/scope.ts';
import { InputError } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';

/** An offline scope has placeholders for secret parameters, but a chart must get the user's values as they are. */
export function withUserValues({ parameters }: Package, scope: Scope, given: JsonObject): Scope {
  const names = parameters.filter(({ name, chartValues }) => chartValues && typeof given[name] === 'string');
  const values = Object.fromEntries(names.map(({ name }) => [name, given[name] ?? null]));
  return { ...scope, params: { ...scope.params, ...values } };
}

/** Returns what `helm template` would print for the plan's charts. A task that runs only hooks gives those. */
export async function renderCharts(
  pkg: Package,
  masked: Scope,
  given: JsonObject,
): Promise<{ path: string; object: KubeObject }[]> {
  const planScope = withUserValues(pkg, masked, given);
  const all: { path: string; object: KubeObject }[] = [];
  for (const { task, scope } of predictTasks(pkg, planOf(pkg, planScope.run.plan), planScope)) {
    const named = chartNamedBy(task);
    if (!named) continue;
    const charts = pkg.operator.tasks.flatMap((each) => chartAppliedBy(each) ?? []);
    const chart = named.hooks
      ? charts.find((each) => each.chart === named.chart && each.releaseName === named.releaseName)
      : named;
    const rendering = await renderOffline(pkg, chart ?? named, scope);
    const events = named.hooks === 'test' ? (['test'] as const) : (['pre-delete', 'post-delete'] as const);
    const objects = named.hooks
      ? events.flatMap((event) => hooksOf(rendering, event))
      : everythingIn(rendering);
    all.push(...objects.map(({ source, object }) => ({ path: source, object })));
  }
  return all;
}

/** Whether other values, or a cluster, may avoid the error. `isGuess` says that some values were made up. */
function isAvoidable({ message }: InputError, chart: TaskChart, isGuess: boolean): boolean {
  if (message.includes('parse error')) return false;
  // Helm says the first of `required` and `fail`, and the second of values.schema.json.
  const needsUser = chart.userValues !== undefined && message.includes('meet the specifications');
  return isGuess || needsUser || message.includes('execution error');
}

/** Renders each chart with the package's defaults. A failure is only a warning if other values may avoid it. */
export async function verifyCharts(parsed: ParsedPackage, findings: Findings): Promise<void> {
  const { pkg, definition } = parsed;
  const verification = startVerification(parsed, findings, true);
  const madeUp = pkg.parameters
    .filter((each) => isRequired(each) && !isSecretParameter(each))
    .map(({ name }) => `params.${name}`);
  for (const [index, task] of pkg.operator.tasks.entries()) {
    const [chart, [placed]] = [chartAppliedBy(task), verification.stepsByTask.get(task) ?? []];
    if (!chart || !placed) continue;
    await checkedHelm();
    const place = definition.operatorFile.place(['tasks', index, 'spec', 'chart']);
    const sample = { ...verification.sampleScope(placed.planName), previous: null };
    const scope = withUnknown(sample, 'item', 'args', 'state', 'run.id', ...madeUp);
    const isGuess = dependsOnUnknown(pkg, chart, scope);
    try {
      await renderOffline(pkg, isGuess ? { ...chart, releaseName: undefined } : chart, scope);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!isAvoidable(error, chart, isGuess)) findings.error('chart', place, error.message);
      else findings.warn('chart', place, `the chart needs other values to be checked: ${error.message}`);
    }
  }
  for (const [reference, child] of parsed.children) await verifyCharts(child, findings.within(reference));
}
