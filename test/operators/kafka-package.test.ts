import { expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { kafka as image } from '../cluster/images/kafka.ts';
import { ensureInitialized, kplan } from '../support/cli.ts';
import { testKubeconfig } from '../support/kubeconfig.ts';
import { writePackage } from '../support/package-folder.ts';
import { requireRealPods } from '../support/real-pods.ts';
import { small } from './kafka-cluster.ts';

test("the package's own tests pass on a cluster", async (context) => {
  await requireRealPods(context);
  await Promise.all([ensureImage(image), ensureInitialized()]);
  const values = `${await writePackage(context, { 'small.yaml': small })}/small.yaml`;
  const folder = `${import.meta.dirname}/../../operators/kafka`;

  const { code, output } = await kplan([
    'package',
    'test',
    folder,
    '--kubeconfig',
    testKubeconfig(),
    '-P',
    values,
  ]);
  expect(code, output).toBe(0);
  expect(output).toMatch(/PASSED +tests\/reinstall\.yaml/);
});
