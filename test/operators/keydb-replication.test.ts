// A Valkey primary with replicas, and KeyDB's multimaster. `npm run failover` has the faults that need several nodes.
import { beforeAll, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { keydb, realKeydb } from '../cluster/images/keydb.ts';
import { redisExporter, valkey } from '../cluster/images/valkey.ts';
import { account, adminBinding, startController } from '../engine/controller/tenant.ts';
import { eventually } from '../support/eventually.ts';
import { unavailableApi } from '../support/manifests.ts';
import { alertRulesOf, metricsReadBy } from './alert-rules.ts';
import { makeCertificate } from './certificates.ts';
import { clientPod, startClient } from './keydb-client.ts';
import { CRASH, keydbInstance, keydbNamespace, pair, replicated } from './keydb-instance.ts';

type Keydb = ReturnType<typeof keydbInstance>;

beforeAll(() => Promise.all([keydb, valkey, redisExporter].map((image) => ensureImage(image))));

/** The pods that a server copies from, and the state of each link. */
async function linksOf(db: Keydb, ordinal: number) {
  const { stdout } = await db.shell(ordinal, '. /etc/kplan/common.sh; links 127.0.0.1', 'sh');
  return stdout.trim().replaceAll(/\.\S+/g, '').split('\n').toSorted();
}

test.concurrent(
  'a primary switches over with no loss, and one that restarts empty is replaced',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'valkey');
    // The delay outlasts a stall of this machine.
    await db.install({ ...replicated, FAILOVER_DELAY: '6s' });
    const client = await startClient(ns, 'db');
    expect(await client.ask('db-ro', 'SET a 1')).toContain('READONLY');

    expect(await db.refusal('switchover', { TO: 'db-0' })).toContain('db-0 is not a replica that is ready');
    await client.holdConnection();
    expect(await db.trigger('switchover', { TO: 'db-2' })).toContain('db-2 is the primary');
    await client.afterHeldWrite();
    await client.expectNothingLost();
    expect(await db.ask(2, ['SET before-crash 1', 'WAIT 2 0'])).toEqual(['OK', '2']);

    // No controller runs yet, so the empty server has all the time that it would need to wipe the others.
    await client.pause();
    await db.shell(2, `rm -r /data/db; ${CRASH}`, 'sh');
    await eventually(async () => {
      expect(await ns.logs('db-2', 'server')).toContain("has newer data than this server's volume");
      expect(
        Number(/uptime_in_seconds:(\d+)/.exec(String(await db.ask(2, ['INFO server'])))![1]),
      ).toBeGreaterThan(12);
    });
    expect(await db.ask(2, ['SET a 1'])).toEqual([expect.stringContaining('READONLY')]);
    for (const ordinal of [0, 1]) expect(await db.ask(ordinal, ['GET before-crash'])).toEqual(['1']);
    await client.resume();

    await ns.apply([account, adminBinding]);
    await startController(ns);
    await client.expectNothingLost();
    const [failover] = await ns.list('PlanRun', 'kplan.dev/plan=failover');
    expect(failover.spec.trigger.name).toBe('primary-down');
    await eventually(async () => expect(await db.ask(2, ['GET before-crash'])).toEqual(['1']));

    // The primary is to leave, and the others are to restart.
    await eventually(async () =>
      expect((await ns.get('Pod', 'db-2')).status.containerStatuses[0].ready).toBe(true),
    );
    await db.trigger('switchover', { TO: 'db-2' });
    const pods = await db.podUids();
    await db.update({ REPLICAS: 2, SERVER_CONFIG: { hz: 20 } });
    expect((await db.podUids()).map((uid) => pods.includes(uid))).toEqual([false, false]);
    await client.expectNothingLost();

    // A primary that works is not deposed. With two servers, replacing one that is down takes consent.
    expect(await db.trigger('failover')).toContain('hand-over');
    const lost = Number((await db.primary()).at(-1));
    await db.shell(lost, `rm -r /data/db; ${CRASH}`, 'sh');
    expect(await db.refusal('failover')).toContain('Failing over could lose more than the last writes');
    expect(await db.trigger('failover', { ACCEPT_DATA_LOSS: true })).toContain(
      `db-${1 - lost} is the primary`,
    );
    expect(await db.ask(1 - lost, ['GET before-crash'])).toEqual(['1']);
  },
);

test.concurrent('a primary resumes with no controller, and one switch turns TLS on', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'valkey');
  await db.install({ ...replicated, REPLICAS: 2 });
  await db.ask(0, ['SET kept 1']);
  await db.shell(0, CRASH, 'sh');
  await eventually(async () => expect(await db.ask(0, ['SET resumed 1'])).toEqual(['OK']));

  const ca = await makeCertificate('own-ca');
  const { key, cert } = await makeCertificate('db', ca, ['db']);
  const pem = { 'tls.key': key, 'tls.crt': cert, 'ca.crt': ca.cert };
  await ns.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'own' }, stringData: pem });
  await db.run(
    'update',
    '-p',
    'TLS=true',
    '-p',
    'METRICS=true',
    '-p',
    'REPLICAS=3',
    '--value-from',
    'SERVER_CERTIFICATE=own:tls.crt',
  );
  expect(atob((await ns.get('Secret', 'db-client')).data['ca.crt']).trim()).toBe(ca.cert.trim());
  const client = await startClient(ns, 'db');
  expect(await client.ask('db-ro', 'MGET kept resumed')).toBe('1\n1');
  expect((await db.shell(0, 'valkey-cli -h db PING', 'sh')).output).toMatch(
    /reset by peer|closed the connection/,
  );

  const scrapes = await Promise.all([0, 1].map((ordinal) => db.scrape(`db-${ordinal}.db-peers`)));
  expect(scrapes.map((text) => /^redis_instance_info.*role="(\w+)"/m.exec(text)?.[1])).toEqual([
    'master',
    'slave',
  ]);
  for (const name of metricsReadBy(await alertRulesOf('keydb'))) expect(scrapes[1]).toContain(`\n${name}`);
});

