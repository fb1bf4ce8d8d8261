import { beforeAll, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { keydb, realKeydb } from '../cluster/images/keydb.ts';
import { eventually } from '../support/eventually.ts';
import { unavailableApi } from '../support/manifests.ts';
import { keydbInstance, keydbNamespace, small, startRereadingClient } from './keydb-instance.ts';

type Keydb = ReturnType<typeof keydbInstance>;

const pair = { ...small, MODE: 'multimaster', REPLICAS: 2 };

beforeAll(() => ensureImage(keydb));

/** The pods that a server copies from, and the state of each link. */
async function linksOf(db: Keydb, ordinal: number) {
  const { stdout } = await db.shell(ordinal, '. /etc/kplan/common.sh; links 127.0.0.1', 'sh');
  return stdout.trim().replaceAll(/\.\S+/g, '').split('\n').toSorted();
}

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

  await two.update({ PASSWORD_GRACE: '5s' });
  const old = await two.password();
  const stopClient = await startRereadingClient(context, ns, 'two');
  await two.run('update', '--regenerate', 'PASSWORD');
  const client = await stopClient();
  expect(client.failures).toEqual([]);
  expect([...client.passwords]).toEqual([old, await two.password()]);
  expect(await two.ask(1, ['PING'], old)).toEqual([expect.stringContaining('NOAUTH')]);
  expect(await two.ask(1, ['PING'])).toEqual(['PONG']);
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
    const writing = `i=0
    until [ -e /tmp/stop ]; do
      i=$((i + 1))
      [ "$(timeout 2 keydb-cli -h db-$((i % 3)).db-peers SET key-$i x 2>&1)" != OK ] || echo key-$i
      sleep 0.05
    done`;
    await ns.apply({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'writer' },
      spec: {
        restartPolicy: 'Never',
        securityContext: { runAsUser: 1000, runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
        containers: [
          {
            name: 'writer',
            image: keydb.name,
            command: ['sh', '-c', writing],
            env: [{ name: 'REDISCLI_AUTH', value: await db.password() }],
            securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
          },
        ],
      },
    });

    await db.update({ REPLICAS: 3 });
    await db.trigger('restart');
    await db.update({ REPLICAS: 2 });
    await ns.kubectl(['exec', 'writer', '--', 'touch', '/tmp/stop']);
    await eventually(async () => expect((await ns.get('Pod', 'writer')).status.phase).toBe('Succeeded'));

    const acknowledged = (await ns.logs('writer')).trim().split('\n');
    expect(acknowledged.length).toBeGreaterThan(50);
    for (const ordinal of [0, 1]) {
      const stored = new Set(await db.ask(ordinal, ['KEYS key-*']));
      expect(acknowledged.filter((key) => !stored.has(key))).toEqual([]);
    }
  },
);
