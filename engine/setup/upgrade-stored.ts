// Brings up to date what an earlier release, or `kplan uninit`, has left in the cluster.
import type { Instance } from '../api/kplan-objects.ts';
import { groupOf, nameOf, refOf } from '../api/kube-object.ts';
import { API_VERSION } from '../api/labels.ts';
import { adminBindings, reduceToEdit } from '../executor/admin-bindings.ts';
import { markEnded } from '../records/restored-runs.ts';
import { needsSaving, savedStateAnnotation } from '../instance/saved-state.ts';
import { listRuns } from '../records/runs.ts';
import { accountNameOf, RBAC } from '../executor/service-account.ts';
import { addMissingCopies } from '../records/package-copies.ts';
import type { Cluster } from '../kube/cluster.ts';
import { isConflict, isForbidden, isNotFound } from '../kube/errors.ts';
import { PARALLEL_REQUESTS } from '../objects/removing/remove.ts';
import { InputError, messageOf } from '../util/errors.ts';
import { mapBounded } from '../util/map-bounded.ts';
import { restoreSaved } from './saved-objects.ts';

/** An Output receives the lines that `init` prints. */
export interface Output {
  say: (line: string) => void;
  warn: (line: string) => void;
}

async function reduceAccounts(
  cluster: Cluster,
  instances: Instance[],
  { say, warn }: Output,
  within?: string,
): Promise<void> {
  for (const found of await adminBindings(cluster, within)) {
    const { binding, namespace, account, madeByKplan } = found;
    const users = instances.filter(
      (each) => each.metadata.namespace === namespace && accountNameOf(each) === account,
    );
    if (!madeByKplan) {
      if (users.length > 0)
        warn(
          `${nameOf(binding)} lets everyone with edit in namespace ${namespace} become ${binding.roleRef.name}; run kplan doctor -n ${namespace}`,
        );
      continue;
    }
    await reduceToEdit(cluster, found);
    say(`${nameOf(binding)} in namespace ${namespace} replaced by ${account}-edit`);
    for (const { metadata, status } of users) {
      if (status?.inventory?.some(({ apiVersion }) => groupOf(apiVersion) === RBAC))
        warn(
          `Instance ${metadata.name} needs more than edit; run kplan doctor -n ${namespace} --instance ${metadata.name}`,
        );
    }
  }
}

/** With no controller, an idle Instance would not be ready for a backup until its next command. */
async function prepareForBackup(cluster: Cluster, instance: Instance): Promise<void> {
  if (!needsSaving(instance) || instance.status?.claim) return;
  for (const run of await listRuns(cluster, instance.metadata)) await markEnded(cluster, run);
  const { resourceVersion } = instance.metadata;
  const metadata = { resourceVersion, annotations: savedStateAnnotation(instance) };
  await cluster.patch(refOf(instance), { metadata }).catch((error: unknown) => {
    // The executor that has changed it saves its state too.
    if (!isConflict(error) && !isNotFound(error)) throw error;
  });
}

/** With no `namespace`, this covers the whole cluster. It warns of what the user may not do, and does the rest. */
export async function upgradeStored(cluster: Cluster, output: Output, namespace?: string): Promise<void> {
  const attempt = <T>(failure: string, action: Promise<T>): Promise<T | void> =>
    action.catch((error: unknown) => {
      if (!isForbidden(error) && !(error instanceof InputError)) throw error;
      output.warn(`${failure}: ${messageOf(error)}`);
    });
  if (namespace === undefined)
    await attempt('what kplan uninit saved was not restored', restoreSaved(cluster, output.say, output.warn));
  const listing = cluster.list<Instance>({ apiVersion: API_VERSION, kind: 'Instance', namespace });
  const instances = (await attempt('Instances were not checked', listing)) ?? [];
  await attempt(
    'accounts with the admin role were not reduced to edit',
    reduceAccounts(cluster, instances, output, namespace),
  );
  await mapBounded(
    instances.filter(({ metadata }) => !metadata.deletionTimestamp),
    PARALLEL_REQUESTS,
    async (instance) => {
      await attempt(`${nameOf(instance)} has no copy of its package`, addMissingCopies(cluster, instance));
      await attempt(`${nameOf(instance)} is not ready for a backup`, prepareForBackup(cluster, instance));
    },
  );
}
