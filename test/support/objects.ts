import { parseAllDocuments } from 'yaml';
import { type Api, ignoreNotFound } from '../cluster/api.ts';
import { eventually } from './eventually.ts';

interface Resource {
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  /** Lower case: `statefulset`, `statefulsets`, `sts`, and each of them with `.apps`. */
  names: string[];
}

async function discover(api: Api) {
  const headers = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' };
  const lists = await Promise.all(['/api', '/apis'].map((path) => api.call('GET', path, { headers })));
  const found: Resource[] = [];
  for (const { metadata, versions } of lists.flatMap((list) => list.items)) {
    for (const { version, resources = [] } of versions) {
      for (const { resource, responseKind, shortNames = [], scope } of resources) {
        const names = [responseKind?.kind.toLowerCase(), resource, ...shortNames];
        found.push({
          apiVersion: metadata.name ? `${metadata.name}/${version}` : version,
          plural: resource,
          namespaced: scope === 'Namespaced',
          names: [...names, ...names.map((name) => `${name}.${metadata.name}`)],
        });
      }
    }
  }
  return found;
}

const discovered = new WeakMap<Api, Resource[]>();

/** A CRD that was applied a moment ago takes a little while to be listed. */
function findResource(api: Api, kind: string, apiVersion?: string) {
  const matches = (resource: Resource) =>
    resource.names.includes(kind.toLowerCase()) && (!apiVersion || resource.apiVersion === apiVersion);
  const lookUp = async () => {
    if (!discovered.get(api)?.some(matches)) discovered.set(api, await discover(api));
    const resource = discovered.get(api)?.find(matches);
    if (!resource) throw new Error(`the cluster serves no kind ${kind}`);
    return resource;
  };
  return eventually(lookUp, { timeout: 20_000 });
}

function readManifests(manifests: string | object | object[]) {
  if (typeof manifests !== 'string') return [manifests].flat();
  return parseAllDocuments(manifests, { merge: true })
    .map((document) => {
      if (document.errors[0]) throw document.errors[0];
      return document.toJS();
    })
    .filter(Boolean);
}

/** Reads and writes objects of one namespace, and cluster-scoped ones. Kinds are spelt as for kubectl. */
export function objectsIn(api: Api, namespace: string) {
  async function pathOf(kind: string, name = '', place: { apiVersion?: string; namespace?: string } = {}) {
    const { apiVersion, plural, namespaced } = await findResource(api, kind, place.apiVersion);
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const scope = namespaced ? `/namespaces/${place.namespace ?? namespace}` : '';
    return `${root}${scope}/${plural}${name && `/${encodeURIComponent(name)}`}`;
  }

  return {
    /** Server-side applies in order, and returns the last object as it was stored. */
    apply: async (manifests: string | object | object[]) => {
      let stored;
      for (const object of readManifests(manifests)) {
        const { apiVersion, kind, metadata } = object;
        const path = await pathOf(kind, metadata.name, { apiVersion, namespace: metadata.namespace });
        stored = await api.apply(path, object);
      }
      return stored;
    },
    get: async (kind: string, name: string) => api.get(await pathOf(kind, name)).catch(ignoreNotFound),
    list: async (kind: string, selector = '') => {
      const list = await api.get(`${await pathOf(kind)}?labelSelector=${encodeURIComponent(selector)}`);
      const type = { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, '') };
      return list.items.map((item: object) => ({ ...type, ...item }));
    },
    patch: async (kind: string, name: string, patch: object, options: { subresource?: string } = {}) =>
      api.patch([await pathOf(kind, name), options.subresource].filter(Boolean).join('/'), patch),
    /** Asks for the deletion and does not wait for it. An absent object is no error. */
    remove: async (kind: string, name: string, options: { gracePeriodSeconds?: number } = {}) => {
      const grace = options.gracePeriodSeconds;
      await api.delete(await pathOf(kind, name), grace === undefined ? '' : `gracePeriodSeconds=${grace}`);
    },
    logs: async (pod: string, container = ''): Promise<string> =>
      api.get(`${await pathOf('Pod', pod)}/log?container=${container}`),
  };
}
