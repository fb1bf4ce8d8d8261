// This module works out the chart and the values that Helm is given for one task.
import { createHash } from 'node:crypto';
import type { Json, JsonObject } from '../../util/json.ts';
import type { Chart } from './chart.ts';
import {
  type ChartValue,
  type ChartValues,
  isValueMap,
  mapLeaves,
  mergeValues,
  parseStoredValues,
  plainValues,
} from './values.ts';

// From here on, a template prints a float as 1e+06.
const SMALLEST_WITH_EXPONENT = 1_000_000;

/** Returns a Go template expression for `value`, found at `at`, with its integers as int64. Maps change in place. */
function withIntegers(value: ChartValue, at: string): string | undefined {
  if (typeof value === 'bigint')
    return `(int64 ${Number.isSafeInteger(Number(value)) ? at : JSON.stringify(String(value))})`;
  if (Array.isArray(value)) {
    const items = value.map((each, index) => withIntegers(each, `(index ${at} ${index})`));
    if (!items.some(Boolean)) return undefined;
    return `(list ${items.map((each, index) => each ?? `(index ${at} ${index})`).join(' ')})`;
  }
  const edits = Object.entries(isValueMap(value) ? value : {}).flatMap(([key, each]) => {
    const converted = withIntegers(each, `(index ${at} ${JSON.stringify(key)})`);
    return converted ? [`(set ${at} ${JSON.stringify(key)} ${converted})`] : [];
  });
  return edits.length > 0 ? `(first (list ${edits.join(' ')}))` : undefined;
}

/**
 * Helm reads every number in a file as a float, and prints 20240101 as 2.0240101e+07. Only `--set` gives integers,
 * but values must stay out of argument lists. So a template that runs before all others converts them.
 */
function integersTemplate(values: ChartValues): string | undefined {
  const all = withIntegers(values, '.Values');
  if (!all) return undefined;
  const globals = withIntegers(values.global ?? null, '.Values.global');
  if (!globals) return `{{- $_ := ${all} -}}`;
  // Each subchart has its own copy of the globals.
  const inSubcharts = '{{- range .Subcharts }}{{ include "kplan.integers" . }}{{ end -}}';
  return `{{- define "kplan.integers" }}{{ $_ := ${globals} }}${inSubcharts}{{ end }}{{ $_ := ${all} }}${inSubcharts}`;
}

export function isIntegersTemplate(path: string): boolean {
  return /^templates\/(kplan\/)+integers\.yaml$/.test(path);
}

/** Lays the user's values, as their parameter holds them, over those of the task. */
export function chartInput(
  chart: Chart,
  taskValues: JsonObject,
  userValues: Json | undefined,
): { chart: Chart; values: JsonObject } {
  const own = mapLeaves(taskValues, (leaf) =>
    typeof leaf === 'number' && Number.isSafeInteger(leaf) && Math.abs(leaf) >= SMALLEST_WITH_EXPONENT
      ? BigInt(leaf)
      : leaf,
  );
  const merged = mergeValues(own, parseStoredValues(userValues));
  const values = plainValues(merged);
  const template = integersTemplate(merged);
  if (!template) return { chart, values };
  // Helm runs the template with the deepest path first.
  const depth = Object.keys(chart.files).reduce((most, path) => Math.max(most, path.split('/').length), 0);
  const files = { ...chart.files, [`templates/${'kplan/'.repeat(depth)}integers.yaml`]: template };
  const digest = createHash('sha256').update(chart.digest).update(template).digest('hex');
  return { chart: { ...chart, files, digest }, values };
}
