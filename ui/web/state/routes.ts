// This module maps addresses to pages, and back. It is pure.
import type { InstanceId, RunId } from '../../api/views.ts';

export const INSTANCE_TABS = ['overview', 'parameters', 'plans', 'history', 'drift'] as const;
export const RUN_TABS = ['plan', 'timeline', 'logs'] as const;

export type InstanceTab = (typeof INSTANCE_TABS)[number];
export type RunTab = (typeof RUN_TABS)[number];

/** A route is a page with what it shows. */
export type Route =
  | { page: 'list' }
  | { page: 'instance'; id: InstanceId; tab: InstanceTab }
  | { page: 'run'; id: RunId; tab: RunTab }
  | { page: 'unknown' };

/** Values for the query of an address. One that is empty or undefined is taken out. */
export type Query = Record<string, string | undefined>;

function segmentsOf(pathname: string): string[] | undefined {
  try {
    return pathname.split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return undefined;
  }
}

/** The first tab has no segment of its own. */
function tabIn<Tab extends string>(tabs: readonly Tab[], rest: string[]): Tab | undefined {
  return rest.length === 0 ? tabs[0] : tabs.find((tab) => tab === rest.join('/'));
}

export function routeOf(pathname: string): Route {
  const segments = segmentsOf(pathname);
  if (segments?.length === 0) return { page: 'list' };
  const [root, namespace, instance, ...rest] = segments ?? [];
  if (root !== 'instances' || !namespace || !instance) return { page: 'unknown' };
  const [section, run, ...afterRun] = rest;
  if (section === 'runs' && run) {
    const tab = tabIn(RUN_TABS, afterRun);
    return tab ? { page: 'run', id: { namespace, instance, run }, tab } : { page: 'unknown' };
  }
  const tab = tabIn(INSTANCE_TABS, rest);
  return tab ? { page: 'instance', id: { namespace, instance }, tab } : { page: 'unknown' };
}

export function instancePath({ namespace, instance }: InstanceId, tab: InstanceTab = 'overview'): string {
  const path = `/instances/${encodeURIComponent(namespace)}/${encodeURIComponent(instance)}`;
  return tab === 'overview' ? path : `${path}/${tab}`;
}

export function runPath(id: RunId, tab: RunTab = 'plan'): string {
  const path = `${instancePath(id)}/runs/${encodeURIComponent(id.run)}`;
  return tab === 'plan' ? path : `${path}/${tab}`;
}

export function withQuery(
  { pathname, search = '' }: { pathname: string; search?: string },
  changes: Query,
): string {
  const query = new URLSearchParams(search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  const text = query.toString();
  return text ? `${pathname}?${text}` : pathname;
}
