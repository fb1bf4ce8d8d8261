// What a test can do to the nodes of a cluster that has several.
import { existsSync, readdirSync } from 'node:fs';
import { request } from 'node:http';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { run } from './command.ts';
import { ensureContainerRuntime, ensureKubernetes } from './programs.ts';
import { type Cut, type LinkedNode, severalNodes } from './settings.ts';

type Ask = (path: string) => Promise<void>;

function connectThrough(socketPath: string, host: string, port: number, signal?: AbortSignal) {
  return new Promise<Socket>((resolve, reject) => {
    request({ socketPath, method: 'CONNECT', path: `${host}:${port}`, agent: false, signal })
      .on('connect', (_response, socket, early) => {
        socket.unshift(early);
        resolve(socket);
      })
      .on('error', (cause) => reject(new Error(`cannot connect to ${host}:${port}`, { cause })))
      .end();
  });
}

function controlNode({ name, address, folder }: LinkedNode, cluster: string, ask: Ask) {
  const act = (action: string) => ask(`/node?name=${name}&action=${action}`);
  const kubectl = async (...args: string[]) => {
    const env = { KUBECONFIG: join(cluster, 'kubeconfig'), KUBECACHEDIR: join(cluster, 'kubectl-cache') };
    await run([join(await ensureKubernetes(), 'kubectl'), ...args], { env });
  };
  return {
    name,
    address,
    /** It has the node's logs, in `log/` and `pod-logs/`. */
    folder,
    cordon: () => kubectl('cordon', name),
    /** Cordons it, and resolves once its pods are evicted. It respects PodDisruptionBudgets. */
    drain: () =>
      kubectl('drain', name, '--force', '--ignore-daemonsets', '--delete-emptydir-data', '--timeout=5m'),
    /** Stops every process on it. Its kernel still accepts connections, and nothing answers on them. */
    freeze: () => act('freeze'),
    /** Drops its packets in both directions. It replaces an earlier cut. */
    cutOff: (from: Cut) => act(`cut&from=${from}`),
    /** Ends every process on it, and no peer is told. Its volumes and images stay. */
    kill: () => act('kill'),
    /** Undoes all of the above, and resolves once Kubernetes has the node as ready. */
    restore: async () => {
      await act('restore');
      await kubectl('uncordon', name);
    },
    /** Sends SIGKILL to a container's first process. The ID is as in a pod's status. */
    killContainer: async (containerID: string) => {
      const ctr = [join((await ensureContainerRuntime()).bin, 'ctr'), '-a', join(folder, 'containerd.sock')];
      await run([
        ...ctr,
        '-n',
        'k8s.io',
        'tasks',
        'kill',
        '-s',
        'KILL',
        containerID.replace('containerd://', ''),
      ]);
    },
    /** A TCP connection from this node to the IP address of a pod or a Service. */
    connect: (host: string, port: number, signal?: AbortSignal) =>
      connectThrough(join(folder, 'proxy.sock'), host, port, signal),
  };
}

export type TestNode = ReturnType<typeof controlNode>;

export function controlNodes(folder: string, ask: Ask) {
  const count = (existsSync(folder) ? readdirSync(folder) : []).filter((name) =>
    name.startsWith('node-'),
  ).length;
  const nodes = severalNodes({ folder, nodes: count }).map((place) => controlNode(place, folder, ask));
  return {
    /** Empty unless the cluster has several. */
    nodes,
    nodeNamed: (name: string) => {
      const node = nodes.find((it) => it.name === name);
      if (!node) throw new Error(`the cluster has no node ${name} that can be lost`);
      return node;
    },
  };
}
