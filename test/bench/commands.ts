// One command at a time: kplan against Helm, and against an empty Node.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { type Figure, medians, quantile, type Stage, timed } from './stage.ts';
import { configMaps, jobsInSeries, smallApp, writeBoth } from './workloads.ts';

async function requestsOf(stage: Stage, install: (env: object) => Promise<number>) {
  const proxy = await startFaultProxy({ kubeconfig: stage.kubeconfig });
  await install({ KUBECONFIG: proxy.kubeconfig });
  proxy.close();
  return proxy.requests.length;
}

async function versusHelm(
  stage: Stage,
  name: string,
  steps: { metadata: object }[][],
  {
    rounds,
    atMost,
    floor,
  }: { rounds: number; atMost: number; floor?: (namespace: string) => Promise<number> },
): Promise<Figure[]> {
  const { pkg, chart } = await writeBoth(stage, name, steps);
  // Helm lists all that a namespace holds, so one that filled up would slow it down.
  const where = async () => ['-n', (await stage.namespace()).name];
  const kplan = async (env = {}) =>
    stage.kplan(['install', pkg, '--instance', 'app', ...(await where())], env);
  const helm = async () => stage.helm(['install', 'app', chart, '--wait', ...(await where())]);
  const bare = async () => (floor ? floor((await stage.namespace()).name) : NaN);
  const seconds = await medians(stage.rounds ?? rounds, { kplan: () => kplan(), helm, bare });
  return [
    { what: 'kplan', value: seconds.kplan, unit: 's' },
    { what: 'Helm', value: seconds.helm, unit: 's' },
    { what: 'kplan / Helm', value: seconds.kplan / seconds.helm, unit: 'x', atMost },
    ...(floor ? [{ what: 'a bare script / Helm', value: seconds.bare / seconds.helm, unit: 'x' }] : []),
    { what: "kplan's requests", value: await requestsOf(stage, kplan), unit: '' },
  ];
}

export const installSmall = (stage: Stage) =>
  versusHelm(stage, 'small', [smallApp()], { rounds: 21, atMost: 0.8 });
export const installJobs = (stage: Stage) =>
  versusHelm(stage, 'jobs', jobsInSeries(), { rounds: 3, atMost: 1.03 });

/** The CPU seconds of the children that have ended, with their own children. Only Linux tells. */
function cpuOfChildren() {
  if (process.platform !== 'linux') return NaN;
  const fields = readFileSync('/proc/self/stat', 'utf8').replace(/.*\) /s, '').split(' ');
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

/** Both install the same chart. CPU time and requests say more than the time on a machine that is busy. */
export async function installChart(stage: Stage): Promise<Figure[]> {
  const { chart } = await writeBoth(stage, 'small', [smallApp()]);
  const where = async () => ['-n', (await stage.namespace()).name, '--set', 'replicas=0'];
  const kplan = async (env = {}) =>
    stage.kplan(['install', chart, '--instance', 'app', ...(await where())], env);
  const helm = async (env = {}) => stage.helm(['install', 'app', chart, '--wait', ...(await where())], env);
  const cpu = { kplan: [] as number[], helm: [] as number[] };
  const counting = (name: keyof typeof cpu, install: () => Promise<number>) => async () => {
    const before = cpuOfChildren();
    return install().finally(() => cpu[name].push(cpuOfChildren() - before));
  };
  const seconds = await medians(stage.rounds ?? 21, {
    kplan: counting('kplan', kplan),
    helm: counting('helm', helm),
  });
  return [
    { what: 'kplan', value: seconds.kplan, unit: 's' },
    { what: 'Helm', value: seconds.helm, unit: 's' },
    { what: 'kplan / Helm', value: seconds.kplan / seconds.helm, unit: 'x', atMost: 1.5 },
    { what: "kplan's CPU time, with helm's", value: quantile(cpu.kplan.slice(1), 0.5), unit: 's' },
    { what: "Helm's CPU time", value: quantile(cpu.helm.slice(1), 0.5), unit: 's' },
    { what: "kplan's requests", value: await requestsOf(stage, kplan), unit: '' },
  ];
}

export async function installMany(stage: Stage) {
  const folder = await stage.write('bare', { 'objects.json': JSON.stringify(configMaps('app')) });
  const script = [join(import.meta.dirname, 'bare-apply.cjs'), join(folder, 'objects.json')];
  const floor = (namespace: string) => timed(process.execPath, [...script, namespace], stage.env);
  return versusHelm(stage, 'many', [configMaps()], { rounds: 15, atMost: 0.5, floor });
}

export async function render(stage: Stage): Promise<Figure[]> {
  const { pkg, chart } = await writeBoth(stage, 'small', [smallApp()]);
  const seconds = await medians(stage.rounds ?? 21, {
    kplan: () => stage.kplan(['package', 'render', pkg]),
    node: () => timed(process.execPath, ['-e', '']),
    helm: () => stage.helm(['template', chart]),
  });
  return [
    { what: 'kplan', value: seconds.kplan, unit: 's' },
    { what: 'empty Node', value: seconds.node, unit: 's' },
    { what: 'Helm', value: seconds.helm, unit: 's' },
    { what: 'kplan / empty Node', value: seconds.kplan / seconds.node, unit: 'x', atMost: 2.5 },
  ];
}
