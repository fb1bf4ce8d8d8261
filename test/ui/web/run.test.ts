import { expect, test } from 'vitest';
import { durationText, relativeTime } from '../../../ui/web/parts/time-text.ts';
import { barsOf, placeOf, ticksOf } from '../../../ui/web/run/bars.ts';
import { MOST_LINES, withLogEvent } from '../../../ui/web/run/log-lines.ts';
import { focusOf, shapeOfPlan, widthOf } from '../../../ui/web/run/shapes.ts';

function node(type: string, name: string, children = [], more = {}) {
  return {
    id: name,
    type,
    name,
    children,
    state: 'COMPLETE',
    strategy: 'serial',
    notes: [],
    jobs: [],
    ...more,
  };
}
const step = (name: string, more = {}) => node('step', name, [node('task', `${name}-task`)], more);
const phase = (name: string, steps: string[], more = {}) =>
  node(
    'phase',
    name,
    steps.map((each) => step(each)),
    more,
  );
const parallel = { strategy: 'parallel' };
const call = (name: string, ...children) => node('plan', name, children);

/** `a > b` is serial, `(a | b)` is parallel, and `name[...]` is a frame. */
function drawn(shape): string {
  if (shape.type === 'box') return shape.node.name;
  if (shape.type === 'group') return `${shape.node.name}[${drawn(shape.body)}]`;
  const items = shape.items.map(drawn);
  return shape.type === 'serial' ? items.join(' > ') : `(${items.join(' | ')})`;
}

test.for([
  ['a > b > check', 1, [phase('main', ['a', 'b']), node('finalCheck', 'check')]],
  ['(a | b) > finally[c]', 2, [phase('main', ['a', 'b'], parallel), node('finally', 'finally', [step('c')])]],
  ['main[a]', 1, [phase('main', ['a'], { notes: ['item 1 of 2'] })]],
  ['one[a] > two[(b | c | d)]', 3, [phase('one', ['a']), phase('two', ['b', 'c', 'd'], parallel)]],
  [
    '(one[(a | b)] | two[c]) > undo[d]',
    3,
    [phase('one', ['a', 'b'], parallel), phase('two', ['c']), node('undo', 'undo', [step('d')])],
    'parallel',
  ],
  [
    'save[a > b > finally[c]]',
    1,
    [
      node('phase', 'main', [
        node('step', 'save', [
          call('backup', phase('main', ['a', 'b']), node('finally', 'finally', [step('c')])),
        ]),
      ]),
    ],
  ],
  [
    'roll[first[a] > second[b]]',
    1,
    [
      node('phase', 'main', [
        node('step', 'roll', [
          node('task', 'pods', [call('first', phase('main', ['a'])), call('second', phase('main', ['b']))]),
        ]),
      ]),
    ],
  ],
  ['save', 1, [node('phase', 'main', [node('step', 'save', [call('backup')])])]],
  ['', 0, []],
] as const)('a run is drawn as "%s", %i wide', ([wanted, width, nodes, strategy = 'serial']) => {
  const shape = shapeOfPlan(nodes, strategy);
  expect([drawn(shape), widthOf(shape)]).toEqual([wanted, width]);
});

test.for([
  [['COMPLETE', 'IN_PROGRESS', 'PENDING'], '1'],
  [['IN_PROGRESS', 'AWAITING_APPROVAL'], '1'],
  [['CANCELLED', 'IN_PROGRESS', 'FAILED'], '2'],
  [['COMPLETE', 'SKIPPED'], undefined],
] as const)('of steps that are %j, the details show step %s', ([states, wanted]) => {
  const steps = states.map((state, index) => step(String(index), { state }));
  expect(focusOf(shapeOfPlan([node('phase', 'main', steps)], 'serial'))?.name).toBe(wanted);
});

test('the timeline has a row for each Job, and none for the only task of a step', () => {
  const steps = [
    node('step', 'one', [node('task', 'only', [], { jobs: ['u1', 'u2'] })]),
    node('step', 'two', [node('task', 'a'), node('task', 'b')]),
  ];
  const jobs = [
    { uid: 'u1', name: 'first', result: 'Failed' },
    { uid: 'u2', name: 'second' },
  ];
  const bars = barsOf([node('phase', 'main', steps)], jobs);
  expect(bars.map(({ depth, name, look }) => `${depth} ${name} ${look[0]}`)).toEqual([
    '0 main Complete',
    '1 one Complete',
    '2 Job first Failed',
    '2 Job second Running',
    '1 two Complete',
    '2 a Complete',
    '2 b Complete',
  ]);
});

const at = (seconds?: number) => (seconds === undefined ? undefined : new Date(seconds * 1000).toISOString());

test.for([
  [125, 150, [0.25, 0.25]],
  [150, undefined, [0.5, 0.5]],
  [90, 300, [0, 1]],
  [150, 125, [0.5, 0]],
] as const)('on an axis from 100 to 200, a bar from %s to %s lies at %j', ([from, to, wanted]) => {
  expect(placeOf({ startedAt: at(from), finishedAt: at(to) }, 100_000, 200_000)).toEqual(wanted);
});

test.for([
  [1, [0]],
  [7000, [0, 2000, 4000, 6000]],
  [200_000, [0, 60_000, 120_000, 180_000]],
  [7 * 86_400_000, [0, 2, 4, 6].map((days) => days * 86_400_000)],
] as const)('an axis of %i ms has the ticks %j', ([total, wanted]) => {
  expect(ticksOf(total)).toEqual(wanted);
});

test.for([
  [-2, 'just now'],
  [2, 'just now'],
  [-59, '59s ago'],
  [-3599, '59m ago'],
  [7200, 'in 2h'],
  [-3 * 86_400, '3d ago'],
] as const)('%i seconds from now is "%s"', ([seconds, wanted]) => {
  expect(relativeTime(at(seconds), 0)).toBe(wanted);
});

test.for([
  [undefined, undefined, ''],
  [1, 2.5, '1.5s'],
  [1.5, undefined, '8s'],
  [11, undefined, '0s'],
] as const)('at 10, work from %s to %s has lasted "%s"', ([from, to, wanted]) => {
  expect(durationText({ startedAt: at(from), finishedAt: at(to) }, 10_000)).toBe(wanted);
});

test('a log keeps its last lines, counts the others, and begins anew with its source', () => {
  const many = Array.from({ length: MOST_LINES }, (_, index) => String(index));
  const logs = [
    { type: 'source', job: 'a', source: 'a pod' },
    { type: 'lines', job: 'a', lines: ['first', 'second'], dropped: 10 },
    { type: 'lines', job: 'b', lines: ['other'] },
    { type: 'lines', job: 'a', lines: many },
  ].reduce(withLogEvent, undefined);
  expect(logs.get('a')).toEqual({ source: 'a pod', lines: many, dropped: 12 });
  const again = withLogEvent(logs, { type: 'source', job: 'a', source: 'the record' });
  expect([...again.values()].map(({ lines }) => lines)).toEqual([[], ['other']]);
  expect(withLogEvent(logs, { type: 'reset' }).size).toBe(0);
});
