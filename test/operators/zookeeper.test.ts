// One ensemble's life under a live writer, from the package of kplan 0.1.0 on.
import { appendFile, cp } from 'node:fs/promises';
import { expect, test, type TestContext } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { newerZookeeper } from '../cluster/images/zookeeper.ts';
import { eventually } from '../support/eventually.ts';
import { writePackage } from '../support/package-folder.ts';
import { isReady, released } from './instance-commands.ts';
import { type Ensemble, installZookeeper, instance, leaderOf } from './zookeeper-ensemble.ts';
import { startWriter, watchServers } from './zookeeper-observers.ts';

/** The executor dies between the two removals, where a finalizer keeps it until then. */
async function shrinkAcrossCrash(zk: Ensemble) {
  const { ns } = zk;
  await ns.patch('Pod', `${instance}-4`, { metadata: { finalizers: ['test.kplan.dev/hold'] } });
  const shrink = ns.start(zk.update('REPLICAS=3'));
  await eventually(async () => expect((await ns.get('sts', instance)).spec.replicas).toBe(4));
  shrink.kill('SIGKILL');
  await shrink.done;
  await ns.patch('Pod', `${instance}-4`, { metadata: { finalizers: null } });
  expect(await zk.voters()).toEqual([0, 1, 2, 3]);
  await zk.succeed(['plan', 'resume', '--instance', instance]);
}

/** A quota keeps server 1 from coming back. Without server 2, the other two would have no quorum. */
async function shrinkPastDeadServer(zk: Ensemble) {
  const { ns } = zk;
  await ns.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'full' },
    spec: { hard: { pods: 0 } },
  });
  await eventually(async () => expect((await ns.get('ResourceQuota', 'full')).status.used.pods).toBe('4'));
  await ns.kubectl(['delete', 'pod', `${instance}-1`]);
  const shrunk = zk.succeed(zk.update('REPLICAS=1'));
  await eventually(async () => expect(await zk.disks()).toHaveLength(1));
  // The check at the end needs a pod.
  await ns.remove('ResourceQuota', 'full');
  await shrunk;
}

async function packageWithEditedJob(context: TestContext) {
  const folder = await writePackage(context, {});
  for (const name of ['common', 'zookeeper'])
    await cp(`${import.meta.dirname}/../../operators/${name}`, `${folder}/${name}`, { recursive: true });
  await appendFile(`${folder}/zookeeper/files/jobs/validation.sh`, 'echo The script was edited\n');
  return `${folder}/zookeeper`;
}

test('no acknowledged write is lost in upgrading, growing, shrinking and moving to TLS', async (context) => {
  const zk = await installZookeeper(context, { DISK_SIZE: '1Gi' }, released('zookeeper'));
  const { ns, succeed, update, trigger } = zk;
  await ensureImage(newerZookeeper);
  const expectNothingLost = await startWriter(zk);
  const seen = await watchServers(context, zk);

  // Package, size, image and disk at once, in one roll.
  const leader = await leaderOf(zk);
  const marks = ['POD_LABELS={team: a}', 'POD_ANNOTATIONS={mesh: skip}'];
  const [, ...changes] = update('REPLICAS=5', 'IMAGE=zookeeper:3.9.6', 'DISK_SIZE=2Gi', ...marks);
  await succeed(['upgrade', 'zookeeper', ...changes]);
  expect(seen.deleted.splice(0)).toEqual([...[2, 1, 0].filter((ordinal) => ordinal !== leader), leader]);
  expect(await zk.voters()).toEqual([0, 1, 2, 3, 4]);
  expect(await zk.disks()).toEqual(Array(5).fill('2Gi'));
  expect(await zk.ask(0, 'srvr')).toContain('version: 3.9.6');
  await expectNothingLost([4]);
  // Five servers, the trial and the validation.
  const marked = await ns.list('Pod', 'team=a');
  expect(marked.map(({ metadata }) => metadata.annotations.mesh)).toEqual(Array(7).fill('skip'));

  await shrinkAcrossCrash(zk);
  expect(seen.deleted.splice(0)).toEqual([4, 3]);
  expect(await zk.voters()).toEqual([0, 1, 2]);
  expect(await zk.disks()).toHaveLength(3);

  // Three rolls. The writer has no TLS, and keeps its session.
  await succeed(update('TLS=true', 'ALLOW_PLAINTEXT=true'));
  expect(seen.deleted).toHaveLength(9);
  expect(seen.mostDown).toBe(1);
  for (const ordinal of [0, 1, 2])
    expect(await ns.logs(`${instance}-${ordinal}`)).toContain('Creating TLS-only quorum server socket');
  await expectNothingLost([0, 1, 2]);

  await shrinkPastDeadServer(zk);
  expect(await zk.voters()).toEqual([0]);
  const { writes, longestPause } = await expectNothingLost([0]);
  console.info(`${writes} acknowledged writes; the longest pause was ${longestPause} ms`);
  await ns.remove('Pod', 'writer');

  // Every server is well, and no client reaches one.
  await ns.patch('Service', `${instance}-client`, {
    spec: { ports: [{ name: 'client', port: 2181, targetPort: 2182 }] },
  });
  expect(await zk.refusal(trigger('validation', 'PATIENCE=0s'))).toContain('leads to no server');
  expect(await isReady(ns, instance)).toBe(false);

  // Any rollout mends that. This one changes only a Job's script, and so restarts no server.
  const pods = await zk.pods();
  await succeed(['upgrade', await packageWithEditedJob(context), '--instance', instance]);
  expect(await isReady(ns, instance)).toBe(true);
  expect((await succeed(['plan', 'logs', '--instance', instance])).output).toContain('The script was edited');
  expect(await zk.pods()).toEqual(pods);

  await succeed(update('TLS=false'));
  expect(await ns.get('Secret', `${instance}-tls`)).toBeUndefined();
  expect(await zk.visit(['stat /written'])).toMatch(/^numChildren = [1-9]/m);
});
