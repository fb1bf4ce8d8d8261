// The Jobs among a chart's objects, and those of a migration beside the chart.
import { readFile } from 'node:fs/promises';
import { beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { shopChart } from '../../../support/chart.ts';
import { configMap, job, yaml } from '../../../support/manifests.ts';
import { requireRealPods } from '../../../support/real-pods.ts';
import { chartApp, chartOf, shopPackage, values } from './chart-app.ts';

beforeEach(requireRealPods);

test.concurrent("a chart's Job outlasts its run, and goes with its template or its step", async (context) => {
  const spec = { chart: 'charts/shop', values: '{{params.V}}' };
  const app = await chartApp(context, {
    plans: { deploy: [{ name: 'app', kind: 'Helm', when: 'params.ON', spec }] },
    parameters: [
      { name: 'V', type: 'map', default: {} },
      { name: 'ON', type: 'boolean', default: true },
    ],
    files: chartOf({
      'templates/seed.yaml': yaml(job('seed', 'true'), configMap('a')),
      'templates/extra.yaml': `{{ if .Values.extra }}\n${yaml(job('extra', 'true'))}{{ end }}`,
    }),
  });
  const pruned = async (...flags: string[]) => {
    const { stdout } = await app.start('update --dry-run -o json', ...flags).done;
    return JSON.parse(stdout).objects.flatMap(({ action, name }) => (action === 'prune' ? name : []));
  };
  await app.ok('install', ...values({ extra: true }));
  const [first] = await app.runs();
  const seed = await app.uid('Job', 'seed');
  expect(await pruned(...values({}))).toEqual(['extra']);
  for (let turn = 0; turn < 11; turn += 1) await app.ok('update', ...values({ turn }));
  expect(await app.ns.get('PlanRun', first.metadata.name)).toBeUndefined();
  expect([await app.names('Job'), await app.uid('Job', 'seed')]).toEqual([['seed'], seed]);

  expect(await pruned('-p', 'ON=false')).toEqual(['a', 'seed']);
  expect(await app.ok('update', '-p', 'ON=false')).toContain('pruned Job seed');
  await app.ok('update', '-p', 'ON=true');
  expect(await app.lastJobs()).toEqual(['seed Succeeded']);
});

test.concurrent('the migration of docs/charts.md is undone when the upgrade fails', async (context) => {
  const page = await readFile(new URL('../../../../docs/charts.md', import.meta.url), 'utf8');
  const example = parse(/## A migration with an undo[^]*?```yaml\n([^]*?)```/.exec(page)![1]!);
  const version = (number: string, chartValues: object) => {
    const chart = shopChart({ version: number, folder: 'charts/app/' });
    const defaults = parse(chart['charts/app/values.yaml'] as string);
    return {
      parameters: [],
      operator: { ...example, operatorVersion: number, appVersion: number },
      files: {
        ...chart,
        'charts/app/values.yaml': { ...defaults, hooks: [], replicas: 0, ...chartValues },
        'templates/migrate-up.yaml': yaml(job('up', 'true')),
        'templates/migrate-down.yaml': yaml(job('down', 'true')),
      },
    };
  };
  const app = await chartApp(context, shopPackage(version('1.0.0', {})));
  const message = async () => (await app.ns.get('ConfigMap', 'app-instance-config')).data.message;
  const jobs = async () => (await app.lastJobs()).map((each) => each.replace(/-\w+ /, ' '));
  await app.ok('install');
  await app.exits(1, 'upgrade', await app.version(version('2.0.0', { message: 'two', fail: 'test' })));
  expect(await jobs()).toEqual(['up Succeeded', 'app-instance-test Failed', 'down Succeeded']);
  expect(await message()).toBe('two');

  await app.ok('rollback');
  expect(await message()).toBe('hello');
  expect(await jobs()).toEqual(['up Succeeded', 'app-instance-test Succeeded']);
});
