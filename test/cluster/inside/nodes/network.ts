// The network of several nodes. The control plane's namespace routes between them, so every cut is made there.
import type { Cut, LinkedNode } from '../../settings.ts';
import { sh } from '../sandbox.ts';

// A connection that was cut resumes within 2 s of the repair, where the kernel has this setting. It holds for one namespace.
const resendSoon = `sh -c 'echo 2000 > /proc/sys/net/ipv4/tcp_rto_max_ms' 2>/dev/null || true`;

const chains = ['INPUT', 'OUTPUT', 'FORWARD'];

/** What stays while a node is dead: its chains of rules, and routes that drop its packets without an answer. */
export function prepareNetwork({ name, address, podRange }: LinkedNode) {
  return sh(`${resendSoon}
    for chain in ${chains.join(' ')}; do iptables -N ${name}-$chain; iptables -A $chain -j ${name}-$chain; done
    ip route add blackhole ${address} metric 1
    ip route add blackhole ${podRange} metric 1`);
}

/** Makes the node's network namespace, which has the node's name, and links it to ours. */
export function plugIn({ name, address, gateway, podRange }: LinkedNode) {
  return sh(`ip netns add ${name}
    ip link add ${name} up type veth peer name eth0 netns ${name}
    ip address add ${gateway} peer ${address} dev ${name}
    ip route add ${podRange} via ${address}
    ip -n ${name} address add ${address} peer ${gateway} dev eth0
    ip -n ${name} link set eth0 up
    ip -n ${name} route add default via ${gateway}
    nsenter --net=/run/netns/${name} ${resendSoon}`);
}

export function unplug({ name }: LinkedNode) {
  return sh(`ip link delete ${name}; ip netns delete ${name}`);
}

/** Drops the node's packets in both directions, all in one step. With no `cut`, it drops none. */
export function setCut({ name }: LinkedNode, cut?: Cut) {
  const peers = [`FORWARD -i ${name}`, `FORWARD -o ${name}`];
  const controlPlane = [`INPUT -i ${name}`, `OUTPUT -o ${name}`];
  const dropped = {
    peers,
    api: controlPlane.map((rule) => `${rule} -p tcp`),
    all: [...peers, ...controlPlane],
  };
  const lines = [
    '*filter',
    ...chains.map((chain) => `-F ${name}-${chain}`),
    ...(cut ? dropped[cut] : []).map((rule) => `-A ${name}-${rule} -j DROP`),
    'COMMIT',
  ];
  return sh(`echo '${lines.join('\n')}' | iptables-restore --noflush --wait`);
}
