// Adds kinds to the cluster's discovery: those that will be served by the time the chart's objects are applied.
import { groupOf } from '../api/kube-object.ts';
import type { JsonObject } from '../util/json.ts';
import type { ChartObject } from './rendering.ts';

/** A kind that Helm is told the cluster serves. */
export interface AddedKind {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

interface DefinitionSpec {
  group?: string;
  scope?: string;
  names?: { kind?: string; plural?: string };
  versions?: { name?: string; served?: boolean }[];
}

/** The parts of the answers to `/apis` and `/apis/GROUP/VERSION` that are changed. */
export interface DiscoveryAnswer {
  groups?: { name: string; versions: JsonObject[]; preferredVersion?: JsonObject }[];
  resources?: JsonObject[];
}

export function kindsDefinedBy(crds: ChartObject[]): AddedKind[] {
  return crds.flatMap(({ object }) => {
    const { group, scope, names, versions } = (object.spec ?? {}) as DefinitionSpec;
    const { kind, plural } = names ?? {};
    if (object.kind !== 'CustomResourceDefinition' || !kind || !plural || !Array.isArray(versions)) return [];
    return versions
      .filter((version) => version?.served)
      .map(({ name }) => ({ apiVersion: `${group}/${name}`, kind, plural, namespaced: scope !== 'Cluster' }));
  });
}

/** Returns the kinds that Helm's error says the cluster lacks. An earlier step of the plan may yet define them. */
export function kindsMissedIn(helmError: string): AddedKind[] {
  const missed = helmError.matchAll(/no matches for kind "(\w+)" in version "([\w.-]+\/\w+)"/g);
  return [...missed].map(([, kind = '', apiVersion = '']) => ({
    apiVersion,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
  }));
}

export function withGroups(answer: DiscoveryAnswer, kinds: AddedKind[]): DiscoveryAnswer {
  const groups = structuredClone(answer.groups ?? []);
  for (const { apiVersion } of kinds) {
    const name = groupOf(apiVersion);
    const version = { groupVersion: apiVersion, version: apiVersion.slice(name.length + 1) };
    const group = groups.find((each) => each.name === name);
    if (!group) groups.push({ name, versions: [version], preferredVersion: version });
    else if (!group.versions.some((each) => each.groupVersion === apiVersion)) group.versions.push(version);
  }
  return { ...answer, groups };
}

/** `kinds` are those of one API version, and `answer` is undefined if the cluster does not serve that. */
export function withResources(answer: DiscoveryAnswer | undefined, kinds: AddedKind[]): object {
  const resources = [...(answer?.resources ?? [])];
  for (const { kind, plural, namespaced } of kinds) {
    if (!resources.some((each) => each.kind === kind))
      resources.push({ name: plural, singularName: '', kind, namespaced, verbs: ['get', 'list'] });
  }
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: kinds[0]?.apiVersion, resources };
}
