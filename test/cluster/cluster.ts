// Starts a throw-away Kubernetes. docs/testing.md describes it.
import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, openSync, closeSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { request } from 'node:http';
import { createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { eventually } from '../support/eventually.ts';
import { findProgram, run, say, systemPath } from './command.ts';
import { writeCredentials } from './credentials.ts';
import { requirePrograms } from './debian.ts';
import { ensureImage } from './image.ts';
import { busybox, pause } from './images/busybox.ts';
import { controlNodes } from './nodes.ts';
import { ensureContainerRuntime, ensureEtcd, ensureKubernetes } from './programs.ts';
import { flagsOfRelease } from './release.ts';
import { type NodeKind, type Settings, severalNodes } from './settings.ts';

export interface ClusterOptions {
  /** By default `real` where this machine allows it, else `simulated`. */
  node?: NodeKind;
  /** From 2 to 9: that many real nodes, which can be lost. See `nodes` of the result. */
  nodes?: number;
  /** Beside a real node, a simulated one, for pods that select the label `test.kplan.dev/simulated`. */
  alsoSimulated?: boolean;
  /** Keep a log of requests in `auditLog`: one JSON event a line, with the bodies of writes. */
  audit?: boolean;
  /** Keep running when this process ends, until `clusterIn(folder).stop()`. */
  detached?: boolean;
  apiServerFlags?: string[];
  /** Go's GOGC for the cluster's programs. The default trades memory for less CPU. Benchmarks use Go's own 100. */
  gcPercent?: number;
}

// With one hierarchy (cgroup v2), a namespace's root could not hold both our processes and the pods' groups.
const ownCgroups = existsSync('/sys/fs/cgroup/cgroup.controllers') ? [] : ['--cgroup'];
const seal = [
  ...'unshare --net --mount --pid --uts --ipc --mount-proc --kill-child'.split(' '),
  ...ownCgroups,
];

async function chooseNode(wanted?: NodeKind): Promise<NodeKind> {
  if (wanted && wanted !== 'real') return wanted;
  const obstacle =
    (process.getuid?.() !== 0 && 'root') ||
    (!findProgram('apt-get') && 'Debian') ||
    (await run([...seal, 'true']).then(
      () => undefined,
      () => 'the right to make namespaces',
    ));
  if (!obstacle) return 'real';
  if (wanted) throw new Error(`a real node needs ${obstacle}`);
  say(
    `a real node needs ${obstacle}. The control plane is real, but the node is SIMULATED: no container runs`,
  );
  return 'simulated';
}

/** Below the range that outgoing connections draw from, so that none takes the port during a restart. */
async function listenOnFreePort() {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
      return { server, port };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    }
  }
}

/** Controls the cluster that lives in `folder`, from any process. */
export function clusterIn(folder: string) {
  const socketPath = join(folder, 'control.sock');
  const ask = (path: string) =>
    new Promise<void>((resolve, reject) => {
      request({ socketPath, path, method: 'POST', agent: false }, (response) => {
        text(response).then(
          (answer) => (response.statusCode === 200 ? resolve() : reject(new Error(answer))),
          reject,
        );
      })
        .on('error', (cause) => reject(new Error(`no test cluster answers in ${folder}`, { cause })))
        .end();
    });
  return {
    folder,
    kubeconfig: join(folder, 'kubeconfig'),
    auditLog: join(folder, 'audit.log'),
    ...controlNodes(folder, ask),
    /** Kills the API server, starts it again after `downFor` milliseconds, and resolves once it is ready. */
    restartApiServer: ({ downFor = 0 } = {}) => ask(`/restart-api-server?downFor=${downFor}`),
    saveEtcd: () => ask('/save-etcd'),
    /** Puts etcd back to what `saveEtcd` kept, so that resource versions go back. */
    restoreEtcd: () => ask('/restore-etcd'),
    /** Resolves once every process has ended and the folder is gone. */
    stop: async () => {
      await ask('/stop');
      await eventually(() => {
        if (existsSync(folder)) throw new Error(`the cluster in ${folder} has not stopped`);
      });
    },
  };
}

