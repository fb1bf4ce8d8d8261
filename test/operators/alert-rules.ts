// Renders a shipped operator's alert rules, and has promtool evaluate them.
import { expect, type TestContext } from 'vitest';
import { testRules } from '../engine/setup/monitoring/promtool.ts';
import { kplan } from '../support/cli.ts';
import { assign } from './instance-commands.ts';

/** By metric, perhaps with labels: a constant, promtool's `FIRST+STEP` for each minute, or undefined for none. */
type Series = Record<string, number | string | undefined>;

/** The rules of the Instance shop/main. */
export async function alertRulesOf(operator: string, values = {}) {
  const flags = ['--instance=main', '-n', 'shop', ...assign({ METRICS: true, MONITORING: true, ...values })];
  const result = await kplan(['package', 'render', operator, ...flags, '-o', 'json']);
  expect(result.code, result.output).toBe(0);
  return result.json().items.find(({ kind }) => kind === 'PrometheusRule').spec;
}

/** Without `up`, which Prometheus itself adds. */
export function metricsReadBy({ groups }): string[] {
  const names: string[] = groups[0].rules.flatMap(({ expr }) => expr.match(/\w+(?={)/g));
  return names.filter((name) => name !== 'up');
}

function scraped(job: string, series: Series) {
  const present = Object.entries(series).filter(([, value]) => value !== undefined);
  return present.map(([metric, value]) => {
    const [name, ...own] = metric.split(/[{}]/).filter(Boolean);
    return {
      series: `${name}{${[`job="${job}"`, 'namespace="shop"', 'pod="main-0"', ...own].join()}}`,
      values: `${typeof value === 'number' ? `${value}+0` : value}x20`,
    };
  });
}

/** Each rule must have a trouble, and fire for that alone. A healthy Instance beside it must not hide it. */
export async function testAlerts(context: TestContext, rules, healthy: Series, troubles: [string, Series][]) {
  expect(new Set(troubles.map(([alert]) => alert))).toEqual(
    new Set(rules.groups[0].rules.map(({ alert }) => alert)),
  );
  const scenario = (trouble: Series, alerts: string[]) => ({
    input_series: [...scraped('shop/main', { ...healthy, ...trouble }), ...scraped('shop/other', healthy)],
    promql_expr_test: [
      {
        expr: 'count by (alertname, job) (ALERTS{alertstate="firing"})',
        eval_time: '20m',
        exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}",job="shop/main"}`, value: 1 })),
      },
    ],
  });
  const scenarios = troubles.map(([alert, trouble]) => scenario(trouble, [alert]));
  await testRules(context, rules, [scenario({}, []), ...scenarios]);
}
