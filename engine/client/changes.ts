// Prepares an install, update or rollback for the client, which can then show it or apply it.
import type { Cluster } from '../kube/cluster.ts';
import { ApiError } from '../kube/errors.ts';
import { type Change, prepareInstall, prepareRollback, prepareUpdate } from '../operations/changes/change.ts';
import { InputError } from '../util/errors.ts';
import type { JsonObject } from '../util/json.ts';
import { packageOf } from './packages.ts';
import type { ChangeRequest, PrepareOptions } from './types/requests.ts';
import type { Diff, PreparedChange } from './types/results.ts';

/** Loads the code that applies a chart, so that this is done by the time Helm has rendered it. */
function loadRollout(): void {
  void import('../operations/changes/apply-change.ts');
  void import('../tasks/helm/roll-out.ts');
}

async function changeFor(cluster: Cluster, request: ChangeRequest, clusterDomain?: string): Promise<Change> {
  const options = { clusterDomain, whileRendering: loadRollout };
  switch (request.action) {
    case 'install':
      return prepareInstall(cluster, await packageOf(request.package), { ...request, ...options });
    case 'update': {
      const pkg = request.package === undefined ? undefined : await packageOf(request.package);
      return prepareUpdate(cluster, request.instance, { ...request, package: pkg, ...options });
    }
    case 'rollback':
      return prepareRollback(cluster, request.instance, options);
    default:
      throw new InputError('action must be install, update or rollback');
  }
}

export async function diffOf(
  cluster: Cluster,
  change: Change,
  drift?: boolean,
  args?: JsonObject,
): Promise<Diff> {
  const { resolved, instance } = change;
  if (!resolved) {
    throw new ApiError(
      { verb: 'preview', target: `the change of Instance ${instance.metadata.name}` },
      {
        code: 403,
        message: `a preview has to read the Instance's Secrets in ${cluster.namespace}, and you may not`,
      },
    );
  }
  const { previewChange } = await import('../inspect/preview/preview.ts');
  return previewChange(cluster, { ...change, resolved }, { drift, args });
}

/** The signal stops only the preparation. `diff` and `apply` each take their own. */
export async function prepare(
  cluster: Cluster,
  request: ChangeRequest,
  { clusterDomain, signal }: PrepareOptions = {},
): Promise<PreparedChange> {
  const change = await changeFor(cluster.with({ signal }), request, clusterDomain);
  return {
    instance: change.instance.metadata.name,
    namespace: cluster.namespace,
    plans: [...change.plans],
    notes: [...change.notes],
    diff: (options = {}) => diffOf(cluster.with({ signal: options.signal }), change, options.drift),
    manifests: async () => (await import('./manifests.ts')).manifestsFor(change),
    async apply(options) {
      const { applyChange } = await import('../operations/changes/apply-change.ts');
      return applyChange(cluster, change, {
        ...options,
        clusterDomain: options?.clusterDomain ?? clusterDomain,
      });
    },
  };
}
