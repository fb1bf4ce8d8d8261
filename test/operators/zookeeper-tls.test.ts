// Ensembles that are installed with TLS, and go through all that can change about it under a live writer.
import { X509Certificate } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import {
  editedPackage,
  type Ensemble,
  installZookeeper,
  instance,
  leaderLast,
  shrinkPastDeadServer,
} from './zookeeper-ensemble.ts';
import { startWriter, watchServers } from './zookeeper-observers.ts';

/** The certificates that three servers show to clients and to their peers. */
async function certificatesShown({ shell }: Ensemble) {
  const shown: X509Certificate[] = [];
  for (const ordinal of [0, 1, 2])
    for (const port of [2181, 3888]) {
      const command = `keytool -J-Xmx16m -J-XX:TieredStopAtLevel=1 -printcert -rfc -sslserver 127.0.0.1:${port}`;
      shown.push(new X509Certificate(await shell(ordinal, command)));
    }
  return shown;
}

async function expectOthersShown(zk: Ensemble, before: X509Certificate[], field: 'serialNumber' | 'issuer') {
  const now = new Set((await certificatesShown(zk)).map((certificate) => certificate[field]));
  expect(now.size, 'one for the clients, and one for the peers').toBe(2);
  expect(before.filter((certificate) => now.has(certificate[field]))).toEqual([]);
}

test('an ensemble with TLS grows, shrinks past a dead server, restarts and renews its certificates', async (context) => {
  const zk = await installZookeeper(context, { TLS: true });
  const { succeed, update, trigger } = zk;
  const expectNothingLost = await startWriter(zk, { tls: true });
  expect(await zk.visit(['ls /'])).toContain('client failed to authenticate');

  const pods = await zk.pods();
  await succeed(update('REPLICAS=5'));
  expect(await zk.voters()).toEqual([0, 1, 2, 3, 4]);
  await expectNothingLost([3, 4]);

  await shrinkPastDeadServer(zk, 3, 3);
  expect(await zk.voters()).toEqual([0, 1, 2]);
  expect(await zk.pods(), 'resizing restarts no server').toEqual(pods);

  const seen = await watchServers(context, zk);
  let order = await leaderLast(zk);
  await succeed(trigger('restart'));
  expect(seen.deleted.splice(0)).toEqual(order);

  const [shown, credentials] = [await certificatesShown(zk), await zk.credentials()];
  order = await leaderLast(zk);
  const renewals = ['SERVER', 'PEER', 'CLIENT'].flatMap((name) => ['--regenerate', `${name}_CERTIFICATE`]);
  await succeed([...update(), ...renewals]);
  expect(seen).toEqual({ deleted: order, mostDown: 1 });
  await expectOthersShown(zk, shown, 'serialNumber');
  expect((await zk.credentials()).keystore).not.toBe(credentials.keystore);
  expect(await zk.visit(['ls /'], credentials), 'a client may keep its certificate').toContain('tls-written');

  const { writes, longestPause } = await expectNothingLost([0, 1, 2]);
  console.info(`${writes} acknowledged writes; the longest pause was ${longestPause} ms`);
});

/** With no grace, the writer's mounted Secret must arrive sooner than usual. A change of its pod brings that about. */
async function withPromptMounts({ ns }: Ensemble, change: Promise<unknown>) {
  const done = change.then(() => true);
  while (!(await Promise.race([done, sleep(3000, false)])))
    await ns.patch('Pod', 'tls-writer', { metadata: { annotations: { touched: String(Date.now()) } } });
}

test('an ensemble replaces both of its CAs, and then switches TLS off', async (context) => {
  const withoutGrace = await editedPackage(
    context,
    ['common/tls/params.yaml', 'zookeeper/params.yaml'],
    (text) => text.replace('ca: {}', 'ca: { grace: 0s }'),
  );
  const zk = await installZookeeper(context, { TLS: true, ALLOW_PLAINTEXT: true }, withoutGrace);
  const { ns, succeed, update } = zk;
  const expectNothingLostWithTls = await startWriter(zk, { tls: true });
  const seen = await watchServers(context, zk);

  const [shown, { keystore }] = [await certificatesShown(zk), await zk.credentials()];
  await withPromptMounts(zk, succeed([...update(), '--regenerate', 'CA', '--regenerate', 'PEER_CA']));
  expect(seen.deleted.splice(0)).toHaveLength(9);
  await expectOthersShown(zk, shown, 'issuer');
  const { ca } = await zk.credentials();
  expect(await zk.visit(['ls /'], { keystore, ca }), 'the old CA is no longer trusted').toContain(
    'ConnectionLoss',
  );
  const withTls = await expectNothingLostWithTls([0, 1, 2]);

  // The clients move over first.
  await ns.remove('Pod', 'tls-writer');
  const expectNothingLost = await startWriter(zk);
  await succeed(update('TLS=false'));
  expect(seen.deleted).toHaveLength(9);
  expect(seen.mostDown).toBe(1);
  for (const ordinal of [0, 1, 2])
    expect(await ns.logs(`${instance}-${ordinal}`)).toContain(
      'Using insecure (non-TLS) quorum communication',
    );
  expect((await ns.list('Secret')).filter(({ metadata }) => metadata.name.endsWith('-tls'))).toEqual([]);
  console.info({ withTls, switchingOff: await expectNothingLost([0, 1, 2]) });
});
