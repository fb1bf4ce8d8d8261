// Passwords, backups and upgrades. They share a file, so that the others run while a rotation waits for its grace.
import { appendFile, cp } from 'node:fs/promises';
import { beforeAll, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { keydb } from '../cluster/images/keydb.ts';
import { redisExporter, valkey } from '../cluster/images/valkey.ts';
import { account, adminBinding, startController } from '../engine/controller/tenant.ts';
import { eventually } from '../support/eventually.ts';
import { writePackage } from '../support/package-folder.ts';
import { startS3 } from '../support/s3.ts';
import { assign, isReady, released, whatServersGet } from './instance-commands.ts';
import { startClient } from './keydb-client.ts';
import { keydbInstance, keydbNamespace, onValkey, pair, replicated } from './keydb-instance.ts';

beforeAll(() => Promise.all([keydb, valkey, redisExporter].map((image) => ensureImage(image))));

test.concurrent(
  'a client that mounts the Secret misses no request in a rotation, however short its grace',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'keydb');
    await db.install({ ...pair, PASSWORD_GRACE: '1s' });
    const [old, pods] = [await db.password(), await db.podUids()];

    const client = await startClient(ns, 'db');
    const output = await db.run('update', '--regenerate', 'PASSWORD');

    expect(output).toContain('rotate-password');
    expect((await client.afterNextWrite()).failures).toEqual([]);
    for (const ordinal of [0, 1]) {
      expect(await db.ask(ordinal, ['PING'], old)).toEqual([expect.stringContaining('NOAUTH')]);
      expect(await db.ask(ordinal, ['PING'])).toEqual(['PONG']);
    }
    expect(await db.podUids()).toEqual(pods);
    expect(output + JSON.stringify(await ns.list('PlanRun'))).not.toContain(await db.password());
  },
);

test.concurrent('a rotation that dies halfway, with its server, locks nobody out', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'valkey');
  const awkward = ` it's "#1" \\ $(x) é `;
  await db.install({ ...onValkey, PASSWORD: 'first-password', PASSWORD_GRACE: '30m' });

  const rotation = ns.start(['update', '--instance', 'db', ...assign({ PASSWORD: 'second-password' })]);
  await eventually(async () => expect(await db.password()).toBe('second-password'));
  rotation.kill('SIGKILL');
  await ns.kubectl(['delete', 'pod', 'db-0']);
  for (const password of ['first-password', 'second-password']) {
    await eventually(async () => expect(await db.ask(0, ['PING'], password)).toEqual(['PONG']));
  }

  await db.update({ PASSWORD: awkward, PASSWORD_GRACE: '1s' });
  const { data } = await ns.get('Secret', 'db-client');
  expect(Buffer.from(data.password, 'base64').toString()).toBe(awkward);
  expect(await db.ask(0, ['PING'], awkward)).toEqual(['PONG']);
  for (const password of ['first-password', 'second-password']) {
    expect(await db.ask(0, ['PING'], password)).toEqual([expect.stringContaining('NOAUTH')]);
  }
  expect(await ns.get('Secret', 'db-rotation')).toBeUndefined();
});

test.concurrent('restore gives the keys back, and they outlive a restart', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'valkey');
  await db.install({ ...onValkey, BACKUPS_KEPT: 1, RUN_AS_USER: 1000730000 });
  const keys = Array.from({ length: 200 }, (_, index) => `SET key-${index} value-${index}`);
  await db.ask(0, [...keys, 'HSET hash field value', 'SET brief x EX 3000']);

  expect(await db.trigger('backup', { NAME: 'good' })).toContain('Saved the backup good');
  await db.ask(0, ['FLUSHALL', 'SET later x']);
  expect(await db.refusal('backup', { NAME: 'good' })).toContain('a backup named good already');
  expect(await db.trigger('verify-backup')).toContain('Loaded the backup good (202 keys of db)');
  await db.trigger('backup', { NAME: 'auto-mine' });
  await db.trigger('backup');
  const [newest] = /auto-[\d-]+/.exec(await db.trigger('backup'))!;

  const pods = await db.podUids();
  expect(await db.trigger('list-backups')).toMatch(/FROM=db {2}NAME=good [^]*Backups found: 3/);
  expect(await db.refusal('restore', { NAME: 'goof' })).toContain(
    `no backup named goof; there are: ${newest} auto-mine good`,
  );
  expect(await db.podUids()).toEqual(pods);

  await db.trigger('restore', { NAME: 'good' });
  expect(await db.ask(0, ['DBSIZE', 'SET after-restore x'])).toEqual(['202', 'OK']);
  await db.trigger('restart');
  const replies = await db.ask(0, [
    'DBSIZE',
    'GET key-199',
    'HGET hash field',
    'EXISTS later',
    'PERSIST brief',
  ]);
  expect(replies).toEqual(['203', 'value-199', 'value', '0', '1']);
  const asKeydb = await db.shell(0, 'SERVER=keydb sh /etc/kplan/start.sh', 'sh');
  expect(asKeydb.output).toContain("this volume's data is Valkey's");
});

