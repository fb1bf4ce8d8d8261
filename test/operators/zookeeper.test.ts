// One ensemble's life under a live writer, from the package of kplan 0.1.0 on.
import { expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { newerZookeeper } from '../cluster/images/zookeeper.ts';
import { eventually } from '../support/eventually.ts';
import { isReady, released } from './instance-commands.ts';
import {
  editedPackage,
  type Ensemble,
  installZookeeper,
  instance,
  leaderLast,
  shrinkPastDeadServer,
} from './zookeeper-ensemble.ts';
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

test('no acknowledged write is lost in upgrading, growing, shrinking and moving to TLS', async (context) => {
  const zk = await installZookeeper(context, { DISK_SIZE: '1Gi' }, released('zookeeper'));
  const { ns, succeed, update, trigger } = zk;
  await ensureImage(newerZookeeper);
  const expectNothingLost = await startWriter(zk);
  const seen = await watchServers(context, zk);

  // Package, size, image and disk at once, in one roll.
  const order = await leaderLast(zk);
  const marks = ['POD_LABELS={team: a}', 'POD_ANNOTATIONS={mesh: skip}'];
  const [, ...changes] = update('REPLICAS=5', 'IMAGE=zookeeper:3.9.6', 'DISK_SIZE=2Gi', ...marks);
  await succeed(['upgrade', 'zookeeper', ...changes]);
  expect(seen.deleted.splice(0)).toEqual(order);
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

  // Without server 2, the other two would have no quorum.
  await shrinkPastDeadServer(zk, 1, 1);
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
  const edited = await editedPackage(
    context,
    ['zookeeper/files/jobs/validation.sh'],
    (script) => `${script}echo The script was edited\n`,
  );
  await succeed(['upgrade', edited, '--instance', instance]);
  expect(await isReady(ns, instance)).toBe(true);
  expect((await succeed(['plan', 'logs', '--instance', instance])).output).toContain('The script was edited');
  expect(await zk.pods()).toEqual(pods);

  await succeed(update('TLS=false'));
  expect(await ns.get('Secret', `${instance}-tls`)).toBeUndefined();
  expect(await zk.visit(['stat /written'])).toMatch(/^numChildren = [1-9]/m);
});
