// How long after an object turns healthy the next step acts.
import { setTimeout as sleep } from 'node:timers/promises';
import { appFiles, phaseOf } from '../support/app.ts';
import { eventually } from '../support/eventually.ts';
import { startFaultProxy } from '../support/fault-proxy.ts';
import { configMap } from '../support/manifests.ts';
import { type Figure, quantile, type Stage } from './stage.ts';

const ROUNDS = 200;

export async function reaction(stage: Stage): Promise<Figure[]> {
  const [ns, proxy] = await Promise.all([
    stage.namespace(),
    startFaultProxy({ kubeconfig: stage.kubeconfig }),
  ]);
  const files = appFiles({
    apply: { next: configMap('next-{{item}}') },
    tasks: {
      gate: [
        'Wait',
        { apiVersion: 'v1', kind: 'ConfigMap', name: 'gate', until: 'int(object.data.open) >= item' },
      ],
    },
    plans: { deploy: { phases: [phaseOf(['gate', 'next'], { forEach: `range(0, ${ROUNDS})` })] } },
  });
  await ns.apply(configMap('gate', { open: '-1' }));
  const install = stage.kplan(['install', await stage.write('reaction', files), '-n', ns.name], {
    KUBECONFIG: proxy.kubeconfig,
  });
  await eventually(
    () => proxy.requests.find(({ path, watch }) => watch && path.endsWith('/configmaps'))!.path,
  );
  const delays = { first: [] as number[], object: [] as number[] };
  for (let round = 0; round < ROUNDS; round += 1) {
    // Long enough for the run to be at rest, with its status stored.
    await sleep(250);
    const seen = proxy.requests.length;
    await ns.patch('ConfigMap', 'gate', { data: { open: `${round}` } });
    const opened = performance.now();
    const write = await eventually(() => ({
      at: proxy.requests.slice(seen).find(({ path }) => path.endsWith(`/next-${round}`))!.at,
    }));
    const first = proxy.requests
      .slice(seen)
      .find(({ method, path }) => method !== 'GET' && !path.includes('/leases/'))!;
    delays.first.push(first.at - opened);
    delays.object.push(write.at - opened);
  }
  await install;
  proxy.close();
  return [
    {
      what: "to the next step's first request, median",
      value: quantile(delays.first, 0.5),
      unit: 'ms',
      atMost: 25,
    },
    {
      what: "to the next step's first request, p99",
      value: quantile(delays.first, 0.99),
      unit: 'ms',
      atMost: 100,
    },
    { what: 'to the write of its object, median', value: quantile(delays.object, 0.5), unit: 'ms' },
    { what: 'to the write of its object, p99', value: quantile(delays.object, 0.99), unit: 'ms' },
  ];
}
