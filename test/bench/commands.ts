// One command at a time: kplan against Helm, and against an empty Node.
import { join } from 'node:path';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { type Figure, medians, type Stage, timed } from './stage.ts';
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
