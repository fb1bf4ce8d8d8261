// This module works out which release a task means, and what Helm is to render for it.
import type { TaskChart } from '../../tasks/definitions/definition.ts';
import { chartAppliedBy } from '../../tasks/definitions/queries.ts';
import { isReleaseName, RELEASE_NAME_RULE } from '../../tasks/helm/definition.ts';
import { isPlaceholder, isUnknownName, type Scope } from '../../template/scope.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import { type Chart, chartOf } from '../charts/chart.ts';
import { chartInput } from '../charts/input.ts';
import type { Package } from '../package.ts';

/** A release is known by both names, so that two charts of one package may have the Instance's name. */
export interface ReleaseId {
  chartName: string;
  releaseName: string;
}

/** This is all that decides what Helm renders, apart from the cluster. */
export interface ReleaseSpec extends ReleaseId {
  chart: Chart;
  values: JsonObject;
  namespace: string;
  /** The values of the secret parameters, by name. */
  secrets: JsonObject;
  /** The task takes a user's values, and the Instance gives none. */
  lacksUserValues?: boolean;
}

const PREFIX = 'chart:';

/** The inventory records this for an object that its chart no longer yields. Nothing wants it, so it is pruned. */
export const DROPPED_BY_CHART = `${PREFIX}dropped`;
/** The inventory records this for what hooks have left. */
export const CHART_HOOK = `${PREFIX}hook`;

/** Returns the name that the inventory records for a release's objects in place of a template's name. */
export function chartTemplate({ chartName, releaseName }: ReleaseId): string {
  return `${PREFIX}${chartName}/${releaseName}`;
}

export function isChartTemplate(template: string): boolean {
  return template.startsWith(PREFIX);
}

export function hasCharts({ operator }: Pick<Package, 'operator'>): boolean {
  return operator.tasks.some(chartAppliedBy);
}

/** Whether the package, or a child package at any depth, has a chart. */
export function hasChartsWithin(pkg: Package): boolean {
  return hasCharts(pkg) || [...pkg.children.values()].some(hasChartsWithin);
}

export function chartNameOf(pkg: Pick<Package, 'files'>, chart: TaskChart): string {
  return chartOf(pkg.files, chart).metadata.name;
}

export function releaseIdOf(pkg: Package, chart: TaskChart, scope: Scope): ReleaseId {
  const given = chart.releaseName && pkg.templates.renderText(chart.releaseName, scope);
  const releaseName = given || scope.instance.name;
  if (!isReleaseName(releaseName)) {
    throw new InputError(
      `chart ${chart.chart}: releaseName must be ${RELEASE_NAME_RULE}, but is ${JSON.stringify(releaseName)}`,
    );
  }
  return { chartName: chartNameOf(pkg, chart), releaseName };
}

/** A user's values for the chart are left out, because they may go anywhere in its objects. */
function secretsOf({ parameters }: Package, { params, args, secrets }: Scope): JsonObject {
  const holdsValues = (name: string): boolean =>
    parameters.some((each) => each.name === name && each.chartValues);
  const entries = [
    ...secrets.params
      .filter((name) => !holdsValues(name))
      .map((name) => [name, params[name] ?? null] as const),
    ...secrets.args.map((name) => [name, args[name] ?? null] as const),
  ];
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

export function releaseSpecOf(pkg: Package, chart: TaskChart, scope: Scope): ReleaseSpec {
  const own = pkg.templates.renderValue(chart.values ?? {}, scope, { allowSecrets: true }) ?? {};
  if (!isJsonObject(own) && !(scope.placeholders && isPlaceholder(own)))
    throw new InputError(`chart ${chart.chart}: values must be a map`);
  const given = chart.userValues === undefined ? undefined : scope.params[chart.userValues];
  return {
    ...releaseIdOf(pkg, chart, scope),
    ...chartInput(
      chartOf(pkg.files, chart),
      isJsonObject(own) ? own : {},
      isPlaceholder(given) ? undefined : given,
    ),
    namespace: scope.instance.namespace,
    secrets: secretsOf(pkg, scope),
    lacksUserValues: given === null,
  };
}

/** Whether the release's name or values read something that the scope only guesses, such as an output. */
export function dependsOnUnknown({ templates }: Package, chart: TaskChart, scope: Scope): boolean {
  const textsIn = (value: Json): string[] => {
    if (typeof value === 'string') return value.includes('{{') ? [value] : [];
    return Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap((entry) =>
      entry.flatMap(textsIn),
    );
  };
  return textsIn([chart.releaseName ?? '', chart.values ?? {}])
    .flatMap((text) => templates.surveyText(text).references)
    .some(({ root, path }) => isUnknownName(scope, root, path[0]));
}
