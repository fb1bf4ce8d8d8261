// Prepares work on many Instances for the client, which can then show it or run it.
import { groupDiffs } from '../fleet/diff-groups.ts';
import { Fleet, type Selection } from '../fleet/fleet.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isTransient } from '../kube/errors.ts';
import { requireChangeable } from '../operations/changes/change.ts';
import { readInstances } from '../records/instances.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { diffOf } from './changes.ts';
import type { FleetRequest, PreparedFleet } from './types/fleets.ts';
import { withQuery } from './lists.ts';
import { packageOf } from './packages.ts';
import type { PrepareOptions } from './types/requests.ts';

const PARALLEL_DIFFS = 8;

async function select(cluster: Cluster, request: FleetRequest): Promise<Selection> {
  const { selector, allNamespaces, instance } = request;
  if (selector === undefined && !allNamespaces) {
    if (instance === undefined)
      throw new InputError('a fleet needs a selector, allNamespaces or an instance');
    return { instances: [await requireChangeable(cluster, instance)] };
  }
  return withQuery(cluster, 'Instance', request, async (query) => {
    const instances = await readInstances(cluster, query);
    if (instances.length === 0) {
      const which = `${instance ? ` named ${instance}` : ''}${selector ? ` matches ${selector}` : ' exists'}`;
      const where = allNamespaces ? 'any namespace' : `namespace ${cluster.namespace}`;
      throw new InputError(`no Instance${which} in ${where}`);
    }
    return { instances, query };
  });
}

export async function prepareFleet(
  cluster: Cluster,
  request: FleetRequest,
  { clusterDomain, signal }: PrepareOptions = {},
): Promise<PreparedFleet> {
  const work =
    request.action === 'trigger'
      ? request
      : { ...request, package: request.package === undefined ? undefined : await packageOf(request.package) };
  const selection = await select(cluster.with({ signal }), request);
  const fleet = await Fleet.prepare(cluster, selection, { ...work, clusterDomain }, signal);
  const changes = fleet.members.flatMap(({ change, ...member }) => (change ? [{ ...member, change }] : []));
  const copies = new Map(fleet.items.map((item) => [item, { ...item }]));
  let hasRun = false;
  return {
    items: [...copies.values()],
    notes: [...new Set(changes.flatMap(({ change }) => change.notes))],
    async diff(options = {}) {
      const previews = await mapBounded(changes, PARALLEL_DIFFS, async ({ change, cluster: own, item }) => {
        try {
          const diff = await diffOf(own.with({ signal: options.signal }), change, options.drift);
          return [{ namespace: own.namespace, diff }];
        } catch (error) {
          if (options.signal?.aborted || isTransient(error)) throw error;
          const failure = {
            state: 'failed',
            step: 'diff',
            message: messageOf(error),
            passedEarlier: undefined,
          };
          Object.assign(copies.get(item) ?? {}, failure);
          return [];
        }
      });
      return groupDiffs(previews.flat());
    },
    async run(options) {
      if (hasRun) throw new InputError('a prepared fleet runs once; prepare it again to continue');
      hasRun = true;
      return fleet.run(options);
    },
  };
}
