// The memory and sockets of a process over time.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { quantile } from '../bench/stage.ts';

function sampleOf(pid: number) {
  const isSocket = (fd: string) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`).startsWith('socket:');
    } catch {
      return false;
    }
  };
  const kibibytes = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  return {
    MiB: Math.round(Number(kibibytes) / 1024),
    sockets: readdirSync(`/proc/${pid}/fd`).filter(isSocket).length,
  };
}

/** Samples until `stop`, which returns the medians of the four quarters of that time. */
export function watchFootprint(child: { pid: number; done: Promise<unknown> }) {
  const samples = [sampleOf(child.pid)];
  const timer = setInterval(() => samples.push(sampleOf(child.pid)), 1000);
  void child.done.then(() => clearInterval(timer));
  return function stop() {
    clearInterval(timer);
    return (['MiB', 'sockets'] as const).map((unit) => {
      const quarters = [0, 1, 2, 3].map((quarter) => {
        const part = samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4);
        return quantile(
          part.map((sample) => sample[unit]),
          0.5,
        );
      });
      // The first quarter warms up.
      return { unit, quarters, flat: quarters[3]! <= quarters[1]! * 1.15 + 10 };
    });
  };
}
