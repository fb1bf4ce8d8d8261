// Many Instances of the small app, under the controller.
import { setTimeout as sleep } from 'node:timers/promises';
import { startProcess } from '../support/process.ts';
import { type Controller, startController } from './controller.ts';
import { type Figure, inParallel, quantile, type Stage } from './stage.ts';
import { smallApp, writeBoth } from './workloads.ts';

const BATCH = Number(process.env.KPLAN_BENCH_BATCH ?? 1000);
const seconds = (since: number) => (performance.now() - since) / 1000;

/** A namespace with the account and the OperatorVersion, and a way to fill it with Instances. */
export async function tenant(stage: Stage) {
  const [{ pkg }, ns] = await Promise.all([writeBoth(stage, 'small', [smallApp()]), stage.namespace()]);
  const dryRun = startProcess(process.execPath, [
    stage.bin,
    'install',
    pkg,
    '--dry-run=client',
    '-o',
    'json',
  ]);
  const [version, instance] = (await dryRun.done).json().items;
  const apiGroup = 'rbac.authorization.k8s.io';
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'kplan' } };
  const binding = {
    roleRef: { apiGroup, kind: 'ClusterRole', name: 'admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'kplan' }],
  };
  await ns.apply([
    version,
    account,
    { ...account, apiVersion: `${apiGroup}/v1`, kind: 'RoleBinding', ...binding },
  ]);
  const path = `/apis/kplan.dev/v1/namespaces/${ns.name}`;
  return {
    ns,
    path,
    fill: (count: number, labelsOf = (_index: number) => ({})) =>
      inParallel(count, 4, (index) =>
        stage.api.post(`${path}/instances`, {
          ...instance,
          metadata: { name: `app-${index}`, labels: labelsOf(index) },
        }),
      ),
    /** Counts from the objects, and not from what the controller says. */
    async assertEachRanOnce(count: number) {
      const [runs, deployments] = await Promise.all([ns.list('PlanRun'), ns.list('Deployment')]);
      const complete = new Set(
        runs.filter(({ status }) => status?.state === 'COMPLETE').map(({ spec }) => spec.instance),
      );
      const counts = [runs.length, complete.size, deployments.length];
      if (counts.some((each) => each !== count))
        throw new Error(`expected ${count} runs, complete Instances and Deployments: ${counts.join(', ')}`);
      return runs;
    },
  };
}

/** A scrape lists every Instance, so it is not repeated until the log shows that the runs have ended. */
const ready = (controller: Controller, count: number) =>
  controller.until(
    `${count} Instances Ready`,
    async () =>
      controller.completeRuns() >= count &&
      (await controller.metric('kplan_instances{ready="True"')) >= count,
  );

/** Instances a second, from the first one's creation until all are Ready. */
async function addBatch(stage: Stage, controller: Controller, total: number) {
  const place = await tenant(stage);
  const began = performance.now();
  await place.fill(BATCH);
  await ready(controller, total);
  const rate = BATCH / seconds(began);
  await place.assertEachRanOnce(BATCH);
  return { rate, place };
}

async function helmRate(stage: Stage, count = 80) {
  const [{ chart }, ns] = await Promise.all([writeBoth(stage, 'small', [smallApp()]), stage.namespace()]);
  const began = performance.now();
  await inParallel(count, 4, (index) =>
    stage.helm(['install', `app-${index}`, chart, '--wait', '-n', ns.name]),
  );
  return count / seconds(began);
}

/** The same objects, applied on keep-alive connections with nothing recorded. */
async function floorRate(stage: Stage, count = 300) {
  const ns = await stage.namespace();
  const began = performance.now();
  await inParallel(count, 16, (index) => ns.apply(smallApp(`app-${index}`)));
  return count / seconds(began);
}

export async function fleet(stage: Stage): Promise<Figure[]> {
  const controller = await startController(stage);
  try {
    // Helm goes before and after, so that a machine whose speed drifts favours neither.
    const first = await helmRate(stage);
    const { rate } = await addBatch(stage, controller, BATCH);
    const requests = await controller.metric('kplan_api_requests_total');
    const cpuSeconds = await controller.cpuSeconds();
    const helm = (first + (await helmRate(stage))) / 2;
    const floor = await floorRate(stage);
    return [
      { what: 'kplan', value: rate, unit: '/s' },
      { what: 'Helm, four at a time', value: helm, unit: '/s' },
      { what: 'bare applies', value: floor, unit: '/s' },
      { what: 'kplan / Helm', value: rate / helm, unit: 'x', atLeast: 5 },
      { what: 'peak memory', value: await controller.memory('VmHWM'), unit: 'MiB', atMost: 120 },
      {
        what: 'requests per run',
        value: requests / BATCH,
        unit: '',
      },
      {
        what: "the controller's CPU per run",
        value: (cpuSeconds / BATCH) * 1000,
        unit: 'ms',
      },
    ];
  } finally {
    await controller.stop();
  }
}

