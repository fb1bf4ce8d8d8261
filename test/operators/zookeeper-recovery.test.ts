// What can go wrong with an ensemble, and how its data comes back: from its peers, the backup claim or a bucket.
import { expect, test } from 'vitest';
import { account, adminBinding, COMPLETE, startController, tenantIn } from '../engine/controller/tenant.ts';
import { eventually } from '../support/eventually.ts';
import { startS3 } from '../support/s3.ts';
import { alertRulesOf, metricsReadBy } from './alert-rules.ts';
import { makeCertificate } from './certificates.ts';
import { isReady, whatServersGet } from './instance-commands.ts';
import {
  type Ensemble,
  installZookeeper,
  instance,
  leaderOf,
  prepareZookeeper,
  servers,
} from './zookeeper-ensemble.ts';

async function expectMetricsOfAlerts(zk: Ensemble) {
  const request = String.raw`exec 3<>/dev/tcp/127.0.0.1/7000; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3`;
  const scrape = await zk.shell(await leaderOf(zk), request);
  expect(scrape).toMatch(/^synced_followers 2/m);
  for (const metric of metricsReadBy(await alertRulesOf('zookeeper')))
    expect(scrape).toMatch(new RegExp(`^${metric}\\b`, 'm'));
}

/** Server 0 must join the others, and not found an ensemble of its own. */
async function loseFirstDisk({ ns, ask }: Ensemble) {
  const lost = await ns.get('pvc', `data-${instance}-0`);
  await ns.remove('pvc', `data-${instance}-0`);
  await ns.remove('Pod', `${instance}-0`);
  await eventually(async () => {
    expect((await ns.get('pvc', `data-${instance}-0`)).metadata.uid).not.toBe(lost.metadata.uid);
    expect(await ask(0, 'srvr')).toContain('Mode: follower');
  });
}

async function tryBadValues({ ns, succeed, refusal, update, client }: Ensemble) {
  // With the second, each server would start, but none could reach another.
  const given = await whatServersGet(ns, instance, `${instance}-config`);
  for (const setting of ['tickTime: soon', 'sslQuorum: true']) {
    expect(await refusal(update(`SERVER_CONFIG={${setting}}`))).toContain('No real server was given');
    expect(await whatServersGet(ns, instance, `${instance}-config`)).toEqual(given);
  }

  // No trial can tell whether a node has room. The roll stops at its first pod, and the next update mends that.
  const asking = (cpu: string) => `RESOURCES={requests: {cpu: ${cpu}}, limits: {memory: 512Mi}}`;
  const stuck = ns.start(update('SERVER_CONFIG={}', asking('1k')));
  await stuck.waitFor(/Insufficient cpu/, { timeout: 300_000 });
  expect(await client(0, ['get /kept/child'])).toContain('precious');
  await succeed(update(asking('10m')));
}

/** A restore needs no running server, and none of the old disks. */
async function loseAllDisks({ ns, disks }: Ensemble) {
  await ns.patch('sts', instance, { spec: { replicas: 0 } });
  for (const { metadata } of await ns.list('pvc', servers)) await ns.remove('pvc', metadata.name);
  await eventually(async () => expect(await disks()).toEqual([]));
}

async function failRestores(zk: Ensemble) {
  const { ns, refusal, trigger } = zk;
  const pods = await zk.pods();
  expect(await refusal(trigger('restore'))).toContain('Say what to restore');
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
  expect(await refusal(trigger('backup'))).toContain(`A backup needs ${instance}-0`);
  await zk.succeed(trigger('deploy'));
  await zk.shell(0, 'chmod 700 /data/staged/in');
}

