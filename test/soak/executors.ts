// The kplan processes of a soak, and what is done to them.
import { setTimeout as sleep } from 'node:timers/promises';
import { type RunningProcess, startProcess } from '../support/process.ts';
import type { Dice } from './dice.ts';
import type { Network } from './network.ts';

/** Longer than a Lease lasts. */
const LONG_PAUSE = 17_000;

/** A namespace, and whoever executes its runs. */
export interface Lane {
  namespace: string;
  /** Only where no controller does: makes sure that a CLI is at work on the Instance. */
  attend?(instance: string, command: string[]): void;
}

export function openExecutors(bin: string, network: Network, dice: Dice, count: (fault: string) => void) {
  const all: RunningProcess[] = [];
  const closing = new AbortController();
  const wait = (time: number) => sleep(time, undefined, { signal: closing.signal }).catch(() => {});
  const crashes: string[] = [];

  function start(args: string[], nodeFlags: string[] = []) {
    // Linux may share time out by session, and in ours they would starve the proxy. They die with us all the same.
    const node = [process.execPath, ...nodeFlags, bin];
    const child = startProcess('setsid', ['setpriv', '--pdeathsig=KILL', ...node, ...args], {
      env: { KUBECONFIG: network.proxy.kubeconfig },
    });
    if (closing.signal.aborted) child.kill('SIGKILL');
    all.push(child);
    return child;
  }

  function controller(namespace: string, nodeFlags?: string[]) {
    const child = start(['controller', '-n', namespace, '--address', '127.0.0.1', '--port', '0'], nodeFlags);
    void child.done.then(({ code, output }) => code && crashes.push(output.slice(-2000)));
    return child;
  }

  /** Resolves a moment after a Job or ConfigMap in `scope` is next written or a command begins, where a blow hurts most. */
  async function midWrite(scope: string, giveUp: Promise<unknown>) {
    const kind = dice.weighted({ '/jobs/': 5, '/configmaps/': 2, '/exec': 3 });
    let remove = () => {};
    const written = new Promise<void>((resolve) => {
      remove = network.proxy.intercept(({ method, path, query }) => {
        const subject = [path, ...query.getAll('command')].join('/');
        if ((method === 'PATCH' || kind === '/exec') && subject.includes(scope) && path.includes(kind))
          resolve();
      });
    });
    await Promise.race([written, giveUp]);
    remove();
    await sleep(dice.between(0, kind === '/exec' ? 600 : 40));
  }

  /** Blows are paced by work done and not by time, so that a slow machine still gets somewhere between them. */
  function afterWrites(scope: string, writes: number) {
    return new Promise<void>((resolve) => {
      const remove = network.proxy.intercept(({ method, path }) => {
        if (method !== 'PUT' || !path.includes(`${scope}planruns/`) || --writes > 0) return;
        remove();
        resolve();
      });
    });
  }

  async function pause(child: RunningProcess) {
    child.kill('SIGSTOP');
    await wait(LONG_PAUSE);
    child.kill('SIGCONT');
  }

  /** Keeps a controller on the namespace, and strikes it again and again while `goesOn`. */
  async function harass(namespace: string, first: number, width: number, goesOn: () => boolean) {
    const scope = `/namespaces/${namespace}/`;
    const blows = ['killed', 'paused', 'terminated'];
    let current = controller(namespace);
    for (let round = first; ; round += 1) {
      await afterWrites(scope, width * dice.between(6, 16));
      await midWrite(scope, afterWrites(scope, width * 10));
      if (!goesOn() || closing.signal.aborted) return;
      const victim = current;
      const blow = blows[round % blows.length];
      count(`controller ${blow}`);
      current = controller(namespace);
      // One that wakes up gets time to do harm.
      if (blow === 'paused') await pause(victim).then(() => wait(5000));
      victim.kill(blow === 'killed' ? 'SIGKILL' : 'SIGTERM');
    }
  }

  function cliLane(namespace: string, goesOn: () => boolean): Lane {
    const attended = new Set<string>();
    async function execute(instance: string, command: string[]) {
      const child = start([...command, '--instance', instance, '-n', namespace]);
      const blow = goesOn() ? dice.weighted({ none: 4, killed: 1, paused: 1 }) : 'none';
      let ended = false;
      const done = child.done.then(() => (ended = true));
      if (blow !== 'none') await midWrite(`/${instance}-`, done);
      if (blow === 'none' || ended) return done;
      count(`CLI ${blow}`);
      // Either way the next CLI starts at once, and must wait for this one's Lease to lapse.
      if (blow === 'killed') child.kill('SIGKILL');
      else void pause(child);
      return undefined;
    }
    return {
      namespace,
      attend(instance, command) {
        if (attended.has(instance)) return;
        attended.add(instance);
        void execute(instance, command).finally(() => attended.delete(instance));
      },
    };
  }

  return {
    controller,
    harass,
    cliLane,
    crashes,
    output: () => all.map((child) => `--- ${child.pid}\n${child.output()}`).join(''),
    async close() {
      closing.abort();
      for (const child of all) child.kill('SIGKILL');
      await Promise.all(all.map(({ done }) => done));
    },
  };
}

export type Executors = ReturnType<typeof openExecutors>;
