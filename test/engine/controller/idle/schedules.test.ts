import { expect, test } from 'vitest';
import { checkSchedules } from '../../../../engine/controller/idle/schedules.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { packageFiles } from '../../package/fixture.ts';

const phases = [{ name: 'main', steps: [{ name: 'app', tasks: ['app'] }] }];
const parameters = [
  { name: 'KEEP', type: 'integer' },
  { name: 'KEY', secret: true, required: false },
];
const pkg = parsePackage(
  packageFiles({ operator: { plans: { deploy: { phases }, backup: { phases, parameters } } } }),
);
const inConfigMap = { valueFrom: { configMapKeyRef: { name: 'site', key: 'keep' } } };

const metadata = { namespace: 'shop', name: 'db' };

function problemsOf(schedule: object, suspend = false) {
  const spec = { suspend, schedules: [{ plan: 'backup', cron: '0 3 1 1 *', ...schedule }] };
  return checkSchedules({ metadata, spec, status: { previous: {} } } as never, 1000, pkg, []).checked
    .problems;
}

test.for([
  [{ plan: 'bakup' }, 'the schedule of bakup: web has no plan bakup (did you mean backup?)'],
  [{}, 'parameter KEEP is required'],
  [{ args: { KEEP: 'many' } }, 'parameter KEEP must be an integer'],
  [{ args: { KEEP: 1, KEPE: 1 } }, 'unknown parameter KEPE'],
  [{ args: { KEEP: 1, KEY: 'hunter2' } }, 'parameter KEY is secret'],
  [{ args: { KEEP: 1 }, cron: '61 * * * *' }, 'is not a usable cron time'],
  [{ args: { KEEP: 1 }, cron: '0 0 3 * * *' }, 'write five fields'],
  [{ args: { KEEP: 1 }, cron: '0 3' }, 'write five fields'],
] as const)('the schedule %j is reported before it is due, also while suspended', ([schedule, message]) => {
  for (const suspend of [false, true]) {
    expect(problemsOf(schedule, suspend)).toEqual([expect.stringContaining(message)]);
  }
});

test.for([3, inConfigMap])('the argument %j is fine', (KEEP) => {
  expect(problemsOf({ args: { KEEP } })).toEqual([]);
});

const at = (time: string) => `2026-05-${time}:00.000Z`;
const nightly = { plan: 'backup', cron: '0 3 * * *', args: { KEEP: 1 } };
const ended = (state: string, time: string, args: object = nightly.args) => ({
  metadata: {},
  spec: { instance: 'db', plan: 'backup', args },
  status: { state, finishedAt: at(time) },
});

/** Checks the schedules again and again, and stores the result as the controller does. */
function scheduled(...schedules: object[]) {
  const instance = { metadata, spec: { schedules, suspend: false }, status: { previous: {} } };
  const check = (time: string, runs: object[] = []) => {
    const { due, checked } = checkSchedules(instance as never, Date.parse(at(time)), pkg, runs as never);
    Object.assign(instance.status, { schedules: checked.schedules, scheduledPlans: checked.scheduledPlans });
    return { due: due.length, checked, entries: checked.scheduledPlans };
  };
  return { instance, check };
}

test('the status stays the same until a run is due or has ended', () => {
  const { check } = scheduled(nightly);
  const first = check('01T12:00');
  expect(first).toMatchObject({ due: 0, entries: [{ plan: 'backup', nextRun: at('02T03:00') }] });
  expect(check('02T02:59')).toEqual(first);
  expect(check('02T03:00')).toMatchObject({ due: 1, entries: [{ nextRun: at('03T03:00') }] });
  const runs = [ended('COMPLETE', '02T03:05')];
  const afterRun = check('02T03:05', runs);
  expect(afterRun).toMatchObject({ due: 0, entries: [{ lastSuccess: at('02T03:05') }] });
  expect(check('02T20:00', runs)).toEqual(afterRun);
});

test('a suspended Instance has no next run, and catches up once afterwards', () => {
  const { instance, check } = scheduled(nightly);
  check('01T12:00');
  instance.spec.suspend = true;
  const { due, entries } = check('05T12:00');
  expect([due, entries?.[0]?.nextRun]).toEqual([0, undefined]);
  instance.spec.suspend = false;
  expect([check('05T12:01').due, check('05T12:02').due]).toEqual([1, 0]);
});

test('two schedules of one plan keep their own results, also when the runs are gone', () => {
  const { check } = scheduled(nightly, { ...nightly, cron: '@weekly', args: { KEEP: 9 } });
  check('01T12:00', [ended('FAILED', '01T01:00', { KEEP: 9 }), ended('COMPLETE', '01T03:00')]);
  expect(check('01T13:00').entries).toMatchObject([
    { lastSuccess: at('01T03:00'), lastFailure: undefined },
    { lastSuccess: undefined, lastFailure: at('01T01:00') },
  ]);
});

test.for([
  ['no entry', [], ['backup', 'deploy']],
  ['an entry with a later time', [{ plan: 'backup', cron: '@yearly' }], ['deploy']],
  ['an empty cron', [{ plan: 'deploy', cron: '' }], ['backup']],
] as const)("which of the package's schedules are due if the Instance has %s", ([, schedules, expected]) => {
  const target = { schedules: ['backup', 'deploy'].map((plan) => ({ plan, cron: '@hourly' })) };
  const check = (now: number, status = {}) =>
    checkSchedules(
      { metadata, spec: { schedules }, status: { previous: {}, target, ...status } } as never,
      now,
      undefined,
      [],
    );
  const { due, checked } = check(3_700_000, { schedules: check(1000).checked.schedules });
  expect([due.map(({ plan }) => plan), checked.problems]).toEqual([expected, []]);
});
