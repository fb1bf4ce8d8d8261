import { delimiter } from 'node:path';
import { startCluster } from '../cluster/cluster.ts';
import { findProgram } from '../cluster/command.ts';
import { ensureKubernetes } from '../cluster/programs.ts';

function addToPath(folder: string) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}

/** Starts a cluster for this test run, unless KPLAN_TEST_KUBECONFIG names one. */
export default async function setup() {
  if (process.env.KPLAN_TEST_KUBECONFIG) {
    if (!findProgram('kubectl')) addToPath(await ensureKubernetes());
    return undefined;
  }
  const cluster = await startCluster();
  process.env.KPLAN_TEST_KUBECONFIG = cluster.kubeconfig;
  process.env.KPLAN_TEST_THROW_AWAY = cluster.kubeconfig;
  addToPath(cluster.bin);
  return cluster.stop;
}
