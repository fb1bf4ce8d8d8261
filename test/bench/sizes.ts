// Whether cost is linear: each workload at its least size, at a usual one, and at ten times that.
import { type AppSpec, appFiles } from '../support/app.ts';
import { configMap } from '../support/manifests.ts';
import { type Figure, medians, type Stage } from './stage.ts';

interface Workload {
  usual: number;
  /** Default: 3. Growth rests on a difference, and a small one needs more. */
  rounds?: number;
  /** Default: `install`. `render` is for sizes that no cluster would store. */
  command?: 'render';
  of: (size: number) => AppSpec;
}

const own = (suffix: string | number) => `{{instance.name}}-${suffix}`;
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

const workloads: Record<string, Workload> = {
  objects: {
    usual: 200,
    of: (size) => ({ apply: { app: times(size, (n) => configMap(own(n))) }, plans: { deploy: ['app'] } }),
  },
  'forEach items': {
    usual: 50,
    rounds: 9,
    of: (size) => ({
      apply: { app: configMap(own('{{item}}')) },
      plans: { deploy: [{ name: 'app', tasks: ['app'], forEach: `range(0, ${size})` }] },
    }),
  },
  steps: {
    usual: 20,
    rounds: 15,
    of: (size) => ({
      apply: Object.fromEntries(times(size, (n) => [`s${n}`, configMap(own(n))])),
      plans: { deploy: times(size, (n) => `s${n}`) },
    }),
  },
  parameters: {
    usual: 250,
    rounds: 15,
    of: (size) => ({
      parameters: times(size, (n) => ({ name: `P${n}`, type: 'integer', default: n, minimum: 0 })),
      apply: {
        app: configMap(own('all'), Object.fromEntries(times(size, (n) => [`k${n}`, `{{params.P${n}}}`]))),
      },
      plans: { deploy: ['app'] },
    }),
  },
  'KB of template': {
    usual: 360,
    command: 'render',
    of: (size) => ({
      // A line has 40 bytes.
      apply: {
        app: configMap('all', Object.fromEntries(times(size * 25, (n) => [`key${1e5 + n}`, own('aaaaaaa')]))),
      },
      plans: { deploy: ['app'] },
    }),
  },
};

async function measure(
  stage: Stage,
  name: string,
  { usual, rounds = 3, command, of }: Workload,
): Promise<Figure[]> {
  const contender = async (size: number) => {
    const pkg = await stage.write(`${name}-${size}`, appFiles(of(size)));
    const ns = await stage.namespace();
    return (round: number) =>
      stage.kplan(
        command ? ['package', command, pkg] : ['install', pkg, '--instance', `app-${round}`, '-n', ns.name],
      );
  };
  const seconds = await medians(stage.rounds ?? rounds, {
    least: await contender(1),
    usual: await contender(usual),
    tenfold: await contender(10 * usual),
  });
  // Start-up would flatter the larger size.
  const growth = (seconds.tenfold - seconds.least) / (seconds.usual - seconds.least);
  return [
    { what: `${usual} ${name}`, value: seconds.usual, unit: 's' },
    { what: `${10 * usual} ${name}`, value: seconds.tenfold, unit: 's' },
    { what: '  growth, less the time for one', value: growth, unit: 'x', atMost: 12 },
  ];
}

export async function sizes(stage: Stage): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, workload] of Object.entries(workloads))
    figures.push(...(await measure(stage, name, workload)));
  return figures;
}
