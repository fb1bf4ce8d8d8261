// Sets up what every benchmark needs: one cluster, the bundled CLI, Helm and a scratch folder.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { bundle } from '../../scripts/bundle.ts';
import { startCluster } from '../cluster/cluster.ts';
import { ensureHelm } from '../cluster/programs.ts';
import type { NodeKind } from '../cluster/settings.ts';
import { createNamespace } from '../support/namespace.ts';
import { startProcess } from '../support/process.ts';
import { testApi } from '../support/test-api.ts';
import { listRequests, profileFlags } from './profile.ts';

/** Seconds that a program takes from start to end. It must succeed. */
export async function timed(program: string, args: string[], env = {}) {
  const began = performance.now();
  const { code, output } = await startProcess(program, args, { env }).done;
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${code}:\n${output}`);
  return (performance.now() - began) / 1000;
}

export function quantile(values: number[], share: number) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]!;
}

/** Runs the contenders in turn, round after round, so that noise hits all alike. The first round only warms up. */
export async function medians<Name extends string>(
  rounds: number,
  contenders: Record<Name, (round: number) => Promise<number>>,
) {
  const entries = Object.entries(contenders) as [Name, (round: number) => Promise<number>][];
  const samples = new Map(entries.map(([name]) => [name, [] as number[]]));
  for (let round = 0; round <= rounds; round += 1) {
    for (const [name, measure] of entries) samples.get(name)!.push(await measure(round));
  }
  return Object.fromEntries([...samples].map(([name, all]) => [name, quantile(all.slice(1), 0.5)])) as Record<
    Name,
    number
  >;
}

export async function inParallel(count: number, width: number, action: (index: number) => Promise<unknown>) {
  let next = 0;
  const work = async () => {
    while (next < count) await action(next++);
  };
  await Promise.all(Array.from({ length: width }, work));
}

export interface Figure {
  what: string;
  value: number;
  unit: string;
  atMost?: number;
  atLeast?: number;
}

export interface StageOptions {
  /** Replaces each benchmark's own number of rounds. */
  rounds?: number;
  /** A folder for CPU profiles and the list of requests. */
  profile?: string;
}

export async function openStage(node: NodeKind, { rounds, profile }: StageOptions = {}) {
  if (profile) await mkdir(profile, { recursive: true });
  const folder = await mkdtemp(join(tmpdir(), 'kplan-bench-'));
  const bin = join(folder, 'dist/kplan.cjs');
  Object.assign(process.env, { KPLAN_TEST_RUN_FOLDER: folder, KPLAN_TEST_BIN: bin });
  const helm = await ensureHelm();
  await bundle(dirname(bin));
  const cluster = await startCluster({ node, gcPercent: 100, audit: profile !== undefined });
  const { kubeconfig } = cluster;
  const env = { KUBECONFIG: kubeconfig, HOME: folder, KPLAN_HELM: helm };
  /** Node's arguments for a command. Its profile is named after the command and the package. */
  const nodeArgs = (args: string[]) => {
    const name = [args[0], ...args.filter((arg) => arg.startsWith(folder)).map((path) => basename(path))];
    return [...profileFlags(profile, name.join('-')), bin, ...args];
  };
  const kplan = (args: string[], more = {}) => timed(process.execPath, nodeArgs(args), { ...env, ...more });
  await kplan(['init']);
  return {
    bin,
    env,
    kubeconfig,
    rounds,
    nodeArgs,
    kplan,
    api: testApi(kubeconfig),
    helm: (args: string[], more = {}) => timed(helm, args, { ...env, ...more }),
    namespace: () => createNamespace({ kubeconfig }),
    async write(name: string, files: Record<string, string | object>) {
      for (const [path, content] of Object.entries(files)) {
        await mkdir(dirname(join(folder, name, path)), { recursive: true });
        await writeFile(join(folder, name, path), typeof content === 'string' ? content : stringify(content));
      }
      return join(folder, name);
    },
    async close() {
      if (profile) await listRequests(cluster.auditLog, profile);
      await cluster.stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}

export type Stage = Awaited<ReturnType<typeof openStage>>;
