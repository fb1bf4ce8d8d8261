// One Instance under test, with the clients that write to it all the time.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestNode } from '../cluster/nodes.ts';
import { allowedLosses, check } from './checker/check.ts';
import type { Ack, History } from './checker/history.ts';
import type { Session } from './services/service.ts';
import { GaveUp, isReady, now, type Stage } from './stage.ts';

/** In milliseconds. A client of the Service soon tries again. A direct one stays for an answer that comes late. */
const timing = { betweenWrites: 400, connect: 1000, service: 3000, direct: 30_000 };

export const asFlags = (parameters: Record<string, string>) =>
  Object.entries(parameters).flatMap(([name, value]) => ['-p', `${name}=${value}`]);

export const isUnfinished = (run) =>
  !['COMPLETE', 'FAILED', 'CANCELLED', 'SKIPPED'].includes(run.status?.state);

type Use = <T>(action: (session: Session) => Promise<T>) => Promise<T>;

export class Instance {
  readonly name: string;
  readonly servers: string[];
  readonly acks: Ack[] = [];
  /** The writes that were lost, as the service allows, when the checker last looked. */
  losses: Ack[] = [];
  private readonly stage: Stage;
  private secret: Record<string, string> = {};
  private serviceAddress = '';
  private lastRow = 0;

  constructor(stage: Stage, name: string) {
    this.stage = stage;
    this.name = name;
    this.servers = stage.service.namesOf(name).pods;
  }

  pod(server: string) {
    return this.stage.pods().find(({ metadata }) => metadata.name === server);
  }

  /** A server stays on one node, because its volume is there. */
  private readonly nodes = new Map<string, TestNode>();

  nodeOf(server: string) {
    return this.nodes.get(server)!;
  }

  runs() {
    return this.stage.runs().filter(({ spec }) => spec.instance === this.name);
  }

  /** The latest acknowledgement, which names the primary as clients know it. */
  get latest() {
    return this.acks.at(-1)!;
  }

  async install() {
    const { service, plant, packageFolder, objects, kplan, cluster, until } = this.stage;
    const parameters = asFlags({ ...service.parameters, ...plant?.parameters });
    const { code, output } = await kplan(['install', packageFolder, '--instance', this.name, ...parameters]);
    if (code !== 0) throw new Error(`${this.name} was not installed:\n${output}`);
    const names = service.namesOf(this.name);
    const { data } = await objects.get('Secret', names.secret);
    for (const key of Object.keys(data)) this.secret[key] = Buffer.from(data[key], 'base64').toString();
    this.serviceAddress = (await objects.get('Service', names.service)).spec.clusterIP;
    for (const server of this.servers) {
      this.nodes.set(server, cluster.nodeNamed((await objects.get('Pod', server)).spec.nodeName));
    }
    if (new Set(this.nodes.values()).size < this.servers.length) {
      throw new Error(`servers of ${this.name} share a node, though each could have its own`);
    }
    await until(`${this.name} to take its first write`, () =>
      this.connected(cluster.nodes[0]!, this.serviceAddress, timing.direct, (use) =>
        use((it) => it.prepare()),
      ).then(
        () => true,
        () => sleep(timing.betweenWrites),
      ),
    );
    for (const node of cluster.nodes) void this.keepWriting('service', node, () => this.serviceAddress);
    // From the server's own node, so that a server which is cut off is still offered writes.
    for (const server of this.servers) {
      void this.keepWriting('direct', this.nodeOf(server), () => this.pod(server)?.status.podIP);
    }
  }

  private async connect(from: TestNode, address: string | undefined) {
    if (!address) throw new Error('its pod has no address');
    const socket = await from.connect(address, this.stage.service.port, AbortSignal.timeout(timing.connect));
    return socket.on('error', () => {});
  }

  /** Runs `work` with a session. Each use of the session ends within `limit`, or the connection is given up. */
  private async connected<T>(
    from: TestNode,
    address: string | undefined,
    limit: number,
    work: (use: Use) => Promise<T>,
  ) {
    const socket = await this.connect(from, address);
    const peers = this.servers.map((name) => ({
      name,
      connect: () => this.connect(this.nodeOf(name), this.pod(name)?.status.podIP),
    }));
    const limited = async <R>(action: Promise<R>) => {
      const signal = AbortSignal.timeout(limit);
      const late = once(signal, 'abort').then(() => Promise.reject(new Error('no answer')));
      return Promise.race([action, late]);
    };
    try {
      const session = await limited(this.stage.service.open(socket, this.secret, peers));
      return await work((action) => limited(action(session)));
    } finally {
      socket.destroy();
    }
  }

  private async keepWriting(route: Ack['route'], from: TestNode, address: () => string | undefined) {
    const write = async (use: Use) => {
      for (; ; await sleep(timing.betweenWrites)) {
        const [row, sent] = [++this.lastRow, now()];
        const receipt = await use((session) => session.write(row));
        // The Service may lead elsewhere next time.
        if (!receipt && route === 'service') return;
        if (!receipt) continue;
        const ack = { ...receipt, row, route, sent, acknowledged: now() };
        this.acks.push(ack);
        this.stage.record(`${this.name}.jsonl`, ack);
      }
    };
    // Failed writes are expected, and the checker needs none of them.
    for (; ; await sleep(timing.betweenWrites))
      await this.connected(from, address(), timing[route], write).catch(() => {});
  }

  /** The first write through the Service that was sent after `time` and passes `test`. */
  ackAfter(time: number, test = (_ack: Ack) => true) {
    const start = this.acks.findLastIndex(({ acknowledged }) => acknowledged < time) + 1;
    return this.acks.slice(start).find((ack) => ack.route === 'service' && ack.sent > time && test(ack));
  }

  private async history(marker?: Ack): Promise<History> {
    const read = (server: string) =>
      this.connected(this.nodeOf(server), this.pod(server)?.status.podIP, timing.direct, (use) =>
        use((session) => session.read()),
      ).catch((error: Error) => ({ error: error.message }));
    const readings = await Promise.all(this.servers.map(async (server) => [server, await read(server)]));
    return {
      acks: this.acks,
      marker,
      mayLose: this.stage.service.mayLose,
      readings: Object.fromEntries(readings),
    };
  }

  isAtRest() {
    return this.servers.every((server) => isReady(this.pod(server))) && !this.runs().some(isUnfinished);
  }

  /** A trigger that has fired again and again slows down on purpose, until all has been well for a while. */
  triggersAtRest() {
    return this.stage.until(`the triggers of ${this.name} to end their back-off`, () => {
      const { status } = this.stage.instances().find(({ metadata }) => metadata.name === this.name);
      return !status.triggers?.some(({ backsOffUntil }) => backsOffUntil);
    });
  }

  /** Waits until no run is left and every server is back in the set, and returns what the checker then finds. */
  async settle() {
    const since = now();
    const judge = async () => {
      const history = await this.history(this.ackAfter(since) && this.latest);
      this.losses = allowedLosses(history);
      return check(history);
    };
    try {
      return await this.stage.until(`${this.name} to be at rest, with every server ready`, async () => {
        if (!this.isAtRest() || !this.ackAfter(since)) return undefined;
        const defects = await judge();
        return defects.some(({ kind }) => kind === 'not-in-set')
          ? sleep(300, undefined)
          : this.isAtRest() && defects;
      });
    } catch (error) {
      if (!(error instanceof GaveUp)) throw error;
      return [...(await judge()), { kind: 'not-in-set', detail: error.message }];
    }
  }
}
