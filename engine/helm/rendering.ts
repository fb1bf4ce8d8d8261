// Declares what kplan asks Helm to render, and what it gets back.
import type { KubeObject } from '../api/kube-object.ts';
import type { Json, JsonObject } from '../util/json.ts';

/** The parts of an embedded chart that rendering needs. */
export interface ChartFiles {
  metadata: { name: string; version: string };
  /** Changes whenever a file does. */
  digest: string;
  /** By path inside the chart, with subcharts under `charts/`. */
  files: Record<string, string | Uint8Array>;
}

/** What the user wants rendered. */
export interface ChartSpec {
  chart: ChartFiles;
  /** What Helm lays over the chart's own values. Any of them may be secret. */
  values: JsonObject;
  releaseName: string;
  namespace: string;
  /** The values of secret parameters, by name. A chart that puts one outside a Secret is refused. */
  secrets?: Record<string, Json>;
}

/** A spec, with its place in the history of the release. */
export interface RenderRequest extends ChartSpec {
  revision: number;
  isUpgrade: boolean;
}

/** One object as the chart wrote it. It has no marks of kplan's, and a namespace only if the chart gave one. */
export interface ChartObject {
  object: KubeObject;
  /** The file that it came from, such as `app/charts/db/templates/secret.yaml`. */
  source: string;
}

export const HOOK_EVENTS = [
  'pre-install',
  'post-install',
  'pre-upgrade',
  'post-upgrade',
  'pre-rollback',
  'post-rollback',
  'pre-delete',
  'post-delete',
  'test',
] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

export const DELETE_POLICIES = ['before-hook-creation', 'hook-succeeded', 'hook-failed'] as const;
export type DeletePolicy = (typeof DELETE_POLICIES)[number];

/** An object with the annotation `helm.sh/hook`. */
export interface Hook extends ChartObject {
  events: HookEvent[];
  weight: number;
  /** `before-hook-creation` if the chart names none, as in Helm. */
  deletePolicies: DeletePolicy[];
}

/** All that one run of Helm yields. It holds secrets, so it is stored only in Secrets. */
export interface Rendering {
  revision: number;
  isUpgrade: boolean;
  /** From `crds/` of the chart and of its enabled subcharts. */
  crds: ChartObject[];
  /** In the order in which Helm installs them. */
  objects: ChartObject[];
  /** In the order in which Helm runs them: by weight, and then by name. */
  hooks: Hook[];
  /** NOTES.txt, which may print a secret. Empty if there is none. */
  notes: string;
  /** The data of Secrets that `lookup` read and the notes print. */
  lookedUp?: string[];
}
