import { expect, test } from 'vitest';
import { instanceMetrics } from '../../../../engine/controller/reporting/instance-metrics.ts';

/** Times are seconds since 1970, so that they read the same in the metrics. */
const at = (seconds: number) => new Date(seconds * 1000).toISOString();
const NOW = 1000;
const nightly = { plan: 'backup', cron: '@daily' };
const ready = (status: string) => [{ type: 'Ready', status }];

function instance(status = {}, spec = {}, name = 'db') {
  const metadata = { namespace: 'shop', name, uid: 'uid', creationTimestamp: at(10) };
  return { metadata, spec, status: { previous: {}, conditions: ready('True'), ...status } };
}

function run(status: object | undefined, metadata = {}) {
  return {
    metadata: { namespace: 'shop', name: 'run', creationTimestamp: at(900), ...metadata },
    spec: { instance: 'db', plan: 'backup' },
    status,
  };
}

async function scrape(instances: object[], runs: object[] = [], limit = 100) {
  const { text, omitted } = await instanceMetrics({ instances, runs, now: NOW * 1000 } as never, limit);
  const samples = [
    ...text.matchAll(/^kplan_[a-z]+_(\w+?)(?:_timestamp)?(?:_seconds)?\{.*instance="(\w+)".* (\S+)$/gm),
  ];
  const values = Object.fromEntries(samples.map(([, name, , value]) => [name, Number(value)]));
  return { values, omitted, series: samples.length, names: [...new Set(samples.map(([, , name]) => name))] };
}

const results = (result: object) => ({ planResults: [{ plan: 'backup', ...result }] });
const failedRollout = results({ lastFailure: at(200), failedInRollout: true });
const withSchedule = (more = {}, spec = {}) =>
  instance(
    { scheduledPlans: [{ ...nightly, nextRun: at(2000) }], ...more },
    { schedules: [nightly], ...spec },
  );
const bySchedule = {
  labels: { 'kplan.dev/cause': 'schedule' },
  ownerReferences: [{ kind: 'Instance', name: 'db', uid: 'uid' }],
};
const steps = ['IN_PROGRESS', 'AWAITING_APPROVAL'].map((state) => ({ tasks: [{ state }] }));

test.for<[string, object, object[], object]>([
  ['an Instance that no executor has seen', instance({ conditions: undefined }), [], { ready: 0 }],
  [
    'a failure after the last success, whose run is gone',
    instance(results({ lastSuccess: at(100) })),
    [run({ state: 'FAILED', finishedAt: at(200) })],
    { last_success: 100, last_failure: 200, failed: 1 },
  ],
  [
    'a success after the last failure',
    instance(results({ lastSuccess: at(300), lastFailure: at(200) })),
    [],
    { last_success: 300, last_failure: 200, failed: 0 },
  ],
  [
    'a cancelled run after a failure',
    instance(results({ lastFailure: at(200) })),
    [run({ state: 'CANCELLED', finishedAt: at(300) })],
    { last_failure: 200, failed: 1 },
  ],
  [
    'a failed rollout',
    instance({ ...failedRollout, failedRun: 'run', owed: ['backup'] }),
    [],
    { last_failure: 200, failed: 1 },
  ],
  ['a failed rollout that was rolled back', instance(failedRollout), [], { last_failure: 200, failed: 0 }],
  [
    'a failure of an earlier Instance of that name',
    instance(),
    [run({ state: 'FAILED', finishedAt: at(5) })],
    {},
  ],
  [
    'a failure of one schedule, and a later success of another',
    instance(
      {
        ...results({ lastSuccess: at(300), lastFailure: at(200) }),
        scheduledPlans: [
          { ...nightly, lastSuccess: at(300) },
          { ...nightly, cron: '@weekly', lastFailure: at(200) },
        ],
      },
      { schedules: [nightly, { ...nightly, cron: '@weekly' }] },
    ),
    [],
    { last_success: 300, last_failure: 200, failed: 1 },
  ],
  ['a schedule', withSchedule(), [], { next_run: 2000 }],
  ['a removed schedule', withSchedule({}, { schedules: [] }), [], {}],
  [
    'a suspended Instance with a queued run',
    withSchedule({}, { suspend: true }),
    [run(undefined)],
    { suspended: 1 },
  ],
  [
    'a scheduled run that cannot start',
    withSchedule(),
    [run(undefined, bySchedule)],
    { next_run: 900, age: 100, awaiting_approval: 0 },
  ],
  [
    'an approval beside a running step',
    instance({ activeRun: 'run' }),
    [run({ state: 'IN_PROGRESS', startedAt: at(950), phases: [{ steps }] })],
    { age: 50, awaiting_approval: 1 },
  ],
])('the metrics of %s', async ([, object, runs, expected]) => {
  expect((await scrape([object], runs)).values).toEqual({ ready: 1, ...expected });
});

test.for([
  [100, ['zfailed', 'unready', 'a', 'b'], { unhealthy: 0, healthy: 0 }],
  [5, ['zfailed', 'unready', 'a'], { unhealthy: 0, healthy: 1 }],
  [3, ['zfailed'], { unhealthy: 1, healthy: 2 }],
  [0, [], { unhealthy: 2, healthy: 2 }],
] as const)(
  'with room for %i series, failures come first and the rest are counted',
  async ([limit, names, omitted]) => {
    const fleet = [
      instance({}, {}, 'b'),
      instance({}, {}, 'a'),
      instance({ conditions: ready('False') }, {}, 'unready'),
      instance(results({ lastFailure: at(200) }), {}, 'zfailed'),
    ];
    const scraped = await scrape(fleet, [], limit);
    expect(scraped).toMatchObject({ names, omitted });
    expect(scraped.series).toBeLessThanOrEqual(limit);
  },
);
