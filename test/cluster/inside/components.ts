import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { getPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastLines } from '../command.ts';

// On a busy machine the API must still answer, or Leases lapse. Only root may raise a priority.
const answering = new Set(['etcd', 'kube-apiserver']);
const niceness = process.getuid?.() === 0 ? -8 : 0;

/** Linux may share time out by session first. Ours holds the programs that answer; the others get their own. */
export function favourThisSession() {
  return weighSession('self', niceness);
}

/** A session does not inherit the priority that `nice` gave to whoever started the cluster. */
async function weighSession(pid: number | 'self', change: number) {
  await writeFile(`/proc/${pid}/autogroup`, String(Math.max(-20, getPriority() + change))).catch(() => {});
}

/** The cluster's programs. Each logs to log/NAME.log, and dies with the supervisor however that ends. */
export class Components {
  private readonly running = new Map<string, { child: ChildProcess; flags: string[] }>();
  private crash?: Error;
  private stopped = false;

  start(program: string, flags: string[]) {
    if (this.stopped) return;
    const logFile = `log/${program}.log`;
    const log = openSync(logFile, 'a');
    const favoured = answering.has(program);
    const argv = ['-n', String(favoured ? niceness : 0), 'setpriv', '--pdeathsig=KILL', program, ...flags];
    const child = spawn('nice', argv, { stdio: ['ignore', log, log], detached: !favoured });
    closeSync(log);
    if (!favoured) void weighSession(child.pid!, 0);
    this.running.set(program, { child, flags });
    child.on('exit', (code, signal) => {
      if (!this.running.delete(program)) return;
      const log = lastLines(readFileSync(logFile, 'utf8'));
      this.crash = new Error(`${program} ended with ${code ?? signal}:\n${log}`);
      console.error(this.crash.message);
    });
  }

  private async kill(program: string) {
    const entry = this.running.get(program);
    if (!entry) throw new Error(`${program} is not running`);
    this.running.delete(program);
    entry.child.kill('SIGKILL');
    await once(entry.child, 'exit');
    return entry.flags;
  }

  /** Stops the programs, runs `action`, and starts them again. */
  async whileDown(programs: string[], action: () => Promise<unknown>) {
    const stopped = await Promise.all(programs.map(async (name) => [name, await this.kill(name)] as const));
    await action();
    for (const [name, flags] of stopped) this.start(name, flags);
  }

  async stop() {
    this.stopped = true;
    await Promise.all([...this.running.keys()].map((program) => this.kill(program)));
  }

  /** Waits until `check` resolves to something true. Gives up as soon as a program has crashed. */
  async waitFor(what: string, check: () => unknown) {
    const deadline = performance.now() + 240_000;
    let problem = '';
    while (!this.crash && performance.now() < deadline) {
      try {
        if (await check()) return;
      } catch (error) {
        problem = `: ${String(error)}`;
      }
      await sleep(150);
    }
    throw this.crash ?? new Error(`${what} did not come up${problem}`);
  }
}

/** `{a: 1}` becomes `--a=1`. */
export function flags(values: Record<string, string | number | boolean>) {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}
