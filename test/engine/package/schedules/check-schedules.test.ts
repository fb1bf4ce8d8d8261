import { expect, test } from 'vitest';
import { findingsOf, packageFiles } from '../fixture.ts';

const steps = [{ name: 'app', tasks: ['app'] }];
const plans = {
  deploy: { steps },
  backup: { steps, parameters: [{ name: 'KEEP', type: 'integer', default: 1 }] },
};
const parameters = [
  { name: 'CRON', default: '@daily' },
  { name: 'TOKEN', secret: true, required: false },
];

/** Each finding, after the line that it points at. */
async function check(schedule: object, variables?: object) {
  const schedules = [{ plan: 'backup', cron: '{{params.CRON}}', ...schedule }];
  const files = packageFiles({ operator: { plans, schedules, variables }, parameters });
  const lines = files['operator.yaml'].split('\n');
  return (await findingsOf(files))
    .filter((finding) => !/unused.*(TOKEN|KEEP)/.test(finding))
    .map((finding) => `${lines[Number(/operator\.yaml:(\d+)/.exec(finding)?.[1]) - 1]?.trim()} ${finding}`);
}

test('a parameter that only a schedule reads is in use', async () => {
  expect(await check({})).toEqual([]);
});

test.for([
  [{ plan: 'bakup' }, /plan: bakup error .*did you mean backup/],
  [{ args: { KEPE: 1 } }, /^KEPE.* error .*has no parameter KEPE/],
  [{ args: { KEEP: 'many' } }, /^KEEP.* error .*must be an integer/],
  [{ cron: '61 * * * *' }, /^cron.* error .*not a usable cron time/],
  [{ cron: '{{params.CRONN}}' }, /^cron.* error .*CRONN/],
  [{ cron: '{{params.TOKEN}}' }, /^cron.* error .*secret/],
  [{ cron: '{{state.cron}}' }, /^cron.* error .*cannot read state/],
  [{ cron: '{{variables.id}}' }, /^cron.* error .*cannot read run/],
  [{ timeZone: 'Mars/Base' }, /^timeZone.* error .*not a time zone/],
] as const)('the schedule %j is refused at its line', async ([schedule, pattern]) => {
  expect(await check(schedule, { id: 'run.id' })).toContainEqual(expect.stringMatching(pattern));
});