async function triggerDelay(stage: Stage, path: string, index: number) {
  const spec = { instance: `app-${index}`, plan: 'deploy' };
  const began = Date.now();
  await stage.api.post(`${path}/planruns`, {
    apiVersion: 'kplan.dev/v1',
    kind: 'PlanRun',
    metadata: { name: `probe-${index}` },
    spec,
  });
  for (let polls = 0; polls < 600; polls += 1) {
    const { status } = await stage.api.get(`${path}/planruns/probe-${index}`);
    if (status?.startedAt) return (Date.now() - began) / 1000;
    await sleep(50);
  }
  throw new Error('a triggered run did not start');
}

async function serverCpuSeconds(stage: Stage) {
  return Number(/^process_cpu_seconds_total (.*)$/m.exec(await stage.api.get('/metrics'))![1]);
}

/** One more batch, and what it cost whom. */
async function grow(stage: Stage, controller: Controller, total: number) {
  const clocks = () => Promise.all([controller.cpuSeconds(), serverCpuSeconds(stage)]);
  const before = await clocks();
  const { rate, place } = await addBatch(stage, controller, total);
  const [own, server] = (await clocks()).map((now, index) => ((now - before[index]!) / BATCH) * 1000);
  process.stderr.write(`  ${total} Instances, ${rate.toFixed(1)} a second\n`);
  const figures: Figure[] = [
    { what: `up to ${total}`, value: rate, unit: '/s' },
    { what: "  the controller's CPU per run", value: own!, unit: 'ms' },
    { what: "  the API server's", value: server!, unit: 'ms' },
    { what: "  the controller's memory", value: await controller.memory('VmRSS'), unit: 'MiB' },
  ];
  return { figures, path: place.path };
}

export async function scale(stage: Stage): Promise<Figure[]> {
  let controller = await startController(stage);
  try {
    const figures: Figure[] = [{ what: 'bare applies, before', value: await floorRate(stage), unit: '/s' }];
    let path = '';
    for (let total = BATCH; total <= 10 * BATCH; total += BATCH) {
      const batch = await grow(stage, controller, total);
      figures.push(...batch.figures);
      path = batch.path;
    }
    figures.push({ what: 'bare applies, after', value: await floorRate(stage), unit: '/s' });
    await sleep(10_000);
    const busy = await controller.cpuSeconds();
    await sleep(60_000);
    figures.push({
      what: 'idle, over a minute',
      value: ((await controller.cpuSeconds()) - busy) / 0.6,
      unit: '% of a core',
      atMost: 2,
    });
    const delays = [];
    for (let index = 0; index < 10; index += 1) delays.push(await triggerDelay(stage, path, index));
    figures.push({
      what: 'slowest of ten triggers to start',
      value: quantile(delays, 1),
      unit: 's',
      atMost: 1,
    });
    await controller.stop();
    const began = performance.now();
    controller = await startController(stage);
    await triggerDelay(stage, path, 10);
    return [
      ...figures,
      { what: 'from a restart until a trigger starts', value: seconds(began), unit: 's', atMost: 30 },
    ];
  } finally {
    await controller.stop();
  }
}

export async function shards(stage: Stage): Promise<Figure[]> {
  const names = ['even', 'odd'];
  const count = 200;
  const [place, ...controllers] = await Promise.all([
    tenant(stage),
    ...names.map((name) => startController(stage, ['--shard', name])),
  ]);
  try {
    await place.fill(count, (index) => ({ 'kplan.dev/shard': names[index % 2] }));
    await Promise.all(controllers.map((controller) => ready(controller, count / 2)));
    const runs = await place.assertEachRanOnce(count);
    const pairs = new Set(
      runs.map(({ metadata, status }) => `${metadata.labels['kplan.dev/shard']} ${status.executor}`),
    );
    const ended = await Promise.all(controllers.map((controller) => controller.metric('kplan_runs_total')));
    return [
      ...names.map((name, index) => ({
        what: `runs of shard ${name}`,
        value: ended[index]!,
        unit: '',
        atLeast: count / 2,
        atMost: count / 2,
      })),
      { what: 'executors per shard', value: pairs.size / 2, unit: '', atMost: 1 },
    ];
  } finally {
    await Promise.all(controllers.map((controller) => controller.stop()));
  }
}
