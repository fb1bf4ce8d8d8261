// Renders the objects that a plan would apply, with no cluster.
import type { KubeObject } from '../api/kube-object.ts';
import { offlineScope, renderPlan } from '../package/offline-scope.ts';
import { readPreviewValues } from '../package/parameters/preview-values.ts';
import { loadPackage } from '../sources/load.ts';
import { canonicalJson } from '../util/json.ts';

/** Names the plan to render, and the values and the Instance to render it with. */
export interface RenderRequest {
  plan: string;
  assignments: string[];
  files: string[];
  outputsFile?: string;
  instance: { name?: string; namespace?: string };
}

/** Returns each object with the path of its template. */
export async function renderPackage(
  reference: string,
  { instance, ...given }: RenderRequest,
): Promise<{ path: string; object: KubeObject }[]> {
  const pkg = await loadPackage(reference);
  const scope = offlineScope(pkg, { ...(await readPreviewValues(pkg, given)), plan: given.plan, instance });
  const rendered = renderPlan(pkg, scope).flatMap(({ template, objects }) =>
    objects.map((object) => ({ path: pkg.templates.pathOf(template), object })),
  );
  // A plan may apply the same object in several steps.
  return [...new Map(rendered.map((each) => [canonicalJson(each.object), each])).values()];
}
