// Several nodes, each a machine of its own: a set of namespaces and a cgroup, which can be frozen, cut off and killed.
import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { getPriority } from 'node:os';
import { basename, join } from 'node:path';
import type { Api } from '../../api.ts';
import { lastLines } from '../../command.ts';
import { type Cut, type LinkedNode, type Settings, severalNodes } from '../../settings.ts';
import type { Components } from '../components.ts';
import { isNodeReady } from '../real-node.ts';
import { type Cgroup, createCgroup } from './cgroup.ts';
import { plugIn, prepareNetwork, setCut, unplug } from './network.ts';

// Our mounts reach the node, as volumes must, but the node's mounts stay its own.
const seal = 'unshare --mount --propagation slave --pid --uts --ipc --mount-proc --kill-child'.split(' ');

/** `nice` has no effect across cgroups. So each node gets the weight that it gave to whoever started the cluster. */
const shares = 1024 * 1.25 ** -getPriority();

class Machine {
  readonly place: LinkedNode;
  private readonly settings: Settings;
  private running?: { child: ChildProcess; cgroup: Cgroup; ready: Promise<unknown> };
  private last: Promise<unknown> = Promise.resolve();

  constructor(place: LinkedNode, settings: Settings) {
    this.place = place;
    this.settings = settings;
  }

  /** One change at a time, so that a cluster which stops while a node starts still removes that node. */
  private inTurn<T>(change: () => Promise<T>) {
    const result = this.last.then(change);
    this.last = result.catch(() => {});
    return result;
  }

  private async boot() {
    const { name, folder } = this.place;
    await plugIn(this.place);
    const cgroup = await createCgroup(`${basename(this.settings.folder)}-${name}`, shares);
    // As process 1, a shell reaps what containerd orphans.
    const init = [
      'sh',
      '-c',
      '"$@"; exit',
      'init',
      process.execPath,
      join(this.settings.folder, 'node.cjs'),
      name,
    ];
    const [program, ...args] = [...cgroup.enter, 'nsenter', `--net=/run/netns/${name}`, ...seal, ...init];
    const logFile = join(folder, 'log/node.log');
    const log = openSync(logFile, 'a');
    const child = spawn(program!, args, {
      cwd: folder,
      detached: true,
      stdio: ['ignore', log, log, 'ipc'],
    });
    closeSync(log);
    const ready = new Promise((resolve, reject) => {
      child.on('message', resolve).on('error', reject);
      child.on('exit', () =>
        reject(new Error(`${name} has ended:\n${lastLines(readFileSync(logFile, 'utf8'))}`)),
      );
    });
    return { child, cgroup, ready };
  }

  /** Brings it to work, from whatever state it is in. */
  async restore() {
    const { ready } = await this.inTurn(async () => {
      await setCut(this.place);
      await this.running?.cgroup.thaw();
      return (this.running ??= await this.boot());
    });
    await ready;
  }

  cutOff(cut: Cut) {
    return this.inTurn(() => setCut(this.place, cut));
  }

  freeze() {
    return this.inTurn(async () => this.running?.cgroup.freeze());
  }

  kill() {
    return this.inTurn(async () => {
      if (!this.running) return;
      const { child, cgroup } = this.running;
      this.running = undefined;
      // The link goes first, as in a power cut. Otherwise the kernel would tell the peers of each closed socket.
      await unplug(this.place).finally(() => child.kill('SIGKILL'));
      await cgroup.thaw();
      await cgroup.remove();
    });
  }
}

export class Machines {
  private readonly machines: Machine[];
  private readonly components: Components;
  private readonly api: Api;
  private stopped = false;

  constructor(settings: Settings, components: Components, api: Api) {
    this.machines = severalNodes(settings).map((place) => new Machine(place, settings));
    this.components = components;
    this.api = api;
  }

  async start() {
    for (const { place } of this.machines) await prepareNetwork(place);
    await Promise.all(this.machines.map((machine) => this.restore(machine)));
  }

  private async restore(machine: Machine) {
    if (this.stopped) return;
    await machine.restore();
    const { name } = machine.place;
    await this.components.waitFor(name, async () => {
      const { spec } = await this.api.get(`/api/v1/nodes/${name}`);
      const isLost = spec.taints?.some(({ key }: { key: string }) => /\/(not-ready|unreachable)$/.test(key));
      return !isLost && isNodeReady(this.api, name);
    });
  }

  obey(request: URLSearchParams) {
    const machine = this.machines.find(({ place }) => place.name === request.get('name'))!;
    const action = request.get('action');
    if (action === 'restore') return this.restore(machine);
    if (action === 'freeze') return machine.freeze();
    if (action === 'kill') return machine.kill();
    if (action === 'cut') return machine.cutOff(request.get('from') as Cut);
    throw new Error(`no such action on a node: ${action}`);
  }

  async stop() {
    this.stopped = true;
    await Promise.all(this.machines.map((machine) => machine.kill().catch(console.error)));
  }
}
