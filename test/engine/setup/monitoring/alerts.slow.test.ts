// Puts Instances in every state that an alert is about, and tests the rules and the dashboard on the real metrics.
import { expect, test, type TestContext } from 'vitest';
import { monitoringManifests } from '../../../../engine/setup/monitoring/monitoring.ts';
import dashboard from '../../../../grafana/kplan.json' with { type: 'json' };
import { eventually } from '../../../support/eventually.ts';
import { configMap } from '../../../support/manifests.ts';
import { COMPLETE, instance, planRun, served, startController } from '../../controller/tenant.ts';
import { inputSeries, parseScrape, type Period, type Scrape, testRules } from './promtool.ts';

const [monitor, { spec: rules }] = monitoringManifests({ home: 'kplan-system' }).map((each) =>
  JSON.parse(JSON.stringify(each)),
);
const job = monitor.spec.podMetricsEndpoints[0].relabelings[0].replacement;
// Half a year away, so that it is not due within the day that promtool simulates.
const yearly = { plan: 'backup', cron: `0 0 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} *` };

const scrapeOf = async ({ get }) => parseScrape(await (await get('/metrics')).text());
const ofInstances = ({ samples }: Scrape) =>
  Object.fromEntries([...samples].filter(([series]) => /^(?!kplan_run_age).*kplan_instance=/.test(series)));

/** Returns a scrape from before the trouble, one with it, and those of a standby and of a leader with no room. */
async function realScrapes(context: TestContext) {
  const app = await served(context, {
    apply: { settings: configMap('settings-{{instance.name}}') },
    gates: ['gate'],
    parameters: [
      { name: 'LIFE', default: '' },
      { name: 'CA', generate: { when: "params.LIFE != ''", ca: { validFor: '{{params.LIFE}}' } } },
    ],
    operator: {
      triggers: [
        {
          name: 'blind',
          watch: { apiVersion: 'v1', kind: 'ConfigMap', name: 'empty-{{instance.name}}' },
          when: "object != null && object.data.absent == ''",
          plan: 'backup',
        },
      ],
    },
    tasks: {
      refuse: ['Assert', { that: 'false', message: 'the disk is full' }],
      ask: ['Approve', { message: 'May I?' }],
    },
    plans: { deploy: ['settings'], backup: ['settings'], verify: ['refuse'], slow: ['gate'], risky: ['ask'] },
  });
  const { ns } = app;
  const schedules = {
    healthy: [yearly],
    failed: [{ ...yearly, plan: 'verify' }],
    stuck: [yearly],
    asks: [],
    typo: [],
  };
  await ns.apply(Object.entries(schedules).map(([name, schedules]) => instance({ schedules }, { name })));
  const when = (controller, ...patterns: RegExp[]) =>
    eventually(async () => {
      const scrape = await scrapeOf(controller);
      const text = [...scrape.samples].map((sample) => `${sample.join(' ')}\n`).join('');
      for (const pattern of patterns) expect(text).toMatch(pattern);
      return scrape;
    });
  const calm = await when(app.controller, /ready="True"\} 5/, /(^kplan_plan_next_run.*\n){3}/m);

  await ns.apply([
    instance({ operatorVersion: 'absent' }, { name: 'unready' }),
    instance({ schedules: [{ ...yearly, timeZone: 'Mars/Olympus' }] }, { name: 'typo' }),
    // A suspended Instance renews nothing.
    instance({ parameters: { LIFE: '5s' }, suspend: true }, { name: 'expiring' }),
    configMap('empty-typo'),
    planRun('backup', 'backup', 'healthy'),
    planRun('verify', 'verify', 'failed'),
    planRun('slow', 'slow', 'stuck'),
    planRun('risky', 'risky', 'asks'),
  ]);
  await Promise.all([
    app.whenRun('slow', /open-gate/),
    app.whenRun('backup', COMPLETE),
    app.whenRun('verify', /disk is full/),
  ]);
  // Time passes for the schedule behind the stuck run: it is due now.
  const [entry] = (await ns.get('Instance', 'stuck')).status.scheduledPlans;
  const due = { scheduledPlans: [{ ...entry, nextRun: new Date().toISOString() }] };
  await ns.patch('Instance', 'stuck', { status: due }, { subresource: 'status' });
  await eventually(async () => {
    expect((await ns.get('Instance', 'healthy')).status.scheduledPlans[0].lastSuccess).toBeDefined();
    expect((await ns.get('Instance', 'failed')).status.scheduledPlans[0].lastFailure).toBeDefined();
  });
  for (const name of ['backup', 'verify']) await ns.remove('PlanRun', name);

  const second = await startController(ns);
  const signs = [
    /approval.*asks.* 1/,
    /invalid.*typo/,
    /trigger_trouble.*typo/,
    /ready.*unready/,
    /certificate_expiring.*expiring.* 1/,
    /certificate_expiration.*expiring/,
    /failed.*verify.* 1/,
    /success.*healthy.*backup/,
  ];
  const troubled = await when(app.controller, ...signs);
  const standby = await scrapeOf(second);
  expect(ofInstances(standby)).toEqual({});

  app.controller.process.kill('SIGTERM');
  const successor = await when(second, /kplan_leader.* 1/);
  expect(ofInstances(successor)).toEqual(ofInstances(troubled));

  await ns.remove('Instance', 'healthy');
  await eventually(async () =>
    expect(Object.keys(ofInstances(await scrapeOf(second))).join()).not.toContain('healthy'),
  );
  second.process.kill('SIGTERM');
  const limited = await when(
    await startController(ns, ['--max-instance-series=0']),
    /omitted.*unhealthy.* 6/,
  );
  return { namespace: ns.name, calm, troubled, standby, limited };
}

