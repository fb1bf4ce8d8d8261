// How soon a trigger acts, and what triggers cost while they are quiet.
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { account, adminBinding, instance, operatorVersion, planRun } from '../engine/controller/tenant.ts';
import type { AppSpec } from '../support/app.ts';
import { eventually } from '../support/eventually.ts';
import { configMap, podSpec } from '../support/manifests.ts';
import { type Controller, startController } from './controller.ts';
import { type Figure, inParallel, quantile, type Stage } from './stage.ts';

const BATCH = Number(process.env.KPLAN_BENCH_BATCH ?? 1000);
const SECONDS = Number(process.env.KPLAN_BENCH_SECONDS ?? 60);
const HOLD = 200;

const withTrigger = (trigger: object): AppSpec => ({
  apply: { base: configMap('{{instance.name}}-base'), healed: configMap('{{instance.name}}-healed') },
  gates: ['never'],
  plans: { deploy: ['base'], heal: ['healed'], slow: ['never'] },
  operator: { triggers: [{ name: 'broken', plan: 'heal', ...trigger }] },
});

const pod = (name: string, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name },
  spec: podSpec('sleep 36000', {}, spec),
});

async function fleetWith(
  stage: Stage,
  controller: Controller,
  { trigger, count, objects = [] }: { trigger: object; count: number; objects?: object[] },
) {
  const ns = await stage.namespace();
  const before = controller.completeRuns();
  await ns.apply([account, adminBinding, operatorVersion(withTrigger(trigger))]);
  await inParallel(objects.length, 4, (index) => ns.apply(objects[index]!));
  await inParallel(count, 4, (index) => ns.apply(instance({}, { name: `app-${index}` })));
  await controller.until(`${count} rollouts`, async () => controller.completeRuns() >= before + count);
  return ns;
}

type Namespace = Awaited<ReturnType<Stage['namespace']>>;

/** Returns a function that resolves to the time at which a watch showed the ConfigMap. Call it before that exists. */
async function watchConfigMaps(stage: Stage, ns: Namespace) {
  const arrivals = new EventEmitter();
  const path = `/api/v1/namespaces/${ns.name}/configmaps`;
  const { resourceVersion } = (await stage.api.get(path)).metadata;
  const input = await stage.api.open('GET', `${path}?watch=true&resourceVersion=${resourceVersion}`);
  createInterface({ input })
    .on('line', (line) => arrivals.emit(JSON.parse(line).object.metadata.name, performance.now()))
    // The watch ends with the cluster.
    .on('error', () => {});
  return async (name: string): Promise<number> =>
    (await once(arrivals, name, { signal: AbortSignal.timeout(60_000) }))[0];
}

/** Each Instance fires once, so that no back-off is measured. */
export async function triggerReaction(stage: Stage): Promise<Figure[]> {
  const rounds = stage.rounds ?? 50;
  const controller = await startController(stage);
  try {
    const watch = { apiVersion: 'v1', kind: 'ConfigMap', name: '{{instance.name}}-broken' };
    const trigger = { watch, when: 'object != null', for: `${HOLD}ms`, preempt: true, cooldown: '1h' };
    const ns = await fleetWith(stage, controller, { trigger, count: 2 * rounds });
    const shown = await watchConfigMaps(stage, ns);
    const measure = async (name: string) => {
      // Long enough for the controller to be at rest.
      await sleep(500);
      const [broken, healed] = await Promise.all([
        shown(`${name}-broken`),
        shown(`${name}-healed`),
        ns.apply(configMap(`${name}-broken`)),
      ]);
      return healed - broken - HOLD;
    };
    const [idle, waiting]: number[][] = [[], []];
    for (let round = 0; round < rounds; round += 1) {
      idle!.push(await measure(`app-${round}`));
      const name = `app-${rounds + round}`;
      await ns.apply(planRun(name, 'slow', name));
      await eventually(
        async () => /open-never/.exec(JSON.stringify((await ns.get('PlanRun', name)).status))![0],
      );
      waiting!.push(await measure(name));
    }
    return Object.entries({ 'when idle': idle!, 'past a waiting run': waiting! }).flatMap(
      ([when, delays]) => [
        { what: `first apply ${when}, median`, value: quantile(delays, 0.5), unit: 'ms', atMost: 50 },
        { what: `first apply ${when}, p90`, value: quantile(delays, 0.9), unit: 'ms' },
      ],
    );
  } finally {
    await controller.stop();
  }
}

