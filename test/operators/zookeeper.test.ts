import { expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { newerZookeeper } from '../cluster/images/zookeeper.ts';
import { eventually } from '../support/eventually.ts';
import { isReady, released, whatServersGet } from './instance-commands.ts';
import { type Ensemble, installZookeeper, instance } from './zookeeper-ensemble.ts';
import { startWriter, watchServers } from './zookeeper-observers.ts';

async function leaderOf({ ask, voters }: Ensemble) {
  for (const ordinal of await voters())
    if ((await ask(ordinal, 'srvr')).includes('Mode: leader')) return ordinal;
  throw new Error('no server leads');
}

test('no acknowledged write is lost in growing, shrinking, upgrading and restarting', async (context) => {
  const zk = await installZookeeper(context, { DISK_SIZE: '1Gi' }, released('zookeeper'));
  const { ns, succeed, update, trigger } = zk;
  await ensureImage(newerZookeeper);
  const expectNothingLost = await startWriter(zk);
  const seen = await watchServers(context, zk);

  // Package, size, image and disk at once.
  let leader = await leaderOf(zk);
  const [, ...changes] = update('REPLICAS=5', 'IMAGE=zookeeper:3.9.6', 'DISK_SIZE=2Gi');
  await succeed(['upgrade', 'zookeeper', ...changes]);
  expect(seen.deleted.splice(0)).toEqual([...[2, 1, 0].filter((ordinal) => ordinal !== leader), leader]);
  expect(await zk.voters()).toEqual([0, 1, 2, 3, 4]);
  expect(await zk.disks()).toEqual(Array(5).fill('2Gi'));
  expect(await zk.ask(0, 'srvr')).toContain('version: 3.9.6');
  await expectNothingLost([4]);

  // The executor dies between the two removals, where a finalizer keeps it until then.
  await ns.patch('Pod', `${instance}-4`, { metadata: { finalizers: ['test.kplan.dev/hold'] } });
  const shrink = ns.start(update('REPLICAS=3'));
  await eventually(async () => expect((await ns.get('sts', instance)).spec.replicas).toBe(4));
  shrink.kill('SIGKILL');
  await shrink.done;
  await ns.patch('Pod', `${instance}-4`, { metadata: { finalizers: null } });
  expect(await zk.voters()).toEqual([0, 1, 2, 3]);
  await succeed(['plan', 'resume', '--instance', instance]);
  expect(seen.deleted.splice(0)).toEqual([4, 3]);
  expect(await zk.voters()).toEqual([0, 1, 2]);
  expect(await zk.disks()).toHaveLength(3);

  leader = await leaderOf(zk);
  await succeed(trigger('restart'));
  expect(seen.deleted).toEqual([...[2, 1, 0].filter((ordinal) => ordinal !== leader), leader]);
  expect(seen.mostDown).toBe(1);

  const { writes, longestPause } = await expectNothingLost([0, 1, 2]);
  console.info(`${writes} acknowledged writes; the longest pause was ${longestPause} ms`);
});

test('a restore gives back the data of the backup, even with every disk lost', async (context) => {
  const zk = await installZookeeper(context, {
    RUN_AS_USER: 1_000_650_000,
    NETWORK_POLICY: true,
    BACKUPS_KEPT: 1,
  });
  const { ns, succeed, trigger, client } = zk;
  const refusal = async (args: string[]) => {
    const { code, output } = await ns.kplan(args);
    expect(code, output).toBe(1);
    return output;
  };
  expect(await refusal(trigger('restore', 'NAME=first'))).toContain('no backup has been made');

  await client(1, ['create /kept', 'create /kept/child precious']);
  expect((await succeed(trigger('backup', 'NAME=first'))).output).toContain('Saved the backup first');
  expect(await refusal(trigger('backup', 'NAME=first'))).toContain('there is a backup first already');

  const pods = await zk.pods();
  expect(await refusal(trigger('restore', 'NAME=frist'))).toContain(
    'there is no backup frist. There are: first',
  );
  expect(await zk.pods()).toEqual(pods);

  // A copy that fails costs no disk.
  const claims = async () => (await ns.list('pvc')).map(({ metadata }) => metadata.uid);
  const intact = await claims();
  await zk.shell(0, 'mkdir -p /data/staged/in/the-way && chmod 0 /data/staged/in');
  expect(await refusal(trigger('restore', 'NAME=first'))).toContain('Permission denied');
  expect(await claims()).toEqual(intact);
  await succeed(trigger('deploy'));
  await zk.shell(0, 'chmod 700 /data/staged/in');

  const expectRestored = async (name: string) => {
    await succeed(trigger('restore', `NAME=${name}`));
    expect(await zk.voters()).toEqual([0, 1, 2]);
    const answer = await client(2, ['get /kept/child', 'ls /']);
    expect(answer).toContain('precious');
    expect(answer).toContain('[kept, zookeeper]');
  };
  const zxid = async () => BigInt(/^Zxid: (.*)$/m.exec(await zk.ask(0, 'srvr'))![1]);
  await client(1, ['deleteall /kept', 'create /later']);
  const before = await zxid();
  await expectRestored('first');
  expect(await zxid(), 'a client from before must be let in again').toBeGreaterThan(before);

  // Of the unnamed backups only the last is kept, and the named one stays.
  const backUp = async () => /Saved the backup (\S+)/.exec((await succeed(trigger('backup'))).output)![1];
  const [older, newer] = [await backUp(), await backUp()];
  expect(await refusal(trigger('restore', `NAME=${older}`))).toContain(`There are: ${newer} first`);

  await ns.patch('sts', instance, { spec: { replicas: 0 } });
  for (const ordinal of [0, 1, 2]) await ns.remove('pvc', `data-${instance}-${ordinal}`);
  await eventually(async () => expect(await zk.disks()).toEqual([]));
  await expectRestored(newer);
});

test('data outlives a lost disk, bad settings, a stuck roll, a reinstall and a shrink to one', async (context) => {
  const zk = await installZookeeper(context, { METRICS: true });
  const { ns, succeed, update, client } = zk;
  await client(0, ['create /kept precious']);
  const metrics = await zk.shell(
    0,
    `exec 3<>/dev/tcp/127.0.0.1/7000; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3`,
  );
  expect(metrics).toMatch(/^znode_count \d/m);

  // Server 0 must join the others, and not found an ensemble of its own.
  const lost = await ns.get('pvc', `data-${instance}-0`);
  await ns.remove('pvc', `data-${instance}-0`);
  await ns.remove('Pod', `${instance}-0`);
  await eventually(async () => {
    expect((await ns.get('pvc', `data-${instance}-0`)).metadata.uid).not.toBe(lost.metadata.uid);
    expect(await zk.ask(0, 'srvr')).toContain('Mode: follower');
  });

  // With the second, each server would start, but none could reach another.
  const given = await whatServersGet(ns, instance, `${instance}-config`);
  for (const setting of ['tickTime: soon', 'sslQuorum: true']) {
    const { code, output } = await ns.kplan(update(`SERVER_CONFIG={${setting}}`));
    expect({ code, output }).toEqual({
      code: 1,
      output: expect.stringContaining('No real server was given'),
    });
    expect(await whatServersGet(ns, instance, `${instance}-config`)).toEqual(given);
  }

  // No trial can tell whether a node has room. The roll stops at its first pod, and the next update mends that.
  const asking = (cpu: string) => `RESOURCES={requests: {cpu: ${cpu}}, limits: {memory: 512Mi}}`;
  const stuck = ns.start(update('SERVER_CONFIG={}', asking('1k')));
  await stuck.waitFor(/Insufficient cpu/, { timeout: 300_000 });
  expect(await client(0, ['get /kept'])).toContain('precious');
  await succeed(update(asking('10m')));

  // The kept disks say that there are three voters, whatever the new Instance is told.
  await succeed(['uninstall', '--instance', instance]);
  await eventually(async () => expect(await zk.pods()).toEqual({}));
  await zk.install({ REPLICAS: 1, DISK_SIZE: '11Gi' });
  expect(await zk.voters()).toEqual([0]);
  expect(await zk.disks()).toEqual(['11Gi']);
  await succeed(zk.trigger('restart'));
  expect(await client(0, ['get /kept'])).toContain('precious');
});

test('a shrink does not wait for a dead server, and deploy mends a Service that failed validation', async (context) => {
  const zk = await installZookeeper(context, { REPLICAS: 5 });
  const { ns } = zk;
  await zk.client(0, ['create /kept precious']);
  await ns.apply({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'full' },
    spec: { hard: { pods: 0 } },
  });
  await eventually(async () => expect((await ns.get('ResourceQuota', 'full')).status.used.pods).toBe('5'));
  await ns.kubectl(['delete', 'pod', `${instance}-3`]);
  const shrunk = zk.succeed(zk.update('REPLICAS=3'));
  await eventually(async () => expect(await zk.disks()).toHaveLength(3), { timeout: 300_000 });
  // The check at the end needs a pod.
  await ns.remove('ResourceQuota', 'full');
  await shrunk;
  expect(await zk.voters()).toEqual([0, 1, 2]);
  expect(await zk.client(2, ['get /kept'])).toContain('precious');

  // Every server is well, and no client reaches one.
  await ns.patch('Service', `${instance}-client`, {
    spec: { ports: [{ name: 'client', port: 2181, targetPort: 2182 }] },
  });
  const { code, output } = await ns.kplan(zk.trigger('validation'));
  expect({ code, output }).toEqual({ code: 1, output: expect.stringContaining('leads to no server') });
  expect(await isReady(ns, instance)).toBe(false);
  await zk.succeed(zk.trigger('deploy'));
  expect(await isReady(ns, instance)).toBe(true);
});
