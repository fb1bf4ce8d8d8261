// Reads the values that a user gives to a chart with -f, --set and their relatives.
import { devNull } from 'node:os';
import type { ChartValuesRequest } from '../../api/charts.ts';
import { assign, readAssignments, type SetFlag } from '../../package/charts/assignments.ts';
import { embeddedCharts } from '../../package/charts/chart.ts';
import {
  type ChartValue,
  type ChartValues,
  formatValues,
  mergeValues,
  parseValuesFile,
} from '../../package/charts/values.ts';
import type { Package, Parameter } from '../../package/package.ts';
import { readTextFile } from '../../package/text-file.ts';
import { decodeText } from '../../util/decode-text.ts';
import { InputError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { memoize } from '../../util/memo.ts';
import { shownReference } from '../reference.ts';

type Read = (file: string) => Promise<string>;

/** A fleet applies one request to many Instances, and a pipe can be read only once. */
const readers = new WeakMap<ChartValuesRequest, Read>();

async function readText(file: string): Promise<string> {
  if (!/^https?:\/\//.test(file)) return readTextFile(file);
  const { download } = await import('../archive/download.ts');
  return decodeText(await download(file), shownReference(file));
}

/** Returns the parameter that takes the values. It throws if the package has none. */
export function requireValuesParameter({ parameters, operator }: Package): Parameter {
  const found = parameters.find(({ chartValues }) => chartValues);
  if (found) return found;
  throw new InputError(
    `-f and --set give values to a Helm chart, and the package ${operator.name} takes none: give its parameters with -P and -p`,
  );
}

/** A package is not kept secret, so it must not carry the file that the values come from. */
function refuseEmbedded(pkg: Package, file: string, text: string): void {
  if (!/^\s*[^\s#{}-]|^\s*\{\s*"/m.test(text)) return;
  for (const { files } of embeddedCharts(pkg.files)) {
    const path = Object.keys(files).find((each) => file.endsWith(each) && files[each] === text);
    if (path === undefined || /^(charts\/[^/]+\/)*values\.yaml$/.test(path)) continue;
    throw new InputError(
      `${file} is part of the chart, which is stored where anyone who can view the namespace can read it. Move the file out, or list it in the chart's .helmignore`,
    );
  }
}

async function readValuesFile(pkg: Package, file: string, read: Read): Promise<ChartValues> {
  const [text, name] = [await read(file), file === '-' ? 'standard input' : shownReference(file)];
  // A failed decryption leaves an empty pipe, which must not pass for "use the defaults".
  if (text.trim() === '' && file !== devNull && /^(-$|\/(dev|proc)\/)/.test(file))
    throw new InputError(`${name} is empty: if it is meant to give no values, write {} in it`);
  refuseEmbedded(pkg, file, text);
  return parseValuesFile(text, name);
}

function jsonMap(text: string): ChartValues {
  try {
    return JSON.parse(text) as ChartValues;
  } catch {
    throw new InputError('--set-json: the map is not valid JSON');
  }
}

async function withFilesRead(names: ChartValue, read: Read): Promise<ChartValue> {
  if (Array.isArray(names)) return Promise.all(names.map((each) => withFilesRead(each, read)));
  return typeof names === 'string' && names !== '' ? read(names) : names;
}

/** Returns `earlier` with the request's values over it, as if `earlier` were the first file. */
export async function applyGivenValues(
  pkg: Package,
  request: ChartValuesRequest,
  earlier: ChartValues = {},
): Promise<ChartValues> {
  const read = readers.get(request) ?? memoize(Infinity, readText);
  readers.set(request, read);
  let values = earlier;
  for (const file of request.files ?? []) values = mergeValues(values, await readValuesFile(pkg, file, read));
  values = mergeValues(values, JSON.parse(JSON.stringify(request.values ?? {})) as ChartValues);
  const flags: [SetFlag, string[] | undefined][] = [
    ['--set-json', request.setJson],
    ['--set', request.set],
    ['--set-string', request.setString],
    ['--set-file', request.setFile],
    ['--set-literal', request.setLiteral],
  ];
  for (const [flag, text] of flags.flatMap(([each, texts = []]) =>
    texts.map((one) => [each, one] as const),
  )) {
    const isMap = flag === '--set-json' && text.trimStart().startsWith('{');
    if (isMap) values = mergeValues(values, jsonMap(text));
    for (const { path, value } of isMap ? [] : readAssignments(flag, text))
      values = assign(
        values,
        { path, value: flag === '--set-file' ? await withFilesRead(value, read) : value },
        flag,
      );
  }
  return values;
}

/** Returns the values as a parameter, for commands that work without an Instance. */
export async function valuesAsParameter(
  pkg: Package,
  request: ChartValuesRequest | undefined,
): Promise<JsonObject> {
  if (!request) return {};
  return { [requireValuesParameter(pkg).name]: formatValues(await applyGivenValues(pkg, request)) };
}