/** The share of a core that the controller takes, in percent, while `meanwhile` runs. */
async function load(controller: Controller, meanwhile: () => Promise<unknown> = () => sleep(SECONDS * 1000)) {
  const [cpu, began] = [await controller.cpuSeconds(), performance.now()];
  await meanwhile();
  return (((await controller.cpuSeconds()) - cpu) / ((performance.now() - began) / 1000)) * 100;
}

async function storedVersions(ns: Namespace) {
  const objects = await Promise.all(['Instance', 'PlanRun', 'Event'].map((kind) => ns.list(kind)));
  return new Set(objects.flat().map(({ metadata }) => metadata.resourceVersion));
}

/** Throws unless every trigger can see and none has fired, because a blind trigger would cost little too. */
async function assertQuiet(ns: Namespace) {
  const troubled = (await ns.list('Instance')).find(({ status }) => status.triggers);
  if (troubled) throw new Error(`a trigger is not quiet: ${JSON.stringify(troubled.status.triggers)}`);
}

export async function quietTriggers(stage: Stage): Promise<Figure[]> {
  const controller = await startController(stage);
  try {
    const watch = { apiVersion: 'v1', kind: 'Pod', name: '{{instance.name}}' };
    const pods = Array.from({ length: BATCH }, (_, index) => pod(`app-${index}`));
    const ns = await fleetWith(stage, controller, {
      trigger: { watch, when: 'object == null' },
      count: BATCH,
      objects: pods,
    });
    await sleep(Math.min(SECONDS, 15) * 1000);
    const before = await storedVersions(ns);
    const quiet = await load(controller);
    const churning = await load(controller, async () => {
      for (let index = 0; index < SECONDS * 5; index += 1) {
        const tick = sleep(200);
        await ns.apply(pod(`other-${index}`));
        await ns.remove('Pod', `other-${index}`);
        await tick;
      }
    });
    const writes = [...(await storedVersions(ns))].filter((version) => !before.has(version)).length;
    await assertQuiet(ns);
    const watches = await controller.metric('kplan_watches');
    // The last trigger must still be awake.
    await ns.remove('Pod', `app-${BATCH - 1}`);
    await controller.until('a firing', async () => (await controller.metric('kplan_trigger_firings')) > 0);
    return [
      { what: `${BATCH} quiet watch triggers`, value: quiet, unit: '% of a core', atMost: 2 },
      { what: 'while 5 other pods a second come and go', value: churning, unit: '% of a core', atMost: 2 },
      { what: 'objects written', value: writes, unit: '', atMost: 0 },
      { what: 'open watches', value: watches, unit: '' },
      { what: 'resident memory', value: await controller.memory('VmRSS'), unit: 'MiB' },
    ];
  } finally {
    await controller.stop();
  }
}

export async function probes(stage: Stage): Promise<Figure[]> {
  const [count, every] = [Math.min(BATCH, 20), 4];
  const controller = await startController(stage);
  try {
    const command = ['sh', '-c', 'echo >> /tmp/probes; echo PERCENT=1'];
    const trigger = {
      probe: { pod: 'server', command, every: `${every}s` },
      when: 'int(outputs.PERCENT) > 80',
    };
    const ns = await fleetWith(stage, controller, { trigger, count, objects: [pod('server')] });
    const counted = async () =>
      Number(/\d+/.exec((await ns.kubectl(['exec', 'server', '--', 'wc', '-l', '/tmp/probes'])).stdout)![0]);
    await eventually(counted);
    await sleep(2 * every * 1000);
    const [first, cpu] = [await counted(), await controller.cpuSeconds()];
    const share = await load(controller);
    const [used, ran] = [(await controller.cpuSeconds()) - cpu, (await counted()) - first];
    await assertQuiet(ns);
    return [
      { what: 'probes a second', value: ran / SECONDS, unit: '' },
      { what: "the controller's CPU", value: share, unit: '% of a core' },
      { what: "the controller's CPU per probe", value: (used / ran) * 1000, unit: 'ms' },
    ];
  } finally {
    await controller.stop();
  }
}
