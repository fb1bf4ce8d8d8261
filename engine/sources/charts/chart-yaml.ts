// Reads a chart's name, version and dependencies. Helm checks the rest when it renders the chart.
import { parseDocument } from 'yaml';
import type { ChartMetadata } from '../../package/charts/chart.ts';
import { valueAt } from '../../template/data.ts';
import { InputError } from '../../util/errors.ts';
import { isJsonObject, type Json, type JsonObject } from '../../util/json.ts';
import type { Entries } from '../archive/tgz.ts';

/** An entry of `dependencies`, in Chart.yaml or in a lock file. */
export interface Dependency {
  name: string;
  version?: string;
  repository?: string;
}

const OPTIONAL_FIELDS = ['appVersion', 'description', 'home', 'kubeVersion', 'type'];

/** Every scalar stays text, so that version 1.10 is not 1.1. Like Helm, this accepts a repeated key. */
function readMap(entries: Entries, path: string, chart: string): JsonObject {
  const text = Buffer.from(entries.get(path) ?? []).toString();
  const document = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, merge: true });
  const [error] = document.errors;
  if (error) throw new InputError(`${chart}: cannot load ${path}: ${error.message.replace(/:?\n.*/s, '')}`);
  const value = document.toJS() as Json;
  return isJsonObject(value) ? value : {};
}

function textsOf(value: Json, keys: string[]): Record<string, string> {
  return Object.fromEntries(
    keys.flatMap((key) => {
      const text = valueAt(value, [key]);
      return typeof text === 'string' && text !== '' ? [[key, text]] : [];
    }),
  );
}

/** `chart` names the chart in messages. */
export function readMetadata(entries: Entries, chart: string): ChartMetadata {
  if (!entries.has('Chart.yaml')) throw new InputError(`${chart} is not a chart: it has no Chart.yaml`);
  const map = readMap(entries, 'Chart.yaml', chart);
  const { name, version } = textsOf(map, ['name', 'version']);
  if (!name || !version)
    throw new InputError(`${chart}: Chart.yaml: chart.metadata.${name ? 'version' : 'name'} is required`);
  return { ...textsOf(map, OPTIONAL_FIELDS), name, version };
}

/** Reads the list from the first of the files that has one. */
export function readDependencies(entries: Entries, paths: string[], chart: string): Dependency[] {
  const list = paths.map((path) => readMap(entries, path, chart).dependencies).find(Array.isArray) ?? [];
  return list.map((each: Json) => ({ name: '', ...textsOf(each, ['name', 'version', 'repository']) }));
}
