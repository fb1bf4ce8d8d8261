// Keeps the rendering of a command's preview, so that its run needs no second run of Helm.
import { LRUCache } from 'lru-cache';
import { ChartRenderer, type RenderOptions } from '../helm/render.ts';
import type { ChartSpec, Rendering, RenderRequest } from '../helm/rendering.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import { specDigest } from './store.ts';

/** These say who renders, and whether it is for a run. */
export interface PreviewOptions extends Pick<RenderOptions, 'env' | 'whileRendering'> {
  /** It acts with the Instance's rights. */
  cluster: Cluster;
  owner: Owner;
  /** False for a preview, which writes nothing. True only under the Instance's lock. */
  store: boolean;
}

const previewed = new LRUCache<string, Rendering>({ max: 4, ttl: 60_000, ttlAutopurge: true });

export async function renderOnce(
  renderer: ChartRenderer,
  request: RenderRequest,
  { cluster, owner, store }: PreviewOptions,
): Promise<Rendering> {
  // What `lookup` finds depends on who asks, and on the steps that have run since.
  if (renderer.asksTheCluster) return renderer.render();
  const { revision, isUpgrade, secrets = {} } = request;
  const parts = [cluster.server, owner.name, specDigest(request), revision, isUpgrade, Object.keys(secrets)];
  const key = parts.join();
  const rendering = previewed.get(key) ?? (await renderer.render());
  if (store) previewed.delete(key);
  else previewed.set(key, structuredClone(rendering));
  return rendering;
}

/** Previews a first install, unless the chart depends on the cluster. Returns the error, if there is one. */
export async function previewInstall(spec: ChartSpec, options: PreviewOptions): Promise<unknown> {
  const request = { ...spec, revision: 1, isUpgrade: false };
  const renderer = new ChartRenderer(request, options);
  if (renderer.asksTheCluster) return undefined;
  return renderOnce(renderer, request, options).then(
    () => undefined,
    (error: unknown) => error,
  );
}
