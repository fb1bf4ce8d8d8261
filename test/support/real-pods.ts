import type { TestContext } from 'vitest';
import { testApi } from './test-api.ts';

/** Whether the test cluster has a node that runs containers. */
export async function hasRealPods() {
  const { items } = await testApi().get('/api/v1/nodes?labelSelector=!test.kplan.dev/simulated');
  return items.length > 0;
}

/** Skips the test where the node is simulated. Under CI=true it fails instead. */
export async function requireRealPods(context: Pick<TestContext, 'skip'>) {
  if (await hasRealPods()) return;
  const reason = 'this test needs real pods, and the node is simulated (a real one needs root on Debian)';
  if (process.env.CI === 'true') throw new Error(reason);
  context.skip(reason);
}
