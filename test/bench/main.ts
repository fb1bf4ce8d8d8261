// Runs the benchmarks: npm run bench [-- NAME... --rounds N --profile FOLDER]. docs/performance.md explains them.
import { cpus } from 'node:os';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { installChart, installJobs, installMany, installSmall, render } from './commands.ts';
import { fleet, scale, shards } from './fleet.ts';
import { metrics } from './metrics.ts';
import { reaction } from './reaction.ts';
import { sizes } from './sizes.ts';
import { type Figure, openStage } from './stage.ts';
import { probes, quietTriggers, triggerReaction } from './triggers.ts';
import { ui } from './ui.ts';
import { waves } from './waves.ts';

const benchmarks = {
  render,
  small: installSmall,
  chart: installChart,
  many: installMany,
  jobs: installJobs,
  reaction,
  trigger: triggerReaction,
  probes,
  sizes,
  metrics,
  shards,
  fleet,
  quiet: quietTriggers,
  waves,
  scale,
  ui,
};

function describe({ what, value, unit, atLeast = -Infinity, atMost = Infinity }: Figure) {
  const bounds = [
    atLeast > -Infinity && `at least ${atLeast}`,
    atMost < Infinity && `at most ${atMost}`,
  ].filter(Boolean);
  const verdict =
    bounds.length > 0
      ? `${value >= atLeast && value <= atMost ? 'met' : 'MISSED'}: ${bounds.join(', ')}`
      : '';
  return `  ${what.padEnd(44)}${`${Number(value.toPrecision(3))} ${unit}`.padEnd(20)}${verdict}`.trimEnd();
}

const { values, positionals: asked } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string' }, profile: { type: 'string' } },
});
if (values.rounds !== undefined && !/^[1-9]\d*$/.test(values.rounds)) {
  console.error('--rounds takes a whole number of at least 1');
  process.exit(2);
}
const unknown = asked.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) {
  console.error(`there is no benchmark ${unknown}; there are: ${Object.keys(benchmarks).join(', ')}`);
  process.exit(2);
}

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}`);
const isChosen = (name: string) => asked.length === 0 || asked.includes(name);
const print = (name: string, figures: Figure[]) => console.log([name, ...figures.map(describe)].join('\n'));
// This one needs no cluster.
if (isChosen('metrics')) print('metrics', await metrics());
const chosen = Object.entries(benchmarks).filter(([name]) => name !== 'metrics' && isChosen(name));
// A fleet gets a cluster of its own, and no node: it has no pods, and kube-proxy would labour over its Services.
const isFleet = ([name]: [string, unknown]) => ['fleet', 'quiet', 'waves', 'scale', 'ui'].includes(name);
const groups = [chosen.filter((each) => !isFleet(each)), ...chosen.filter(isFleet).map((each) => [each])];
for (const group of groups.filter(({ length }) => length > 0)) {
  const stage = await openStage(group.some(isFleet) ? 'none' : 'real', {
    rounds: values.rounds ? Number(values.rounds) : undefined,
    profile: values.profile && resolve(values.profile, group.map(([name]) => name).join('-')),
  });
  try {
    for (const [name, measure] of group) print(name, await measure(stage));
  } finally {
    await stage.close();
  }
}
process.exit(0);
