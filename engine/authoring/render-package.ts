// Renders the objects that a plan would apply and the specs of its tasks, with no cluster.
import type { ChartChoice, ChartValuesRequest } from '../api/charts.ts';
import type { KubeObject } from '../api/kube-object.ts';
import { offlineScope, renderPlan } from '../package/offline-scope.ts';
import { refuseChangedSpelling } from '../package/parameters/given-values.ts';
import { readPreviewValues } from '../package/parameters/preview-values.ts';
import { readTextFile } from '../package/text-file.ts';
import { valuesAsParameter } from '../sources/charts/given-values.ts';
import { loadPackage } from '../sources/load.ts';
import { chartNamedBy } from '../tasks/definitions/queries.ts';
import { SourceError } from '../template/source.ts';
import { readYamlDocuments } from '../template/yaml/read.ts';
import { canonicalJson, isJsonObject, type JsonObject } from '../util/json.ts';
import { type RenderedTask, renderTasks } from './render-tasks.ts';

/** Names the plan to render, and the values and the Instance to render it with. */
export interface RenderRequest {
  plan: string;
  assignments: string[];
  files: string[];
  chartValues?: ChartValuesRequest;
  choice?: ChartChoice;
  outputsFile?: string;
  stateFile?: string;
  instance: { name?: string; namespace?: string };
}

/** What a plan would do. Each object comes with the path of its template. */
export interface RenderedPlan {
  objects: { path: string; object: KubeObject }[];
  tasks: RenderedTask[];
}

async function readState(file: string): Promise<JsonObject> {
  const entries = readYamlDocuments(await readTextFile(file), file).flatMap((document) => {
    if (!isJsonObject(document.value))
      throw new SourceError(document.place([]), 'state is a map: {KEY: value}');
    refuseChangedSpelling(document, []);
    return Object.entries(document.value);
  });
  return Object.fromEntries(entries);
}

export async function renderPackage(
  reference: string,
  { instance, stateFile, chartValues, choice, ...given }: RenderRequest,
): Promise<RenderedPlan> {
  const pkg = await loadPackage(reference, '.', choice);
  const values = await readPreviewValues(pkg, given);
  Object.assign(values.params, await valuesAsParameter(pkg, chartValues));
  const state = stateFile === undefined ? undefined : await readState(stateFile);
  const scope = offlineScope(pkg, { ...values, state, plan: given.plan, instance });
  const rendered = renderPlan(pkg, scope).flatMap(({ template, objects }) =>
    objects.map((object) => ({ path: pkg.templates.pathOf(template), object })),
  );
  if (pkg.operator.tasks.some(chartNamedBy)) {
    const { renderCharts } = await import('./charts.ts');
    rendered.push(...(await renderCharts(pkg, scope, values.params)));
  }
  // A plan may apply the same object in several steps.
  const objects = [...new Map(rendered.map((each) => [canonicalJson(each.object), each])).values()];
  return { objects, tasks: renderTasks(pkg, scope) };
}
