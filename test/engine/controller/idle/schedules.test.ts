import { expect, test } from 'vitest';
import { dueRunsOf } from '../../../../engine/controller/idle/schedules.ts';
import { parsePackage } from '../../../../engine/package/package.ts';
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

function conditionFor(schedule: object, suspend = false) {
  const spec = { suspend, schedules: [{ plan: 'backup', cron: '0 3 1 1 *', ...schedule }] };
  const status = { previous: {}, conditions: [] as { message: string }[] };
  dueRunsOf({ metadata: { namespace: 'shop', name: 'db' }, spec } as never, status as never, 1000, pkg);
  return status.conditions?.[0];
}

test.for([
  [{ plan: 'bakup' }, 'the schedule of bakup: web has no plan bakup (did you mean backup?)'],
  [{}, 'parameter KEEP is required'],
  [{ args: { KEEP: 'many' } }, 'parameter KEEP must be an integer'],
  [{ args: { KEEP: 1, KEPE: 1 } }, 'unknown parameter KEPE'],
  [{ args: { KEEP: 1, KEY: 'hunter2' } }, 'parameter KEY is secret'],
  [{ args: { KEEP: 1 }, cron: '61 * * * *' }, 'is not a usable cron time'],
] as const)('the schedule %j is reported before it is due, also while suspended', ([schedule, message]) => {
  for (const suspend of [false, true]) {
    expect(conditionFor(schedule, suspend)).toMatchObject({
      type: 'Scheduled',
      status: 'False',
      message: expect.stringContaining(message),
    });
  }
});

test.for([3, inConfigMap])('the argument %j is fine', (KEEP) => {
  expect(conditionFor({ args: { KEEP } })).toBeUndefined();
});
