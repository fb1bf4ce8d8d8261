// This module renders a task's chart as a first install would, for `render`, `verify` and `doctor`. It stores nothing.
import { renderChart, type RenderOptions } from '../../helm/render.ts';
import type { ChartObject, Hook, Rendering } from '../../helm/rendering.ts';
import { releaseSpecOf } from '../../package/chart-tasks/releases.ts';
import type { Package } from '../../package/package.ts';
import type { Scope } from '../../template/scope.ts';
import type { TaskChart } from '../definitions/definition.ts';

/** Secret parameters may be placeholders. One that ends up outside a Secret is still refused. */
export function renderOffline(
  pkg: Package,
  chart: TaskChart,
  scope: Scope,
  options: RenderOptions = {},
): Promise<Rendering> {
  const isUpgrade = scope.previous !== null;
  return renderChart(
    { ...releaseSpecOf(pkg, chart, scope), revision: isUpgrade ? 2 : 1, isUpgrade },
    options,
  );
}

/** Returns all that a rendering holds, in the order in which `helm template --include-crds` prints it. */
export function everythingIn({ crds, objects, hooks }: Rendering): (ChartObject | Hook)[] {
  return [...crds, ...objects, ...hooks];
}