function bundle(source: string, outfile: string) {
  const entryPoints = [fileURLToPath(new URL(source, import.meta.url))];
  return build({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
}

/** The supervisor gets a session of its own, so Ctrl-C does not cut its clean-up short. */
async function spawnSupervisor({ folder, node, nodes }: Settings, path: string[], gcPercent = 500) {
  const program = join(folder, 'supervisor.cjs');
  await bundle('inside/supervisor.ts', program);
  if (nodes > 1) await bundle('inside/nodes/main.ts', join(folder, 'node.cjs'));
  // As process 1 of the namespaces, a shell reaps what containerd orphans. When it ends, everything ends.
  const sealed = node === 'real' ? [...seal, 'sh', '-c', '"$@"; exit', 'init'] : [];
  const log = openSync(join(folder, 'log/supervisor.log'), 'a');
  const child = spawn('sh', ['-c', '"$@"; rm -rf "$0"', folder, ...sealed, process.execPath, program], {
    cwd: folder,
    env: { PATH: [...path, systemPath].join(delimiter), HOME: folder, GOGC: String(gcPercent) },
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  closeSync(log);
  return child;
}

/** The sealed network has no way in, so its supervisor is handed a socket that listens out here. */
function whenReady(supervisor: ChildProcess, door?: Server) {
  return new Promise<void>((resolve, reject) => {
    supervisor
      .on('error', reject)
      .on('exit', () => reject(new Error('the test cluster ended while starting')));
    supervisor.on('message', (message: { ready?: true; error?: string }) => {
      if (message.ready) return resolve();
      reject(new Error(`the test cluster did not start: ${message.error}`));
    });
    supervisor.send('start', door, () => door?.close());
  });
}

async function gatherPrograms(nodes: number, wanted?: NodeKind) {
  if (!Number.isInteger(nodes) || nodes < 1 || nodes > 9) throw new Error('a cluster has from 1 to 9 nodes');
  if (process.platform !== 'linux') {
    throw new Error('the test cluster runs on Linux only; name another cluster in KPLAN_TEST_KUBECONFIG');
  }
  await requirePrograms({ openssl: 'openssl', setpriv: 'util-linux' });
  const node = await chooseNode(nodes > 1 ? 'real' : wanted);
  const bin = await ensureKubernetes();
  const path = [bin, await ensureEtcd()];
  if (node !== 'real') return { node, bin, path };
  const runtime = await ensureContainerRuntime();
  return { node, bin, path: [...path, runtime.bin, runtime.sbin], cniPlugins: runtime.cni };
}

export async function startCluster(options: ClusterOptions = {}) {
  const { audit = false, detached = false, alsoSimulated, nodes = 1 } = options;
  const apiServerFlags = [...flagsOfRelease(), ...(options.apiServerFlags ?? [])];
  const { node, bin, path, cniPlugins } = await gatherPrograms(nodes, options.node);
  const folder = await mkdtemp(join(tmpdir(), 'kplan-cluster-'));
  for (const place of severalNodes({ folder, nodes }))
    await mkdir(join(place.folder, 'log'), { recursive: true });
  const cluster = clusterIn(folder);
  const { server, port } = await listenOnFreePort();
  const door = node === 'real' ? server : undefined;
  const settings = {
    folder,
    node,
    nodes,
    port: door ? 6443 : port,
    audit,
    detached,
    apiServerFlags,
    alsoSimulated,
    cniPlugins,
  };
  try {
    await mkdir(join(folder, 'log'));
    await writeFile(join(folder, 'settings.json'), JSON.stringify(settings));
    await writeCredentials(settings, port);
    const supervisor = await spawnSupervisor(settings, path, options.gcPercent);
    if (!door) server.close();
    await whenReady(supervisor, door).finally(() => {
      // The open channel is how the supervisor learns that we died; it must not keep us alive.
      supervisor.channel?.unref();
      supervisor.unref();
    });
    for (const image of [pause, busybox]) await ensureImage(image, cluster.kubeconfig);
  } catch (error) {
    server.close();
    await cluster.stop().catch(() => rm(folder, { recursive: true, force: true }));
    throw error;
  }
  return { ...cluster, node, /** The folder with kubectl. */ bin };
}

export type TestCluster = Awaited<ReturnType<typeof startCluster>>;
