import { createHash } from 'node:crypto';
import { afterAll, beforeAll, beforeEach, expect, test, type TestContext } from 'vitest';
import { UnreachableError } from '../../../engine/kube/errors.ts';
import { eventually } from '../../support/eventually.ts';
import { faultProxy } from '../../support/fault-proxy.ts';
import { createNamespace, type TestNamespace } from '../../support/namespace.ts';
import { requireRealPods } from '../../support/real-pods.ts';
import { connect, failureOf } from './client.ts';

let ns: TestNamespace;

beforeEach(requireRealPods);
afterAll(() => ns.close());
beforeAll(async () => {
  ns = await createNamespace();
  const container = {
    name: 'main',
    image: 'busybox:1.35',
    command: ['sh', '-c', 'echo one; echo two; sleep 900'],
  };
  const spec = { terminationGracePeriodSeconds: 0, containers: [container] };
  await ns.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'shell', labels: { a: 'b' } }, spec });
  await ns.kubectl(['wait', '--for=condition=Ready', '--timeout=2m', 'pod/shell']);
});

async function shell(context: TestContext) {
  const proxy = await faultProxy(context);
  const cluster = await connect(context, proxy);
  const run = (script: string, stdin?: string, client = cluster) =>
    client.exec(ns.name, 'shell', { command: ['sh', '-c', script], stdin });
  return { proxy, cluster, run };
}

test.concurrent('exec gives the exit code and both outputs, and keeps arguments whole', async (context) => {
  const { cluster } = await shell(context);
  const command = ['sh', '-c', 'printf %s "$1"; echo bad >&2; exit 7', 'sh', 'a b&c=+%é\n'];
  expect(await cluster.exec(ns.name, 'shell', { command })).toEqual({
    exitCode: 7,
    stdout: 'a b&c=+%é\n',
    stderr: 'bad\n',
    truncated: false,
  });
});

test.concurrent('exec passes all of stdin, and its end', async (context) => {
  const { run } = await shell(context);
  const input = 'é😀\n'.repeat(50_000);
  const { stdout } = await run('sha256sum', input);
  expect(stdout).toContain(createHash('sha256').update(input).digest('hex'));
  expect((await run('cat', '')).exitCode).toBe(0);
});

test.concurrent('exec keeps the end of a flood, and says so', async (context) => {
  const { run } = await shell(context);
  const { stdout, truncated } = await run('dd if=/dev/zero bs=100000 count=22; echo end');
  expect([stdout.length, stdout.slice(-4), truncated]).toEqual([1024 * 1024, 'end\n', true]);
});

test.concurrent('a broken exec is an error, never exit 0, and an abort ends it', async (context) => {
  const { proxy, cluster, run } = await shell(context);
  const broken = failureOf(run('sleep 100'));
  await eventually(() => expect(proxy.requests[0]?.status).toBe(101));
  proxy.resetConnections();
  expect(await broken).toBeInstanceOf(UnreachableError);
  const signal = AbortSignal.timeout(500);
  expect(await failureOf(run('sleep 100', undefined, cluster.with({ signal })))).toBe(signal.reason);
});

test.concurrent("exec is impersonated and fenced, and fails in the server's words", async (context) => {
  const { cluster, run } = await shell(context);
  expect((await failureOf(run('true', '', cluster.as('nobody')))).message).toContain('User "nobody" cannot');
  const fenced = cluster.with({ beforeWrite: () => Promise.reject(new Error('fenced')) });
  expect((await failureOf(run('true', '', fenced))).message).toBe('fenced');
  expect((await failureOf(cluster.exec(ns.name, 'shell', { command: ['nonesuch'] }))).message).toContain(
    'nonesuch',
  );
  expect(await failureOf(cluster.exec(ns.name, 'absent', { command: ['true'] }))).toMatchObject({
    status: 404,
  });
});

test.concurrent('logs are read by their tail, or followed', async (context) => {
  const { cluster } = await shell(context);
  await eventually(async () => expect(await cluster.logs(ns.name, 'shell', { tailLines: 1 })).toBe('two\n'));
  const lines = [];
  for await (const line of cluster.followLogs(ns.name, 'shell')) if (lines.push(line) === 2) break;
  expect(lines).toEqual(['one', 'two']);
});

test.concurrent("a disruption budget's refusal is thrown at once", async (context) => {
  const { proxy, cluster } = await shell(context);
  const spec = { minAvailable: 1, selector: { matchLabels: { a: 'b' } } };
  await ns.apply({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata: { name: 'all' }, spec });
  const { uid } = (await ns.get('Pod', 'shell')).metadata;
  const error = await failureOf(
    cluster.evict({ apiVersion: 'v1', kind: 'Pod', namespace: ns.name, name: 'shell' }, uid),
  );
  expect([error.status, proxy.requests.length]).toEqual([429, 1]);
});
