// Sets up what every round needs: three nodes, the controller in its pods, and a live view of the cluster.
import { appendFileSync } from 'node:fs';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { root } from '../../scripts/bundle.ts';
import { startPlayground } from '../../scripts/playground.ts';
import { clusterIn } from '../cluster/cluster.ts';
import { ensureImage } from '../cluster/image.ts';
import { follow } from '../cluster/inside/follow.ts';
import { ensureKubernetes } from '../cluster/programs.ts';
import { createNamespace } from '../support/namespace.ts';
import { objectsIn } from '../support/objects.ts';
import { startProcess } from '../support/process.ts';
import { testApi } from '../support/test-api.ts';
import type { Plant, Service } from './services/service.ts';

export interface StageOptions {
  service: Service;
  plant?: Plant;
  /** For the results and the evidence. */
  folder: string;
  /** Milliseconds after which any one wait is given up. */
  patience: number;
  /** The folder of a cluster that `npm run cluster` has started. Without it, one is started and removed. */
  running?: string;
}

const nodeReader = (namespace: string) => `
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: node-reader}
  rules: [{apiGroups: [''], resources: [nodes], verbs: [get, list, watch]}]
---
  apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: node-reader}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: node-reader}
  subjects: [{kind: ServiceAccount, name: kplan, namespace: ${namespace}}]`;

/** The wall clock as it was at our start, moved on by a clock that never jumps. */
export const now = () => performance.timeOrigin + performance.now();

export const isReady = (object) =>
  !object?.metadata.deletionTimestamp &&
  object?.status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');

export class GaveUp extends Error {}

async function copyPackage({ service, plant, folder }: StageOptions) {
  // All of them, because a package may use the library beside it.
  await cp(join(root, 'operators'), join(folder, 'operators'), { recursive: true });
  const copy = join(folder, 'operators', service.operator);
  if (!plant?.edit) return copy;
  const { file, from, to } = plant.edit;
  const text = await readFile(join(copy, file), 'utf8');
  if (!text.includes(from)) throw new Error(`cannot plant the fault: ${file} does not have "${from}"`);
  await writeFile(join(copy, file), text.replace(from, to));
  return copy;
}

export async function setStage(options: StageOptions) {
  const { service, folder, patience, running } = options;
  const packageFolder = await copyPackage(options);
  const cluster = running
    ? clusterIn(running)
    : (await startPlayground(['controller'], { nodes: 3 })).cluster;
  if (cluster.nodes.length !== 3) throw new Error(`the cluster in ${running} does not have three nodes`);
  for (const image of service.images) await ensureImage(image, cluster.kubeconfig);
  const api = testApi(cluster.kubeconfig);
  const { name: namespace, close: closeNamespace } = await createNamespace({
    kubeconfig: cluster.kubeconfig,
  });
  const objects = objectsIn(api, namespace);
  await objects.apply(nodeReader(namespace));
  const kubectl = join(await ensureKubernetes(), 'kubectl');

  const record = (file: string, entry: object) =>
    appendFileSync(join(folder, file), `${JSON.stringify(entry)}\n`);
  const view = (path: string, react?) => {
    const seen = follow(api, path, react);
    return () => [...seen.values()];
  };
  /** When Kubernetes marked each node that is now lost. */
  const lostAt = new Map<string, number>();
  view('/api/v1/nodes', (node) => {
    if (isReady(node)) lostAt.delete(node.metadata.name);
    else if (!lostAt.has(node.metadata.name)) lostAt.set(node.metadata.name, now());
  });
  const start = (program: string, args: string[]) => {
    const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: join(cluster.folder, 'kubectl-cache') };
    return startProcess(program, args, { env }).done;
  };
  // The controller deletes old runs.
  const everyRun = new Map();

  return {
    ...options,
    cluster,
    api,
    objects,
    packageFolder,
    lostAt,
    record,
    pods: view(`/api/v1/namespaces/${namespace}/pods`),
    controllers: view('/api/v1/namespaces/kplan-system/pods'),
    instances: view(`/apis/kplan.dev/v1/namespaces/${namespace}/instances`),
    runs: view(`/apis/kplan.dev/v1/namespaces/${namespace}/planruns`, (run) =>
      everyRun.set(run.metadata.uid, run),
    ),
    kplan: (args: string[]) =>
      start(process.execPath, [join(cluster.folder, 'bin/kplan.cjs'), ...args, '-n', namespace]),
    kubectl: (args: string[]) => start(kubectl, ['-n', namespace, ...args]),
    close: running ? closeNamespace : cluster.stop,

    /** Resolves with the first true value of `look`. */
    until: async <T>(what: string, look: () => T | Promise<T>) => {
      for (const deadline = now() + patience; now() < deadline; await sleep(100)) {
        const value = await look();
        if (value) return value;
      }
      throw new GaveUp(`waited ${patience / 1000} s for ${what}`);
    },

    async saveEvidence() {
      await writeFile(join(folder, 'runs.json'), JSON.stringify([...everyRun.values()], null, 1));
      const { output } = await start(kubectl, 'get nodes,pods,instances,events -A -o wide'.split(' '));
      await writeFile(join(folder, 'cluster.txt'), output);
      for (const node of cluster.nodes) {
        // A log may go with its pod while it is copied.
        await cp(join(node.folder, 'pod-logs'), join(folder, 'pod-logs'), { recursive: true }).catch(
          () => {},
        );
      }
    },
  };
}

export type Stage = Awaited<ReturnType<typeof setStage>>;
