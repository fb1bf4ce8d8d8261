// Decides whether a revision of Helm's is of the chart and the values that an Instance has. Then it is taken as it is.
import { keyOf, refOf } from '../api/kube-object.ts';
import { textOf } from '../helm/archive.ts';
import { ChartRenderer } from '../helm/render.ts';
import type { ChartSpec, Rendering } from '../helm/rendering.ts';
import type { Cluster } from '../kube/cluster.ts';
import { changedPaths } from '../objects/fields/field-paths.ts';
import { isIntegersTemplate } from '../package/charts/input.ts';
import { type ChartValues, mergeValues, parseValuesFile, plainValues } from '../package/charts/values.ts';
import { InputError } from '../util/errors.ts';
import { canonicalJson, sameJson } from '../util/json.ts';
import type { ParsedRevision } from './find-release.ts';
import type { Revision } from './helm-records.ts';

/** What a template that reads these yields cannot be made again later. */
const DEPENDS_ON_THE_MOMENT = /\blookup\b|\bRelease\.(Revision|IsInstall|IsUpgrade)\b/;

function withoutByteOrderMark(text: string): string {
  return text.replace(/^\uFEFF/, '');
}

function hasSameFiles({ chart: { files } }: ChartSpec, { chart }: Revision): boolean {
  const templates = chart.templates ?? [];
  const own = Object.keys(files).filter((path) => path.startsWith('templates/') && !isIntegersTemplate(path));
  // kplan leaves out files that no template reads.
  const others = (chart.files ?? []).filter(
    ({ name }) => Object.hasOwn(files, name) && name !== '.helmignore',
  );
  return (
    sameJson(own.sort(), templates.map(({ name }) => name).sort()) &&
    [...templates, ...others].every(
      ({ name, data }) =>
        withoutByteOrderMark(textOf(files[name] ?? '')) === textOf(Buffer.from(data ?? '', 'base64')),
    )
  );
}

/** Helm records the defaults with those of the subcharts merged in, so its map may have more than ours. */
function hasSameDefaults({ chart, values }: ChartSpec, revision: Revision): boolean {
  const inEffect = (defaults: ChartValues): ReturnType<typeof plainValues> =>
    plainValues(mergeValues(defaults, values));
  try {
    const own = parseValuesFile(textOf(chart.files['values.yaml'] ?? ''), 'values.yaml');
    return changedPaths(inEffect(own), inEffect(revision.chart.values ?? {}), '').length === 0;
  } catch (error) {
    // Helm's parser takes a little more than ours. The version and the templates then have to do.
    if (error instanceof InputError) return true;
    throw error;
  }
}

function ofSubcharts({ objects }: Rendering): Map<string, string> {
  const theirs = objects.filter(({ source }) => /^[^/]+\/charts\//.test(source));
  return new Map(theirs.map(({ object }) => [keyOf(refOf(object)), canonicalJson(object)]));
}

/** Helm does not record subcharts, so only what they yield shows an edit. What is random is not compared. */
async function hasSameSubcharts(
  spec: ChartSpec,
  { revision, rendering }: ParsedRevision,
  cluster: Cluster,
): Promise<boolean> {
  const files = Object.entries(spec.chart.files);
  if (!files.some(([path]) => path.startsWith('charts/'))) return true;
  const mayRun = ([path]: [string, unknown]): boolean => /^charts\/.*\/templates\/|\/_[^/]*$/.test(path);
  if (files.filter(mayRun).some(([, file]) => DEPENDS_ON_THE_MOMENT.test(textOf(file)))) return true;
  const renderer = new ChartRenderer({ ...spec, revision: revision.version, isUpgrade: true }, { cluster });
  const renderings = await Promise.all([renderer.renderAgain(), renderer.renderAgain()]).catch(
    (error: unknown) => (error instanceof InputError ? [] : Promise.reject(error)),
  );
  const [first, second] = renderings.map(ofSubcharts);
  if (!first || !second) return true;
  const helms = ofSubcharts(rendering);
  return (
    first.size === helms.size &&
    [...first].every(([key, text]) => text === helms.get(key) || text !== second.get(key))
  );
}

export async function isSameSpec(
  spec: ChartSpec,
  running: ParsedRevision,
  cluster: Cluster,
): Promise<boolean> {
  const { revision } = running;
  return (
    spec.chart.metadata.version === revision.chart.metadata.version &&
    sameJson(spec.values, revision.config ?? {}) &&
    hasSameFiles(spec, revision) &&
    hasSameDefaults(spec, revision) &&
    hasSameSubcharts(spec, running, cluster)
  );
}
