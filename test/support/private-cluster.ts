import type { TestContext } from 'vitest';
import { type ClusterOptions, startCluster } from '../cluster/cluster.ts';

/**
 * A cluster of this test's own, for what would disturb other tests: restarts, broken APIServices, missing CRDs.
 * It has no node unless `node` or `nodes` asks for some. Pass its `kubeconfig` to `testNamespace`.
 */
export async function privateCluster(context: Pick<TestContext, 'onTestFinished'>, options?: ClusterOptions) {
  const cluster = await startCluster({ node: 'none', ...options });
  context.onTestFinished(cluster.stop, 120_000);
  return cluster;
}