/** For each minute, the alerts that fire, as `Alert` or `Alert/instance/plan`. No other may fire. */
function scenario(name: string, periods: Period[], expected: Record<number, string[]>) {
  const promql_expr_test = Object.entries(expected).map(([minute, alerts]) => ({
    expr: 'count by (alertname, kplan_instance, plan) (ALERTS{alertstate="firing"})',
    eval_time: `${minute}m`,
    exp_samples: alerts.map((alert) => {
      const keys = ['alertname', 'kplan_instance', 'plan'];
      return {
        labels: `{${`Kplan${alert}`
          .split('/')
          .map((value, index) => `${keys[index]}="${value}"`)
          .join()}}`,
        value: 1,
      };
    }),
  }));
  return { name, input_series: inputSeries(job, periods), promql_expr_test };
}

test('each alert fires on the real metrics when it should, and only then', async (context) => {
  const { namespace, calm, troubled, standby, limited } = await realScrapes(context);
  const failed = 'RunFailed/failed/verify';
  const after5 = [failed, 'ScheduleInvalid/typo', 'TriggerTrouble/typo', 'CertificateExpiring/expiring'];
  const after15 = [
    ...after5,
    'InstanceNotReady/unready',
    'InstanceNotReady/expiring',
    'ApprovalWaiting/asks/risky',
  ];
  const after30 = [...after15, 'ScheduleOverdue/stuck/backup'];
  const all = [...after30, 'RunStuck/stuck/slow'];
  const pod = (pod: string, scrape: Scrape, from: number, to: number) => ({ pod, scrape, from, to });
  const without = (pattern: RegExp) => ({
    ...troubled,
    samples: new Map([...troubled.samples].filter(([series]) => !pattern.test(series))),
  });
  const failure = (...more: string[]) =>
    without(new RegExp(['^(?!kplan_leader|.*"failed")', ...more].join('|')));

  const report = await testRules(context, rules, [
    scenario('all is well', [pod('a', calm, 0, 90), pod('b', standby, 0, 90)], { 80: [] }),
    {
      ...scenario(
        'trouble, which is then fixed',
        [pod('a', troubled, 0, 70), pod('a', calm, 70, 90), pod('b', standby, 0, 90)],
        {
          2: [failed],
          12: after5,
          22: after15,
          55: after30,
          68: all,
          75: [],
        },
      ),
      alert_rule_test: [
        {
          alertname: 'KplanRunFailed',
          eval_time: '2m',
          exp_alerts: [
            {
              exp_labels: {
                severity: 'warning',
                namespace,
                kplan_namespace: namespace,
                kplan_instance: 'failed',
                plan: 'verify',
              },
              exp_annotations: {
                summary: `Plan verify of Instance ${namespace}/failed has failed.`,
                description: `For the cause: kplan plan history --instance failed -n ${namespace}`,
              },
            },
          ],
        },
      ],
    },
    scenario(
      'the leader changes twice, with a gap and then an overlap',
      [
        pod('a', troubled, 0, 10),
        pod('b', standby, 0, 11),
        pod('b', troubled, 11, 69),
        pod('c', troubled, 67, 90),
      ],
      { 10: after5, 16: after15, 68: all, 75: all },
    ),
    scenario('a scheduled plan stays failed', [pod('a', failure(), 0, 1500)], { 1450: [failed] }),
    scenario('a plan with no schedule failed yesterday', [pod('a', failure('next_run'), 0, 1500)], {
      1430: [failed],
      1450: [],
    }),
    scenario('only a standby is left', [pod('a', calm, 0, 10), pod('b', standby, 0, 30)], {
      13: [],
      16: ['NoLeader'],
    }),
    scenario('no pod is left', [pod('a', calm, 0, 10)], { 13: [], 16: ['NoLeader'] }),
    scenario('no pod was ever up', [], { 6: ['NoLeader'] }),
    scenario(
      'one of two namespaces has no leader',
      [
        pod('a', calm, 0, 30),
        pod('a', { ...standby, samples: new Map([['kplan_leader{scope="other"}', 0]]) }, 0, 30),
      ],
      { 3: [], 6: ['NoLeader'] },
    ),
    scenario('the limit leaves out failing Instances', [pod('a', limited, 0, 30)], {
      12: [],
      16: ['InstancesOmitted'],
    }),
  ]);
  expect(report).toContain('SUCCESS');

  // Every query of the dashboard must parse, and find something in these series.
  const variables = dashboard.templating.list.flatMap(({ query }) => {
    const [, metric, label] = /^label_values\((\w+), (\w+)\)$/.exec(query) ?? [];
    return metric ? `${metric}{${label}!=""}` : [];
  });
  const queries = dashboard.panels
    .flatMap(({ targets }) => targets.map(({ expr }) => expr))
    .map((expr) =>
      expr
        .replaceAll(/\$job|\$namespace/g, '.+')
        .replace('$__rate_interval', '5m')
        .replace(' or vector(0)', ''),
    );
  const finds = (query: string) => ({
    expr: `count(${query}) > bool 0`,
    eval_time: '10m',
    exp_samples: [{ labels: '{}', value: 1 }],
  });
  await testRules(context, rules, [
    {
      input_series: inputSeries(job, [pod('a', troubled, 0, 20)]),
      promql_expr_test: [...variables, ...queries].map(finds),
    },
  ]);
});
