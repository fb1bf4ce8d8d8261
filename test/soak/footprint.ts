// The memory and sockets of a process over time.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { quantile } from '../bench/stage.ts';
import type { RunningProcess } from '../support/process.ts';

/** Node's flags for a process that is to be watched. */
export const withHeapProbe = [
  '--expose-gc',
  '--require',
  fileURLToPath(new URL('heap-probe.cjs', import.meta.url)),
];

/** How far each may rise from the second quarter to the last. The first warms up. */
const SLACK = { 'MiB resident': 10, 'MiB reachable': 2, sockets: 5 };

function sampleOf({ pid, output }: RunningProcess) {
  const isSocket = (fd: string) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`).startsWith('socket:');
    } catch {
      return false;
    }
  };
  const kibibytes = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  const [, bytes] = [...output().matchAll(/^live bytes: (\d+)$/gm)].at(-1) ?? [];
  return {
    'MiB resident': Math.round(Number(kibibytes) / 1024),
    'MiB reachable': Number((Number(bytes) / 2 ** 20).toFixed(1)),
    sockets: readdirSync(`/proc/${pid}/fd`).filter(isSocket).length,
  };
}

/** Samples until `stop`, which returns the medians of the four quarters of that time. */
export function watchFootprint(child: RunningProcess) {
  const samples: ReturnType<typeof sampleOf>[] = [];
  const timer = setInterval(() => samples.push(sampleOf(child)), 2000);
  void child.done.then(() => clearInterval(timer));
  return function stop() {
    clearInterval(timer);
    return Object.entries(SLACK).map(([unit, slack]) => {
      const values = samples.map((sample) => sample[unit]).filter((value) => !Number.isNaN(value));
      const quarters = [0, 1, 2, 3].map((quarter) =>
        quantile(values.slice((values.length * quarter) / 4, (values.length * (quarter + 1)) / 4), 0.5),
      );
      return { unit, quarters, flat: quarters[3]! <= quarters[1]! + slack };
    });
  };
}
