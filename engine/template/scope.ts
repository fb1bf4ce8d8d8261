import type { Json, JsonObject } from '../values/json.ts';

/** What templates and CEL expressions can read. */
export interface Scope {
  params: JsonObject;
  args: JsonObject;
  /** `params` as last fully rolled out. */
  previous: JsonObject | null;
  instance: { name: string; namespace: string };
  operator: { name: string; version: string; appVersion: string | null };
  run: { id: string; plan: string; failed?: boolean };
  /** By task. A task that has not run may be left out. */
  outputs: Record<string, JsonObject>;
  item?: Json;
  platform: { kubernetesVersion: string; clusterDomain: string; assignsUids: boolean };
  /** The names whose values are secret; `params` also covers `previous`. Authors cannot read this. */
  secrets: { params: readonly string[]; args: readonly string[] };
}

export const SCOPE_NAMES = [
  'params',
  'args',
  'previous',
  'instance',
  'operator',
  'run',
  'outputs',
  'item',
  'platform',
] as const;

export type ScopeName = (typeof SCOPE_NAMES)[number];

export function isScopeName(name: string): name is ScopeName {
  return (SCOPE_NAMES as readonly string[]).includes(name);
}

/** The fields of those names that are the same in every package. */
export const FIXED_FIELDS: Partial<Record<ScopeName, readonly string[]>> = {
  instance: ['name', 'namespace'],
  operator: ['name', 'version', 'appVersion'],
  run: ['id', 'plan', 'failed'],
  platform: ['kubernetesVersion', 'clusterDomain', 'assignsUids'],
};
