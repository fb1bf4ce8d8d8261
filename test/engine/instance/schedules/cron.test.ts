import { expect, test } from 'vitest';
import type { InstanceName } from '../../../../engine/api/instance-name.ts';
import { timingOf } from '../../../../engine/instance/schedules/cron.ts';

const at = (time?: string) => (time === undefined ? undefined : Date.parse(`2026-${time}Z`));

test.for([
  ['not yet due', '0 3 * * *', 'UTC', '05-01T03:00', '05-02T02:59', undefined, '05-02T03:00'],
  ['due on the dot', '0 3 * * *', 'UTC', '05-01T03:00', '05-02T03:00', '05-02T03:00', '05-03T03:00'],
  [
    'many missed, the last one counts',
    '* * * * *',
    'UTC',
    '01-01T00:00',
    '05-02T03:00:30',
    '05-02T03:00',
    '05-02T03:01',
  ],
  ['in its time zone', '@daily', 'Asia/Tokyo', '05-01T00:00', '05-01T16:00', '05-01T15:00', '05-02T15:00'],
  [
    'an hour that is skipped',
    '30 2 * * *',
    'Europe/Paris',
    '03-28T01:30',
    '03-29T01:31',
    '03-29T01:30',
    '03-30T00:30',
  ],
  [
    'an hour that comes twice',
    '30 2 * * *',
    'Europe/Paris',
    '10-24T00:30',
    '10-25T01:10',
    '10-25T00:30',
    '10-26T01:30',
  ],
  ['its second coming', '30 2 * * *', 'Europe/Paris', '10-25T00:30', '10-25T01:31', undefined, '10-26T01:30'],
])('%s', ([, cron, timeZone, last, now, due, next]) => {
  expect(
    timingOf(
      { plan: 'backup', cron: cron!, timeZone },
      { namespace: 'shop', name: 'db' },
      at(last)!,
      at(now)!,
    ),
  ).toEqual({
    due: at(due),
    next: at(next),
  });
});

test.for(['61 * * * *', '0 0 31 2 *', '@sometimes'])('%s is explained', (cron) => {
  expect(() => timingOf({ plan: 'backup', cron }, { namespace: 'shop', name: 'db' }, 1, 2)).toThrow(
    `the schedule of backup: "${cron}" is not a usable`,
  );
});

test('H gives each Instance a time of its own, and the same one every day', () => {
  const day = 86_400_000;
  const next = (instance: InstanceName, now: number) =>
    timingOf({ plan: 'backup', cron: 'H H * * *' }, instance, now, now).next;
  const instances = Array.from({ length: 30 }, (_, n) => ({ namespace: `team-${n % 3}`, name: `db-${n}` }));
  const times = instances.map((instance) => next(instance, day - 1));
  expect(new Set(times).size).toBeGreaterThan(27);
  expect(new Set(times.map((time) => new Date(time).getUTCHours())).size).toBeGreaterThan(11);
  expect(instances.map((instance) => next(instance, 2 * day - 1) - day)).toEqual(times);
});
