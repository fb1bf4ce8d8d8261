// The cgroup that holds all of a node's processes, in every hierarchy, so that the node can be frozen as a whole.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { eventually } from '../../../support/eventually.ts';
import { cgroupMounts } from '../sandbox.ts';

async function removeTree(group: string) {
  for (const entry of await readdir(group, { withFileTypes: true })) {
    if (entry.isDirectory()) await removeTree(join(group, entry.name));
  }
  await rmdir(group);
}

function moveInto(groups: string[]) {
  const moves = groups.map((group) => `echo $$ > '${group}/cgroup.procs'; `);
  return ['sh', '-ec', `${moves.join('')}exec "$@"`, 'move'];
}

/** `name` must be unique on the machine, since other clusters have their groups beside it. One ordinary process has 1024 `shares` of CPU. */
export async function createCgroup(name: string, shares: number) {
  const folders = (await cgroupMounts()).map(([, point]) => join(point!, name));
  for (const folder of folders) {
    await mkdir(folder, { recursive: true });
    // In cgroup v1, a new cpuset has no CPU and no memory.
    for (const file of ['cpuset.cpus', 'cpuset.mems']) {
      const given = await readFile(join(dirname(folder), file)).catch(() => undefined);
      if (given) await writeFile(join(folder, file), given);
    }
  }
  const find = (file: string) => folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
  for (const [file, weight] of [
    [find('cpu.shares'), shares],
    [find('cpu.weight'), Math.min(shares / 10.24, 10_000)],
  ] as const) {
    if (file) await writeFile(file, String(Math.round(weight)));
  }
  // The freezer of cgroup v2 comes first, because a process that v1 has frozen cannot be killed.
  const v2 = find('cgroup.freeze');
  const freezer = v2
    ? { file: v2, on: '1', off: '0', report: join(dirname(v2), 'cgroup.events'), frozen: 'frozen 1' }
    : { file: find('freezer.state')!, on: 'FROZEN', off: 'THAWED', frozen: 'FROZEN' };
  // In cgroup v2, a group that has pods below it can hold no process itself.
  const leaves = v2 ? [join(dirname(v2), 'node')] : [];
  for (const leaf of leaves) await mkdir(leaf, { recursive: true });
  return {
    /** Put before a command, it runs that in the group, which it then sees as the root. */
    enter: [...moveInto(folders), 'unshare', '--cgroup', ...moveInto(leaves)],
    freeze: async () => {
      await writeFile(freezer.file, freezer.on);
      await eventually(async () => {
        const report = await readFile(freezer.report ?? freezer.file, 'utf8');
        if (!report.includes(freezer.frozen)) throw new Error(`the cgroup ${name} is not frozen: ${report}`);
      });
    },
    thaw: () => writeFile(freezer.file, freezer.off),
    /** Resolves once its processes have ended and it is gone. Cgroups outlive namespaces. */
    remove: () => Promise.all(folders.map((folder) => eventually(() => removeTree(folder)))),
  };
}

export type Cgroup = Awaited<ReturnType<typeof createCgroup>>;
