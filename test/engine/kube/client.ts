import { getPriority, setPriority } from 'node:os';
import type { TestContext } from 'vitest';
import { Cluster } from '../../../engine/kube/cluster.ts';
import { loadConnection } from '../../../engine/kube/config/kubeconfig.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { testNamespace } from '../../support/namespace.ts';

export async function connect(
  context: TestContext,
  flags: { kubeconfig: string; namespace?: string },
  options?: Parameters<typeof Cluster.connect>[1],
) {
  const cluster = Cluster.connect(await loadConnection(flags, {}), options);
  context.onTestFinished(() => cluster.close());
  return cluster;
}

const usualPriority = getPriority();
let favouredTests = 0;

/**
 * The client and its proxy share this thread, which competes with dozens of commands from other tests. Like the API
 * server, it must still answer, or connections time out. Only root may raise a priority.
 */
function favourThisThread(context: TestContext) {
  if (process.getuid?.() !== 0) return;
  favouredTests += 1;
  setPriority(-8);
  context.onTestFinished(() => {
    if (--favouredTests === 0) setPriority(usualPriority);
  });
}

/** A namespace, and a client that reaches it through a fault proxy. */
export async function proxiedClient(context: TestContext, options?: Parameters<typeof Cluster.connect>[1]) {
  favourThisThread(context);
  const ns = await testNamespace(context);
  const proxy = await faultProxy(context, { namespace: ns.name });
  return { ns, proxy, cluster: await connect(context, proxy, options) };
}

export const configMapRef = (name: string) => ({ apiVersion: 'v1', kind: 'ConfigMap', name });

export const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => Promise.reject(new Error('it succeeded')),
    (error) => error,
  );
