import { beforeAll, expect, test } from 'vitest';
import { ensureImage } from '../cluster/image.ts';
import { redisExporter, valkey } from '../cluster/images/valkey.ts';
import { eventually } from '../support/eventually.ts';
import { assign, released, whatServersGet } from './instance-commands.ts';
import { keydbInstance, keydbNamespace, small, startRereadingClient } from './keydb-instance.ts';

const onValkey = { ...small, SERVER: 'valkey' };

beforeAll(() => Promise.all([valkey, redisExporter].map((image) => ensureImage(image))));

test.concurrent('the password rotates under a client with no failed request', async (context) => {
  const ns = await keydbNamespace(context);
  const db = keydbInstance(ns, 'db', 'valkey');
  await db.install({ ...onValkey, PASSWORD_GRACE: '5s' });
  const [old, pods] = [await db.password(), await db.podUids()];

  const stopClient = await startRereadingClient(context, ns, 'db');
  const output = await db.run('update', '--regenerate', 'PASSWORD');
  const client = await stopClient();

  expect(output).toContain('rotate-password');
  expect(client.failures).toEqual([]);
  expect([...client.passwords]).toEqual([old, await db.password()]);
  expect(await db.ask(0, ['GET requests'])).toEqual([String(client.requests)]);
  expect(await db.ask(0, ['PING'], old)).toEqual([expect.stringContaining('NOAUTH')]);
  expect(await db.podUids()).toEqual(pods);
  expect(output + JSON.stringify(await ns.list('PlanRun'))).not.toContain(await db.password());
});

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
  const again = await db.attempt('plan', 'trigger', '--name', 'backup', '-p', 'NAME=good');
  expect(again).toMatchObject({ code: 1, output: expect.stringContaining('a backup named good already') });
  await db.trigger('backup', { NAME: 'auto-mine' });
  await db.trigger('backup');
  const [newest] = /auto-[\d-]+/.exec(await db.trigger('backup'))!;

  const pods = await db.podUids();
  const unknown = await db.attempt('plan', 'trigger', '--name', 'restore', '-p', 'NAME=goof');
  expect(unknown.code).toBe(1);
  expect(unknown.output).toContain(`no backup named goof; there are: ${newest} auto-mine good`);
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
    const scrape = String.raw`exec 3<>/dev/tcp/db/9121; printf 'GET /metrics HTTP/1.0\r\n\r\n' >&3; cat <&3`;
    expect((await db.shell(0, scrape, 'bash')).stdout).toMatch(/^redis_db_keys\{db="db0"\} 1$/m);
  },
);
