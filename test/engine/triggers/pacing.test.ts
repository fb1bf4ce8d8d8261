import { expect, test } from 'vitest';
import type { Instance, PlanRun } from '../../../engine/api/kplan-objects.ts';
import { untilNextProbe } from '../../../engine/controller/triggers/sensors.ts';
import {
  firingName,
  isOver,
  nextInARow,
  notBefore,
  recordOf,
  triggersChecked,
  unrecordedFiring,
} from '../../../engine/triggers/pacing.ts';

const ENDED = Date.parse('2030-01-01T00:00:00Z');
const instance = { metadata: { name: 'app', uid: 'uid' }, spec: {}, status: {} } as Instance;
const firing = (number: number, inARow = 1, state = 'COMPLETE', name = 'down') =>
  ({
    metadata: {
      name: firingName(instance, name, 'heal', number),
      ownerReferences: [{ kind: 'Instance', name: 'app', uid: 'uid' }],
    },
    spec: { instance: 'app', plan: 'heal', trigger: { name, number, inARow } },
    status: { state, finishedAt: new Date(ENDED).toISOString() },
  }) as PlanRun;

test.for([
  [1, 'COMPLETE', 0, 0],
  [1, 'COMPLETE', 30, 30],
  [2, 'FAILED', 30, 30],
  [1, 'CANCELLED', 30, 30],
  [1, 'SKIPPED', 30, 0],
  [3, 'COMPLETE', 0, 5],
  [3, 'COMPLETE', 30, 35],
  [4, 'SKIPPED', 30, 10],
  [6, 'FAILED', 30, 70],
  [5000, 'COMPLETE', 0, 900],
] as const)(
  'firing %i in a row, %s, with a cooldown of %i s, is followed by %i s',
  ([inARow, state, cooldown, pause]) => {
    const record = recordOf(firing(9, inARow, state), cooldown * 1000, ENDED + 999);
    expect(notBefore(record, cooldown * 1000) - ENDED).toBe(pause * 1000);
    expect(triggersChecked([record]).trouble?.reason).toBe(inARow >= 3 ? 'BackingOff' : undefined);
  },
);

test.for([
  [0, 5],
  [40 + 5 + 59, 5],
  [40 + 5 + 60, 1],
] as const)('a firing %i s after the fourth in a row is number %i in its row', ([seconds, inARow]) => {
  const record = recordOf(firing(4, 4), 30_000, ENDED);
  expect(nextInARow(record, { cooldown: 30_000, reaction: 5000 }, ENDED + seconds * 1000)).toBe(inARow);
});

test('only a later firing of the same trigger and Instance goes beyond the record', () => {
  const renamed = { ...firing(8), metadata: { ...firing(8).metadata, name: 'by-hand' } };
  const earlierLife = firing(9);
  earlierLife.metadata.ownerReferences![0]!.uid = 'other';
  const runs = [firing(3), firing(4), firing(2), firing(7, 1, 'COMPLETE', 'other'), renamed, earlierLife];
  expect(unrecordedFiring(instance, runs, { name: 'down', firings: 2 })).toBe(runs[1]);
  expect(unrecordedFiring(instance, runs, { name: 'down', firings: 4 })).toBeUndefined();
});

test('a firing is over only once the Instance has its result', () => {
  const run = firing(1);
  expect(isOver(instance, run)).toBe(true);
  expect(isOver({ ...instance, status: { activeRun: run.metadata.name } }, run)).toBe(false);
  expect(isOver(instance, firing(1, 1, 'PENDING'))).toBe(false);
});

test('a quiet trigger has no record, and one that cannot see decides the reason', () => {
  expect(triggersChecked([{ name: 'quiet' }])).toEqual({ type: 'TriggersChecked' });
  const { trouble } = triggersChecked([recordOf(firing(3, 3), 0, ENDED), { name: 'blind', problem: 'no' }]);
  expect(trouble).toEqual({
    reason: 'CannotSee',
    message: expect.stringMatching(/down has fired 3 .*blind cannot see/),
  });
});

test("a fleet's probes are spread over the interval, and each keeps its place", () => {
  const delays = Array.from({ length: 1200 }, (_, index) => untilNextProbe([`app-${index}`], 60_000, ENDED));
  const perSecond = new Map<number, number>();
  for (const second of delays.map((delay) => Math.ceil(delay / 1000)))
    perSecond.set(second, (perSecond.get(second) ?? 0) + 1);
  expect(perSecond.size).toBe(60);
  expect(Math.max(...perSecond.values())).toBeLessThan(40);
  expect(untilNextProbe(['app-0'], 60_000, ENDED + delays[0]!)).toBe(60_000);
});
