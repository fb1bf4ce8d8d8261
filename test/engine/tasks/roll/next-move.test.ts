import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextMove } from '../../../../engine/tasks/roll/next-move.ts';
import { held, millisecondsAt, pod, statefulSet, terminating } from '../../health/sample-objects.ts';

const NOW = 100;
const fresh = {};
const old = { revision: 'old' };
const down = { ready: false, state: held('CrashLoopBackOff') };
const unready = { ready: false };
const justNow = { since: NOW - 2 };
const startedAt = (seconds: number) => ({
  running: { startedAt: new Date(millisecondsAt(seconds)).toISOString() },
});
const ours = (ordinal: number) => ({ name: `db-${ordinal}`, uid: `db-${ordinal}-old`, execution: 'this' });
const earlier = (ordinal: number) => ({ ...ours(ordinal), execution: 'earlier' });
const rolling = (partition = 0) => ({
  updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition } },
});
const parallel = { podManagementPolicy: 'Parallel' };

/** The move in words. `null` in `each` is a missing pod. */
function move(each, { spec = {}, status = {}, marks = [], originals = [] } = {}) {
  const annotations = { 'kplan.dev/rolling': JSON.stringify(marks) };
  const set = statefulSet({ updateStrategy: { type: 'OnDelete' }, ...spec }, status, { annotations });
  const pods = each.flatMap((options, ordinal) => (options ? pod(`db-${ordinal}`, options) : []));
  const next = nextMove({ set, pods, originals, execution: 'this', now: millisecondsAt(NOW) });
  return [
    next.kind,
    ...(next.candidates ?? (next.pod ? [next.pod] : [])).map(({ metadata }) => metadata.name),
  ].join(' ');
}

test.each([
  ['nothing is outdated', [fresh, fresh, fresh], {}, 'done'],
  ['the highest outdated pod goes first', [old, old, fresh], {}, 'choose db-1 db-0'],
  [
    'a stale updateRevision decides nothing',
    [fresh, fresh, fresh],
    { status: { observedGeneration: 1 } },
    'wait',
  ],
  ['a surplus pod goes first', [old, old, old, old], {}, 'wait'],
  [
    'a terminating pod holds even a broken one',
    [{ ...old, ...down }, old, old, terminating('a')],
    {},
    'wait',
  ],
  ['a missing pod', [old, null, old], {}, 'wait'],
  ['an up-to-date pod is unready', [old, old, unready], {}, 'wait'],
  ['minReadySeconds', [old, old, fresh], { status: { availableReplicas: 2 } }, 'wait'],
  ['the chosen pod is evicted', [old, old, old], { marks: [ours(1)] }, 'evict db-1'],
  ['even if before has drained it', [old, { ...old, ...unready }, old], { marks: [ours(1)] }, 'evict db-1'],
  ['but not once another is unready', [old, old, unready], { marks: [ours(1)] }, 'wait'],
  [
    "an earlier run's choice is made again",
    [old, old, old],
    { marks: [earlier(1)] },
    'choose db-2 db-1 db-0',
  ],
  ['after is owed', [old, old, fresh], { marks: [ours(2)] }, 'after db-2'],
  [
    'a successor with no probe has just started',
    [old, old, { state: startedAt(NOW - 1) }],
    { marks: [ours(2)] },
    'wait',
  ],
  [
    'also if an earlier run replaced it',
    [old, old, { state: startedAt(NOW - 1) }],
    { marks: [earlier(2)] },
    'wait',
  ],
  ['after is owed for the last pod', [fresh, fresh, fresh], { marks: [ours(0)] }, 'after db-0'],
  ['after is owed from an earlier run', [old, old, fresh], { marks: [earlier(2)] }, 'after db-2'],
  ['but not for an ordinal that is scaled away', [fresh, fresh, fresh], { marks: [earlier(4)] }, 'done'],
  [
    'an unproven successor that is outdated again goes first',
    [{ revision: 'bad' }, old, old],
    { marks: [earlier(0)] },
    'choose db-0',
  ],
  [
    'pods that lose their quorum meanwhile are not broken',
    [{ ...old, ...unready }, { ...old, ...unready }, unready],
    { marks: [ours(2)] },
    'wait',
  ],
  ['a broken pod goes first', [old, { ...old, ...down, ...justNow }, old], {}, 'delete-broken db-1'],
  [
    'a pod that is unready for a moment is not broken',
    [old, { ...old, ...unready, ...justNow }, old],
    {},
    'wait',
  ],
  ['one that stays unready is', [old, { ...old, ...unready }, old], {}, 'delete-broken db-1'],
  [
    'of several broken pods the lowest',
    [{ ...old, ...down }, { ...old, ...down }, null],
    {},
    'delete-broken db-0',
  ],
  [
    'its successor gets time to start',
    [{ ...unready, ...justNow }, { ...old, ...down }, old],
    { marks: [earlier(0)] },
    'wait',
  ],
  [
    'but may need the other broken pods for a quorum',
    [unready, { ...old, ...unready }, old],
    { marks: [earlier(0)] },
    'delete-broken db-1',
  ],
  [
    'a running pod is not given up for a revision that cannot run',
    [down, { ...old, ...unready }, old],
    {},
    'wait',
  ],
  [
    'OrderedReady cannot scale down past a broken pod',
    [{ ...old, ...down }, old, old, old],
    {},
    'delete-broken db-0',
  ],
  ['Parallel can', [{ ...old, ...down }, old, old, old], { spec: parallel }, 'wait'],
  ['RollingUpdate is left to its controller', [old, old, fresh], { spec: rolling() }, 'wait'],
  [
    'but for a pod stuck on a reverted revision',
    [fresh, fresh, { revision: 'bad', ...down }],
    { spec: rolling() },
    'delete-broken db-2',
  ],
  ['pods below a partition stay', [old, old, fresh], { spec: rolling(2) }, 'done'],
  [
    'all takes the original pods only',
    [fresh, fresh, fresh],
    { spec: rolling(), originals: ['db-0-new', 'db-2-gone'] },
    'choose db-0',
  ],
])('%s', (_name, each, options, expected) => {
  expect(move(each, options)).toBe(expected);
});

test('a ready pod is never taken down unless every other pod is there and ready', () => {
  const states = [
    fresh,
    old,
    old,
    old,
    unready,
    down,
    { ...old, ...unready },
    { ...old, ...down },
    terminating(),
    null,
  ];
  const situation = fc.record({
    each: fc.array(fc.constantFrom(...states), { minLength: 3, maxLength: 4 }),
    marks: fc.subarray([ours(0), earlier(1), ours(2)], { maxLength: 2 }),
    spec: fc.constantFrom({}, parallel, rolling(), rolling(1)),
  });
  let takedowns = 0;
  fc.assert(
    fc.property(situation, ({ each, marks, spec }) => {
      const [kind, name] = move(each, { marks, spec }).split(' ');
      const ordinal = Number(name?.at(-1));
      if (kind === 'delete-broken') return each[ordinal].ready === false;
      if (kind !== 'evict') return true;
      takedowns++;
      const others = each.filter((_pod, index) => index !== ordinal);
      return others.slice(0, 2).every((other) => other === old || other === fresh) && !others[2];
    }),
    { seed: 3, numRuns: 5000 },
  );
  expect(takedowns).toBeGreaterThan(20);
});
