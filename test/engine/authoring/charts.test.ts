// `package render`, `package verify` and `doctor` see into a chart with no cluster.
import { beforeAll, expect, test } from 'vitest';
import { renderCharts, verifyCharts } from '../../../engine/authoring/charts.ts';
import { packageNeeds } from '../../../engine/inspect/doctor/needs.ts';
import { Findings, formatFinding } from '../../../engine/package/findings.ts';
import { offlineScope } from '../../../engine/package/offline-scope.ts';
import { inspectPackage, parsePackage } from '../../../engine/package/parse.ts';
import { ensureHelm } from '../../cluster/programs.ts';
import { configMap, job, yaml } from '../../support/manifests.ts';
import { filesWithChart, helmStep } from '../package/chart-tasks/fixture.ts';

beforeAll(async () => void (process.env.KPLAN_HELM = await ensureHelm()), 300_000);

const plans = {
  deploy: { steps: [helmStep('app', { values: { a: '{{params.A}}', key: '{{params.KEY}}' } })] },
};
const parameters = [
  { name: 'A', default: 'one' },
  { name: 'KEY', secret: true, required: true },
];
const holding = (value: string) => yaml(configMap('settings', { value }));

test('render gives the objects, the plan test its hooks, and doctor their rights', async () => {
  const check = {
    ...job('check', 'true'),
    metadata: { name: 'check', annotations: { 'helm.sh/hook': 'test' } },
  };
  const template = `${holding('{{ .Values.a }}')}---\n${yaml(check)}`;
  const pkg = parsePackage(filesWithChart(plans, { template, parameters }));
  const render = (plan: string) => renderCharts(pkg, offlineScope(pkg, { plan }), {});
  expect(await render('deploy')).toMatchObject([
    { path: 'shop/templates/a.yaml', object: { data: { value: 'one' } } },
    { object: { kind: 'Job' } },
  ]);
  expect(await render('test')).toMatchObject([{ object: { kind: 'Job' } }]);
  const { needs } = await packageNeeds(pkg, { instance: { name: 'db', namespace: 'home' } });
  const kinds = needs.filter(({ why }) => why === 'task app').map(({ kind }) => kind);
  expect(kinds).toEqual(expect.arrayContaining(['ConfigMap', 'Job', 'Secret']));
});

test.each([
  ['{{ .Values.a }}', /^$/],
  ['{{ if }}', /^error operator.yaml:\d+:\d+: .*parse error/s],
  ['{{ .Values.key }}', /^error operator.yaml:\d+:\d+: .*KEY/s],
  ['{{ required `b is needed` .Values.b }}', /^warning .*b is needed/s],
])('verify of a chart with %s', async (value, expected) => {
  const findings = new Findings();
  await verifyCharts(
    inspectPackage(filesWithChart(plans, { template: holding(value), parameters }), findings)!,
    findings,
  );
  expect(findings.all.map((each) => `${each.severity} ${formatFinding(each)}`).join()).toMatch(expected);
});