test('data outlives a lost disk, bad values, the loss of every disk and a reinstall', async (context) => {
  const options = { RUN_AS_USER: 1_000_650_000, BACKUPS_KEPT: 1 };
  const zk = await installZookeeper(context, { ...options, METRICS: true, NETWORK_POLICY: true });
  const { succeed, refusal, trigger, client } = zk;
  await client(1, ['create /kept', 'create /kept/child precious']);
  await expectMetricsOfAlerts(zk);
  await loseFirstDisk(zk);
  await tryBadValues(zk);

  expect(await refusal(trigger('restore', 'NAME=first'))).toContain('no backup has been made');
  expect((await succeed(trigger('backup', 'NAME=first'))).output).toMatch(
    /Saved the backup first \(\d+ znodes, up to zxid 0x/,
  );
  expect(await refusal(trigger('backup', 'NAME=first'))).toContain('there is a backup first already');
  await failRestores(zk);

  async function expectRestored(name: string) {
    const { output } = await succeed(trigger('restore', `NAME=${name}`));
    expect(output).toMatch(new RegExp(`Restored the backup ${name} \\(\\d+ znodes, up to zxid 0x`));
    expect(await zk.voters()).toEqual([0, 1, 2]);
    expect(await client(2, ['get /kept/child', 'ls /'])).toMatch(/precious\n\[kept, zookeeper]/);
  }
  const zxid = async () => BigInt(/^Zxid: (.*)$/m.exec(await zk.ask(0, 'srvr'))![1]);
  await client(1, ['deleteall /kept', 'create /later']);
  const before = await zxid();
  await expectRestored('first');
  expect(await zxid(), 'a client from before must be let in again').toBeGreaterThan(before);

  // Of the unnamed backups only the last is kept, and the named one stays.
  const backUp = async () => /Saved the backup (\S+)/.exec((await succeed(trigger('backup'))).output)![1];
  const [older, newer] = [await backUp(), await backUp()];
  const { output } = await succeed(trigger('list-backups'));
  expect(new Set(output.match(/NAME=\S+/g))).toEqual(new Set(['NAME=first', `NAME=${newer}`]));
  expect(await refusal(trigger('restore', `NAME=${older}`))).toContain(`There are: first ${newer}`);

  await loseAllDisks(zk);
  await expectRestored(newer);

  // The kept disks say that there are three voters, whatever the new Instance is told.
  await succeed(['uninstall', '--instance', instance]);
  await eventually(async () => expect(await zk.pods()).toEqual({}));
  await zk.install({ ...options, REPLICAS: 1, DISK_SIZE: '11Gi' });
  expect(await zk.voters()).toEqual([0]);
  expect(await zk.disks()).toEqual(['11Gi']);
  const pods = await zk.pods();
  await succeed(trigger('restart'));
  expect(await zk.pods()).not.toEqual(pods);
  expect(await client(0, ['get /kept/child'])).toContain('precious');
});

/** Lets a controller keep the schedule until it has made a backup. */
async function scheduledBackup({ ns }: Ensemble) {
  await ns.apply([account, adminBinding]);
  await startController(ns);
  await tenantIn(ns).whenRun('backup', COMPLETE);
}

/** Installs one server with TLS and a certificate of the user's own, which at first lacks the servers' names. */
async function installWithOwnCertificate(zk: Ensemble, parameters: object) {
  const ca = await makeCertificate('own CA');
  const domain = `${zk.ns.name}.svc.cluster.local`;
  const values = async (...hosts: string[]) => {
    const { key, cert } = await makeCertificate('zookeeper', ca, [`${instance}-client.${domain}`, ...hosts]);
    return zk.valuesFile({ ...parameters, TLS: true, SERVER_CERTIFICATE: key + cert + ca.cert });
  };
  expect(await zk.refusal(['install', 'zookeeper', ...(await values())])).toContain(
    `SERVER_CERTIFICATE lacks the name ${instance}-0.`,
  );
  await zk.succeed([...zk.update(), ...(await values(`*.${instance}-headless.${domain}`))]);
  return ca.cert;
}

test('a scheduled backup outlives its namespace, and is restored behind TLS', async (context) => {
  const [first, second] = [await prepareZookeeper(context), await prepareZookeeper(context)];
  const s3 = await startS3(context);
  const parameters = { ...s3.parameters, REPLICAS: 1 };
  await s3.giveCredentials(first.ns);
  await s3.giveCredentials(second.ns);
  await first.install({ ...parameters, BACKUP_CRON: '* * * * *' });
  // The install has made a backup, but only the schedule's has this.
  await first.client(0, ['create /kept precious']);
  const ca = await installWithOwnCertificate(second, parameters);
  await scheduledBackup(first);

  // Only the bucket and its credentials are left.
  const { archive } = (await first.ns.get('Instance', instance)).status.state;
  await first.ns.kubectl(['delete', 'namespace', first.ns.name, '--wait=false']);
  await eventually(async () => expect(await first.ns.list('pvc')).toEqual([]));
  const { ns, succeed, refusal, trigger, visit } = second;
  expect((await succeed(trigger('list-backups'))).output).toContain(`FROM=${archive}  backups:`);

  await loseAllDisks(second);
  await succeed(trigger('restore', `FROM=${first.ns.name}/${instance}`));
  const { keystore } = await second.credentials();
  expect(await visit(['get /kept'], { keystore, ca })).toContain('precious');
  expect(await visit(['get /kept'])).toContain('client failed to authenticate');
  expect(await visit(['get /kept'], { ca })).toContain('ConnectionLoss for /kept');

  expect((await succeed(trigger('verify-backup'))).output).toContain('Loaded the backup auto-');
  const own = `kplan/${(await ns.get('Instance', instance)).status.state.archive}`;
  const [data] = await s3.list(own);
  await s3.write(`${own}/${data}`, 'damage');
  expect(await refusal(trigger('verify-backup'))).toContain('is damaged');
  expect(await isReady(ns, instance)).toBe(false);
});
