// What a later release must derive in the same way, or it would restart pods and start second Jobs.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { shortHash } from '../../engine/api/derived-name.ts';
import { owedRunName } from '../../engine/instance/run-queue.ts';
import { addConfigHash } from '../../engine/objects/config-hash.ts';
import { jobName } from '../../engine/objects/job-name.ts';
import { ownerOf } from '../../engine/objects/owner.ts';

const fixtures = join(import.meta.dirname, 'fixtures');

describe.for(await readdir(fixtures))('as in release %s', async (release) => {
  const objects = JSON.parse(await readFile(join(fixtures, release, 'objects.json'), 'utf8'));
  const named = (name: string) => structuredClone(objects.find(({ metadata }) => metadata.name === name));
  const instance = named('app-instance');

  test('the names of runs and Jobs are derived', () => {
    expect(owedRunName(instance)).toBe(instance.status.activeRun);
    const { metadata, status } = named(instance.status.activeRun);
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'count' } };
    expect(jobName(job, shortHash([metadata.uid, '0.0.0//1'], 12))).toBe(status.jobs[0].name);
  });

  test("a pod template's hash is derived", async () => {
    const deployment = named('web');
    delete deployment.spec.template.metadata.annotations;
    const owner = ownerOf(instance, { name: 'app', plans: {} });
    const salt = atob(named('app-instance-kplan-values').data.salt);
    await addConfigHash(deployment, {
      owner,
      read: async ({ name }) => named(name),
      secretSalt: async () => salt,
    });
    expect(deployment.spec.template).toEqual(named('web').spec.template);
  });
});
