// Checks a plan's arguments for the client, and works out what the plan would do.
import type { Cluster } from '../kube/cluster.ts';
import { UnreachableError } from '../kube/errors.ts';
import { prepareUpdateOf } from '../operations/changes/change.ts';
import { checkTrigger } from '../operations/trigger.ts';
import { secretPlaceholder } from '../template/scope.ts';
import { throwIfAborted } from '../util/abort.ts';
import { diffOf } from './changes.ts';
import type { PrepareOptions, TriggerRequest } from './types/requests.ts';
import type { Diff } from './types/results.ts';

export async function previewTrigger(
  cluster: Cluster,
  request: TriggerRequest,
  { clusterDomain }: PrepareOptions = {},
): Promise<{ diff?: Diff }> {
  const { instance, pkg, plain, secrets } = await checkTrigger(cluster, request, { clusterDomain });
  // The prediction never sees a secret argument, so it cannot show one.
  const masks = Object.keys(secrets).map((name) => [name, secretPlaceholder(name)] as const);
  const args = { ...plain, ...Object.fromEntries(masks) };
  try {
    const change = await prepareUpdateOf(cluster, instance, pkg, { clusterDomain });
    return { diff: await diffOf(cluster, { ...change, plans: [request.plan] }, false, args) };
  } catch (error) {
    // A repair must be possible while a broken webhook or a missing right keeps the prediction from working.
    throwIfAborted(cluster.signals);
    if (error instanceof UnreachableError) throw error;
    return {};
  }
}