test.concurrent('both modes deploy beside an unavailable APIService', async (context) => {
  const ns = await keydbNamespace(context);
  const group = `${ns.name}.kplan.test`;
  const removeService = () => ns.remove('APIService', `v1.${group}`);
  context.onTestFinished(removeService);
  await ns.apply(unavailableApi(group));
  await eventually(async () => {
    const { status } = await ns.get('APIService', `v1.${group}`);
    expect(status.conditions).toMatchObject([{ type: 'Available', status: 'False' }]);
  });

  const [one, two] = [keydbInstance(ns, 'one', 'keydb'), keydbInstance(ns, 'two', 'keydb')];
  await Promise.all([one.install({}), two.install(pair)]);
  await removeService();

  expect(await one.ask(0, ['SET a 1', 'GET a', 'CLIENT SETNAME app'])).toEqual(['OK', '1', 'OK']);
  const scripts = [
    'EVAL "return 1" 0',
    ...(realKeydb ? ['KEYDB.CRON job single 1 "return 1"', 'RREPLAY a b'] : []),
  ];
  expect(await one.ask(0, scripts)).toEqual(scripts.map(() => expect.stringContaining('NOPERM')));
  expect([await linksOf(two, 0), await linksOf(two, 1)]).toEqual([['two-1 up'], ['two-0 up']]);
});

test.concurrent('a set grows and shrinks without a restart, also when kplan is killed', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'keydb');
  await db.install(pair);
  const pods = await db.podUids();

  await db.update({ REPLICAS: 3 });
  expect(await linksOf(db, 0)).toEqual(['db-1 up', 'db-2 up']);
  expect(await linksOf(db, 2)).toEqual(['db-0 up', 'db-1 up']);

  const shrink = ns.start(['update', '--instance', 'db', '-p', 'REPLICAS=2']);
  await eventually(async () => expect((await ns.get('sts', 'db')).spec.replicas).toBe(2));
  shrink.kill('SIGKILL');
  await db.run('plan', 'resume');

  expect([await linksOf(db, 0), await linksOf(db, 1)]).toEqual([['db-1 up'], ['db-0 up']]);
  expect(await ns.get('pvc', 'data-db-2')).toBeUndefined();
  expect(await db.podUids()).toEqual(pods);
});

test.concurrent(
  'a restart waits for a link that is down, and a restore reaches every server',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'keydb');
    await db.install(pair);
    await db.ask(0, ['SET saved 1']);
    await db.trigger('backup', { NAME: 'good' });
    const pods = await db.podUids();

    // The first server stays ready, but lets no peer copy from it.
    const asAdmin = (command: string) =>
      db.shell(0, `. /etc/kplan/common.sh; admin 127.0.0.1 ${command}`, 'sh');
    await asAdmin('ACL SETUSER kplan -sync -psync');
    await asAdmin('CLIENT KILL TYPE replica');
    const restart = ns.start(['plan', 'trigger', '--name', 'restart', '--instance', 'db']);
    await restart.waitFor(/the link from db-1 to db-0 is not up/);
    expect(await db.podUids()).toEqual(pods);
    await asAdmin('ACL SETUSER kplan +@all');
    expect((await restart.done).code, restart.output()).toBe(0);
    expect((await db.podUids()).filter((uid) => pods.includes(uid))).toEqual([]);

    await db.ask(0, ['DEL saved']);
    await db.ask(1, ['SET unsaved 1']);
    await db.trigger('restore', { NAME: 'good' });
    expect(await db.ask(0, ['KEYS *saved'])).toEqual(['saved']);
    expect(await db.ask(1, ['KEYS *saved'])).toEqual(realKeydb ? ['saved'] : []);
  },
);

// Only KeyDB itself can show what becomes of the data.
test.runIf(realKeydb)(
  'no acknowledged write is lost in growing, restarting and shrinking',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'keydb');
    await db.install(pair);
    const writing = `export REDISCLI_AUTH="$(cat /login/password)" i=0
    until [ -e /tmp/stop ]; do
      i=$((i + 1))
      [ "$(timeout 2 keydb-cli -h db-$((i % 3)).db-peers SET key-$i x 2>&1)" != OK ] || echo key-$i
      sleep 0.05
    done`;
    await ns.apply(clientPod('db', keydb, ['sh', '-c', writing]));

    await db.update({ REPLICAS: 3 });
    await db.trigger('restart');
    await db.update({ REPLICAS: 2 });
    await ns.kubectl(['exec', 'client', '--', 'touch', '/tmp/stop']);
    await eventually(async () => expect((await ns.get('Pod', 'client')).status.phase).toBe('Succeeded'));

    const acknowledged = (await ns.logs('client')).trim().split('\n');
    expect(acknowledged.length).toBeGreaterThan(50);
    for (const ordinal of [0, 1]) {
      const stored = new Set(await db.ask(ordinal, ['KEYS key-*']));
      expect(acknowledged.filter((key) => !stored.has(key))).toEqual([]);
    }
  },
);
