// Upgrades many Instances with `kplan upgrade --waves`, and compares that with the controller's own rate.
import { configMap } from '../support/manifests.ts';
import { startProcess } from '../support/process.ts';
import { startController } from './controller.ts';
import { tenant } from './fleet.ts';
import { type Figure, inParallel, type Stage } from './stage.ts';
import { smallApp, writeBoth } from './workloads.ts';

const COUNT = Number(process.env.KPLAN_BENCH_BATCH ?? 1000);

/** The small app with another value in its ConfigMap. Its folder is written again, so it is the same operator. */
async function nextVersion(stage: Stage, greeting: string) {
  const objects = smallApp().map((each) =>
    each.kind === 'ConfigMap' ? configMap('NAME', { greeting }) : each,
  );
  return (await writeBoth(stage, 'small', [objects])).pkg;
}

export async function waves(stage: Stage): Promise<Figure[]> {
  const controller = await startController(stage);
  const { ns, path, fill } = await tenant(stage);
  let rounds = 0;
  // A scrape of the metrics would cost the controller more than this does.
  const whenAllEnded = (total: number) =>
    controller.until(`${total} runs`, async () => controller.completeRuns() >= total);
  const rateOf = async (greeting: string, upgrade: () => Promise<unknown>) => {
    const began = performance.now();
    await upgrade();
    await whenAllEnded(COUNT * ++rounds);
    const rate = COUNT / ((performance.now() - began) / 1000);
    const changed = (await ns.list('ConfigMap')).filter(({ data }) => data.greeting === greeting);
    if (changed.length !== COUNT) throw new Error(`${changed.length} of ${COUNT} Instances say ${greeting}`);
    return rate;
  };
  const byPatching = async (greeting: string) => {
    const args = [stage.bin, 'install', await nextVersion(stage, greeting), '--dry-run=client', '-o', 'json'];
    const [version] = (await startProcess(process.execPath, args).done).json().items;
    await ns.apply(version);
    const spec = { operatorVersion: version.metadata.name };
    return rateOf(greeting, () =>
      inParallel(COUNT, 4, (index) => stage.api.patch(`${path}/instances/app-${index}`, { spec })),
    );
  };
  try {
    await rateOf('hello', () => fill(COUNT, () => ({ tier: 'prod' })));
    // Patching goes before and after, so that a machine whose speed drifts favours neither.
    const before = await byPatching('one');
    const command = ['upgrade', await nextVersion(stage, 'two'), '-n', ns.name, '-l', 'tier=prod'];
    const inWaves = await rateOf('two', () => stage.kplan([...command, '--waves', '1,25%,100%']));
    const own = (before + (await byPatching('three'))) / 2;
    return [
      { what: 'in waves', value: inWaves, unit: '/s' },
      { what: "the controller's own rate", value: own, unit: '/s' },
      { what: 'waves / controller', value: inWaves / own, unit: 'x', atLeast: 0.8 },
    ];
  } finally {
    await controller.stop();
  }
}
