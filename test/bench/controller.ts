// The controller as a process beside the cluster, and what it can be measured by.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { eventually } from '../support/eventually.ts';
import { startProcess } from '../support/process.ts';
import type { Stage } from './stage.ts';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function startController(stage: Stage, flags: string[] = []) {
  const port = await freePort();
  const args = stage.nodeArgs(['controller', '--address', '127.0.0.1', '--port', `${port}`, ...flags]);
  const child = startProcess(process.execPath, args, { env: stage.env });
  const get = async (path: string) => {
    const response = await fetch(`http://127.0.0.1:${port}${path}`);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.text();
  };
  /** The sum of the samples whose name and labels begin so. */
  const metric = async (prefix: string) => {
    const lines = (await get('/metrics')).split('\n').filter((line) => line.startsWith(prefix));
    return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
  };
  const until = (what: string, holds: () => Promise<boolean>) =>
    eventually(
      async () => {
        if (!(await holds()))
          throw new Error(`the controller never had ${what}:\n${child.output().slice(-2000)}`);
      },
      { timeout: 900_000 },
    );
  await until('the lead', async () => (await metric('kplan_leader')) > 0 && Boolean(await get('/readyz')));
  return {
    metric,
    until,
    output: child.output,
    completeRuns: () => child.output().split('"state":"COMPLETE"').length - 1,
    async memory(field: 'VmHWM' | 'VmRSS') {
      const status = await readFile(`/proc/${child.pid}/status`, 'utf8');
      return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024;
    },
    async cpuSeconds() {
      const fields = (await readFile(`/proc/${child.pid}/stat`, 'utf8')).split(') ')[1]!.split(' ');
      return (Number(fields[11]) + Number(fields[12])) / 100;
    },
    stop() {
      child.kill('SIGTERM');
      return child.done;
    },
  };
}

export type Controller = Awaited<ReturnType<typeof startController>>;