test.concurrent(
  'one upgrade changes settings and disk, and a bad setting stops before the server',
  async (context) => {
    const ns = await keydbNamespace(context);
    const db = keydbInstance(ns, 'db', 'valkey');
    await db.run('install', released('keydb'), ...assign(onValkey));
    const denied = expect.stringContaining('NOPERM');
    const replies = await db.ask(0, ['SET kept 1', 'EVAL "return 1" 0', 'ACL SETUSER default +eval']);
    expect(replies).toEqual(['OK', denied, denied]);

    const client = await startClient(ns, 'db');
    const pods = await db.podUids();
    const given = await whatServersGet(ns, 'db', 'db-config');
    // With the second, a server starts and answers its probes.
    for (const [SERVER_CONFIG, reason] of [
      [{ 'server-threads': 2 }, 'server-threads 2'],
      [{ 'min-replicas-to-write': 1 }, 'A client cannot write: NOREPLICAS'],
    ] as const) {
      const bad = await db.attempt('upgrade', 'keydb', ...assign({ SERVER_CONFIG }));
      expect(bad).toMatchObject({ code: 1, output: expect.stringContaining(reason) });
    }
    expect(await db.podUids()).toEqual(pods);
    expect(await whatServersGet(ns, 'db', 'db-config')).toEqual(given);

    const output = await db.update({
      SERVER_CONFIG: {
        'maxmemory-policy': 'allkeys-lru',
        'lazyfree-lazy-eviction': false,
        save: ['900 1', '60 9'],
      },
      DISK_SIZE: '6Gi',
      SCRIPTING: true,
      ALLOWED_COMMANDS: ['config|get'],
      METRICS: true,
      NETWORK_POLICY: true,
      POD_LABELS: { team: 'shop' },
      POD_ANNOTATIONS: { mesh: 'off' },
    });
    expect(output).toContain(`Connect to db.${ns.name}.svc.`);
    const settings = {
      'maxmemory-policy': 'allkeys-lru',
      'lazyfree-lazy-eviction': 'no',
      save: '900 1 60 9',
    };
    const asked = Object.keys(settings).map((key) => `CONFIG GET ${key}`);
    expect(await db.ask(0, asked)).toEqual(Object.entries(settings).flat());
    expect(await db.ask(0, ['GET kept', 'EVAL "return 7" 0'])).toEqual(['1', '7']);
    expect((await ns.get('pvc', 'data-db-0')).status.capacity.storage).toBe('6Gi');
    expect(await ns.get('NetworkPolicy', 'db')).toBeDefined();
    expect(await db.scrape()).toMatch(/^redis_db_keys\{db="db0"\} 2$/m);
    await client.expectNothingLost();
    const { stdout: made } = await ns.kubectl([
      'get',
      'events',
      '--field-selector=involvedObject.name=db-0,reason=Scheduled',
      '-o',
      'name',
    ]);
    expect(made.trim().split('\n')).toHaveLength(2);
    const labelled = (await ns.list('Pod', 'team=shop')).filter(
      ({ metadata }) => metadata.annotations.mesh === 'off',
    );
    expect(labelled.map(({ spec }) => spec.containers[0].name).toSorted()).toEqual([
      'server',
      'try-settings',
      'validate',
    ]);

    const upgraded = await db.podUids();
    const copy = await writePackage(context, {});
    await cp(`${import.meta.dirname}/../../operators`, copy, { recursive: true });
    await appendFile(`${copy}/keydb/files/jobs/validate.sh`, 'echo a changed script\n');
    await db.run('upgrade', `${copy}/keydb`);
    expect(await db.run('plan', 'logs')).toContain('a changed script');
    expect(await db.podUids()).toEqual(upgraded);
  },
);

test.concurrent(
  'a scheduled backup outlives its namespace, and a primary and its replica restore it',
  async (context) => {
    const [first, second, s3] = await Promise.all([
      keydbNamespace(context),
      keydbNamespace(context),
      startS3(context),
    ]);
    await Promise.all([first, second].map((ns) => s3.giveCredentials(ns)));
    const [source, db] = [keydbInstance(first, 'db', 'valkey'), keydbInstance(second, 'db', 'valkey')];
    await first.apply([account, adminBinding]);
    const controller = await startController(first);
    await source.install({ ...onValkey, ...s3.parameters, BACKUP_CRON: '* * * * *', BACKUPS_KEPT: 1 });
    const { archive } = (await first.get('Instance', 'db')).status.state;
    const stored = () => s3.list(`kplan/${archive}/keydb`);
    const [empty] = await stored();
    await source.ask(0, ['SET kept 1', 'HSET hash field value']);
    const written = Date.now();

    await db.install({ ...replicated, REPLICAS: 2, TLS: true, ...s3.parameters });
    await eventually(
      async () => {
        const runs = (await first.list('PlanRun', 'kplan.dev/plan=backup')).filter(
          ({ metadata }) => Date.parse(metadata.creationTimestamp) > written,
        );
        expect(runs.map(({ status }) => status?.state)).toContain('COMPLETE');
      },
      { timeout: 300_000 },
    );
    controller.process.kill('SIGKILL');
    await first.kubectl(['delete', 'namespace', first.name, '--wait=false']);
    await eventually(async () =>
      expect([...(await first.list('Pod')), ...(await first.list('pvc'))]).toEqual([]),
    );
    expect(await stored()).not.toContain(empty);

    await db.ask(0, ['SET unsaved 1']);
    expect(await db.trigger('list-backups')).toMatch(new RegExp(`FROM=${archive} .* 2 keys`));
    expect(await db.refusal('restore')).toContain('Say what to restore with NAME, FROM or both');
    expect(await db.trigger('restore', { FROM: `${first.name}/db` })).toContain(`(2 keys of ${archive})`);
    for (const ordinal of [0, 1]) {
      expect(await db.ask(ordinal, ['GET kept', 'HGET hash field', 'EXISTS unsaved'])).toEqual([
        '1',
        'value',
        '0',
      ]);
    }

    await db.trigger('backup', { NAME: 'restored' });
    const own = (await second.get('Instance', 'db')).status.state.archive;
    expect(await db.trigger('verify-backup')).toContain(`Loaded the backup restored (2 keys of ${own})`);
    await s3.write(`kplan/${own}/keydb/restored.data`, 'other');
    expect(await db.refusal('verify-backup')).toContain(`the backup restored of ${own} is damaged`);
    expect(await isReady(second, 'db')).toBe(false);
  },
);
