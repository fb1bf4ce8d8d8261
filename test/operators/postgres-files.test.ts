import { expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { postgres } from '../cluster/images/postgres.ts';
import { cliPath, ensureInitialized, kplan, startCli } from '../support/cli.ts';
import { privateCluster } from '../support/private-cluster.ts';
import { requireRealPods } from '../support/real-pods.ts';

test('postgres passes its own tests', async (context) => {
  await requireRealPods(context);
  // They need a controller for all namespaces, which would execute the runs of other tests.
  const { kubeconfig } = await privateCluster(context, { node: 'real' });
  await Promise.all([ensureImage(postgres, kubeconfig), ensureInitialized(kubeconfig)]);
  const flags = ['--kubeconfig', kubeconfig];
  const controller = startCli(await cliPath(), ['controller', '--address=127.0.0.1', '--port=0', ...flags]);
  context.onTestFinished(() => controller.kill());
  await controller.waitFor(/"leading"/);

  const tests = await kplan(['package', 'test', `${import.meta.dirname}/../../operators/postgres`, ...flags]);
  expect(tests.code, tests.output).toBe(0);
  expect(tests.output).toMatch(/PASSED .*a commit outlives its primary/);
});
