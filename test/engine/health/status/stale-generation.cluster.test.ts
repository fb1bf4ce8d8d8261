import { expect, test } from 'vitest';
import { assess } from '../../../../engine/objects/observing/assess.ts';
import { eventually } from '../../../support/eventually.ts';
import { workload } from '../../../support/manifests.ts';
import { proxiedClient } from '../../kube/client.ts';

test('a StatefulSet whose healthy status is about an older generation is waited for', async (context) => {
  const { ns, cluster } = await proxiedClient(context);
  const becomesHealthy = () =>
    eventually(async () =>
      expect((await assess(await ns.get('StatefulSet', 'db'), cluster)).state).toBe('healthy'),
    );
  await ns.apply(workload('StatefulSet', 'db', { replicas: 0 }));
  await becomesHealthy();
  // The answer to a write has the new generation, and still the old status.
  const written = await ns.apply(workload('StatefulSet', 'db', { replicas: 0, minReadySeconds: 1 }));
  expect([written.metadata.generation, written.status.observedGeneration]).toEqual([2, 1]);
  expect((await assess(written, cluster)).state).toBe('waiting');
  await becomesHealthy();
});
