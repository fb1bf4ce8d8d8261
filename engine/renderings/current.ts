// Gives the rendering of a spec: the stored one, or else a new revision that keeps the release's random values.
import { ChartRenderer } from '../helm/render.ts';
import type { ChartSpec, Rendering, RenderRequest } from '../helm/rendering.ts';
import { withDistinctNames } from './names.ts';
import { type PreviewOptions, renderOnce } from './previews.ts';
import { EarlierObjects } from './random/earlier-objects.ts';
import { keepRandomValues } from './random/keep.ts';
import {
  deleteParts,
  isCutOff,
  readParts,
  specDigest,
  type StoredParts,
  type StoredRendering,
  writeRendering,
} from './store.ts';

/** What is known of the Instance whose chart is rendered. */
export interface RenderingOptions extends PreviewOptions {
  /** The Instance's stored renderings, if the caller has just read them. */
  parts?: StoredParts[];
  isUpgrade: boolean;
  /** An earlier rendering of this spec is then used again, as a new revision. */
  isRollback?: boolean;
  /** The revision that was last rolled out. It stays stored however many fail after it. */
  deployed?: number;
  /** Helm's own last rendering, which counts only while none is stored. `isSame` says that it is of this spec. */
  adopted?: { rendering: Rendering; isSame: boolean };
}

/** How many revisions of a release are kept. A rollback to an older spec renders it again. */
const HISTORY = 5;

async function renderRevision(
  request: RenderRequest,
  previous: Rendering | undefined,
  options: RenderingOptions & { isTakeOver: boolean },
): Promise<Rendering> {
  const { cluster, env, whileRendering, isTakeOver } = options;
  const renderer = new ChartRenderer(request, { cluster, env, whileRendering });
  const earlier = new EarlierObjects(cluster, request.namespace, previous);
  // What is random shows only in a second rendering. A first install needs one only if a Secret was left behind.
  const [rendering, again] = await Promise.all([
    renderOnce(renderer, request, options),
    previous || request.isUpgrade ? renderer.renderAgain() : undefined,
  ]);
  if (!again && !(await earlier.hasSecretOf(rendering))) return rendering;
  return keepRandomValues({
    request,
    rendering,
    again: again ?? (await renderer.renderAgain()),
    earlier,
    isTakeOver,
    renderChart: (chart) => new ChartRenderer({ ...request, chart }, { cluster, env }).renderAgain(),
  });
}

function nextRendering(
  spec: ChartSpec,
  history: StoredRendering[],
  options: RenderingOptions,
): Rendering | Promise<Rendering> {
  const adopted = history.length === 0 ? options.adopted : undefined;
  if (adopted?.isSame) return adopted.rendering;
  const previous = history[0]?.rendering ?? adopted?.rendering;
  const isUpgrade = options.isUpgrade || adopted !== undefined;
  const revision = (previous?.revision ?? (isUpgrade ? 1 : 0)) + 1;
  const digest = specDigest(spec);
  const earlier = options.isRollback ? history.find((each) => each.specDigest === digest) : undefined;
  if (earlier) return { ...earlier.rendering, revision };
  const isTakeOver = adopted !== undefined;
  return renderRevision({ ...spec, revision, isUpgrade }, previous, { ...options, isTakeOver });
}

/** With `store`, it resolves once the rendering is stored, so nothing is ever applied that a kill could lose. */
export async function renderingFor(spec: ChartSpec, options: RenderingOptions): Promise<Rendering> {
  const { cluster, owner, store } = options;
  const { releaseName } = spec;
  const chartName = spec.chart.metadata.name;
  const parts = options.parts ?? (await readParts(cluster, owner));
  const own = parts.filter(
    ({ stored }) => stored?.releaseName === releaseName && stored.chartName === chartName,
  );
  const history = own.flatMap(({ stored }) => stored ?? []);
  const digest = specDigest(spec);
  if (history[0]?.specDigest === digest) return history[0].rendering;

  const rendering = withDistinctNames(await nextRendering(spec, history, options), spec.namespace);
  if (!store) return rendering;
  await writeRendering(cluster, owner, { releaseName, chartName, specDigest: digest, rendering });
  const old = own.slice(HISTORY - 1).filter(({ stored }) => stored?.rendering.revision !== options.deployed);
  const cutOff = parts.filter((each) => isCutOff(each));
  await deleteParts(cluster, [...old, ...cutOff]);
  return rendering;
}
