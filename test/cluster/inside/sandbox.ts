// Furnishes the namespaces of a real node. Nothing here is seen by the rest of the machine.
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, readFile, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.ts';
import { run } from '../command.ts';
import { nodeAddress, type NodePlace } from '../settings.ts';

const cgroups = '/sys/fs/cgroup';
const oneHierarchy = existsSync(join(cgroups, 'cgroup.controllers'));
export const sh = (script: string) => run(['sh', '-ec', script]);

/** Shows `content` in place of a file of the machine's. */
async function cover(path: string, content: string) {
  const copy = join('/run', path.replaceAll('/', '_'));
  await writeFile(copy, `${content}\n`);
  if (existsSync(path)) await run(['mount', '--bind', copy, path]);
}

// The kubelet would set these for the whole machine, unless it reads the values that it wants.
const kernelSettings = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};

/** The lines of /proc/mounts for the cgroup hierarchies, split into their fields. */
export async function cgroupMounts() {
  return (await readFile('/proc/mounts', 'utf8'))
    .split('\n')
    .map((line) => line.split(' '))
    .filter(([, point, type]) => point?.startsWith(cgroups) && type?.startsWith('cgroup'));
}

/** Mounted anew, the hierarchies begin at our own cgroup, so pods stay within the caller's limits. */
async function remountSys() {
  const hierarchies = await cgroupMounts();
  await sh(`umount --recursive --lazy ${cgroups} || true; mount -t sysfs sysfs /sys`);
  if (!oneHierarchy) await sh(`mount -t tmpfs tmpfs ${cgroups}`);
  for (const [, point, type, options] of hierarchies) {
    await mkdir(point!, { recursive: true });
    await run(['mount', '-t', type!, '-o', options!, type!, point!]);
  }
}

export async function furnishSandbox({ name: hostname, podRange }: NodePlace) {
  // Outside the namespaces, what follows would rearrange the machine itself.
  if (process.ppid !== 1 || process.pid > 10)
    throw new Error('the supervisor is not in namespaces of its own');
  await writeFile('/proc/sys/kernel/hostname', hostname);
  await sh('for folder in /run /var/log /var/lib; do mount -t tmpfs tmpfs $folder; done');
  // Our DNS knows no outside name, so an image pull fails at once.
  await cover('/etc/resolv.conf', `nameserver ${nodeAddress}`);
  for (const [name, value] of Object.entries(kernelSettings)) await cover(`/proc/sys/${name}`, String(value));
  await remountSys();
  // A bridge without an address of its own takes a pod's, and loses it with that pod.
  await sh(`mount --make-rshared /
    ip link set lo up
    ip link add cni0 address 02:00:00:00:00:01 type bridge
    ip address add ${podRange.replace('.0/', '.1/')} dev cni0
    ip link set cni0 up
    ip route add default dev cni0 metric 1`);
  await writeFile('/proc/sys/net/ipv4/ip_forward', '1');
  await writeFile('/proc/sys/net/bridge/bridge-nf-call-iptables', '1').catch((cause: unknown) => {
    throw new Error('Services need bridge filtering: run `modprobe br_netfilter`', { cause });
  });
}

async function removeCgroup(group: string) {
  const members = await readFile(join(group, 'cgroup.procs'), 'utf8');
  for (const pid of members.split('\n').map(Number)) if (pid > 1) process.kill(pid, 'SIGKILL');
  await rmdir(group);
}

/** Cgroups outlive namespaces. Other clusters keep theirs in the same folder, so only ours are touched. */
export async function removeContainers() {
  const tasks = '/run/containerd/io.containerd.runtime.v2.task/k8s.io';
  if (!existsSync(tasks)) return;
  const roots = oneHierarchy ? [cgroups] : readdirSync(cgroups).map((name) => join(cgroups, name));
  const groups = readdirSync(tasks).flatMap((id) => roots.map((root) => join(root, 'k8s.io', id)));
  await Promise.allSettled(
    groups.map((group) => eventually(() => existsSync(group) && removeCgroup(group), { timeout: 20_000 })),
  );
}
