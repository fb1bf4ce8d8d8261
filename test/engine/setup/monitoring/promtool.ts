// Feeds scrapes of a real controller to `promtool test rules`, as Prometheus would have stored them.
import type { TestContext } from 'vitest';
import { run } from '../../../cluster/command.ts';
import { ensurePromtool } from '../../../cluster/programs.ts';
import { writePackage } from '../../../support/package-folder.ts';

export interface Scrape {
  /** In seconds. */
  time: number;
  /** By series, such as `kplan_leader{scope=""}`. */
  samples: Map<string, number>;
}

/** A pod gives this answer from minute `from` until just before minute `to`. */
export interface Period {
  pod: string;
  scrape: Scrape;
  from?: number;
  to: number;
}

export function parseScrape(text: string): Scrape {
  const lines = [...text.matchAll(/^(kplan_\S+) (\S+)$/gm)];
  return {
    time: Date.now() / 1000,
    samples: new Map(lines.map(([, series, value]) => [series!, Number(value)])),
  };
}

/** promtool's clock starts at 0, so the scrape is moved there. Only ages change while a period lasts. */
function valueAt(series: string, { samples, time }: Scrape, minute: number) {
  const value = samples.get(series)!;
  if (series.includes('_timestamp_seconds')) return Math.round(value - time);
  return series.includes('_age_seconds') ? value + minute * 60 : value;
}

export function inputSeries(job: string, periods: Period[]) {
  const all = new Map<string, (number | string)[]>();
  for (const { pod, scrape, from = 0, to } of periods) {
    // These are the target's labels. One of ours with the same name would be a duplicate, which promtool refuses.
    const target = `job="${job}",namespace="kplan-system",pod="${pod}",instance="${pod}:8080"`;
    for (const series of scrape.samples.keys()) {
      const [, name, labels] = /^(\w+)(?:\{(.*)\})?$/.exec(series)!;
      const key = `${name}{${[target, labels].filter(Boolean).join(',')}}`;
      const values = all.get(key) ?? [];
      for (let minute = from; minute < to; minute++) values[minute] = valueAt(series, scrape, minute);
      values[to] = 'stale';
      all.set(key, values);
    }
  }
  return [...all].map(([series, values]) => ({
    series,
    values: Array.from(values, (each) => each ?? '_').join(' '),
  }));
}

/** Rejects with promtool's report if a test fails. */
export async function testRules(context: TestContext, rules: object, tests: object[]) {
  const folder = await writePackage(context, {
    'rules.json': JSON.stringify(rules),
    'test.json': JSON.stringify({
      rule_files: ['rules.json'],
      tests: tests.map((each) => ({ interval: '1m', ...each })),
    }),
  });
  return run([await ensurePromtool(), 'test', 'rules', 'test.json'], { cwd: folder });
}
