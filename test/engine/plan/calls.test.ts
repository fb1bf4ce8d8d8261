import { describe, expect, test } from 'vitest';
import { isFinished } from '../../../engine/api/kplan-objects.ts';
import type { Plan } from '../../../engine/package/package.ts';
import { resumed, stopRequested } from '../../../engine/plan/events.ts';
import { itemOf, visibleOutputs, visibleStates } from '../../../engine/plan/frame.ts';
import { simulate } from './simulation.ts';

const MINUTE = 60_000;
const step = (name: string, more = {}) => ({ name, tasks: [name], ...more });
const undone = (name: string, more = {}) => step(name, { undo: [step(`un${name}`)], ...more });
const call = (plan: string, more = {}) => ({ name: plan, plan, tasks: [], ...more });
const planOf = (steps, more = {}, phase = {}): Plan => ({
  phases: [{ name: 'main', steps, ...phase }],
  ...more,
});
const last = (name: string) => ({ finally: [step(name)] });
const cancel = { reason: 'Cancelled', message: 'cancelled' } as const;

/** Runs to the end, and returns the tasks in the order in which they ended. `events` act when their task is first reached. */
function play(run: ReturnType<typeof simulate>, events: Record<string, string> = {}) {
  const order: string[] = [];
  while (!isFinished(run.status.state)) {
    run.reload();
    const [task] = run.next.tasks;
    const name = task ? `${task.status.name}${JSON.stringify(itemOf(task.frame)) ?? ''}` : 'check';
    const event = events[name];
    delete events[name];
    if (!task) run.check(event && 'unhealthy');
    else if (task.status.stopping) {
      order.push(`${name}!`);
      run.stopped(task);
    } else if (event === 'fail' || event === 'permanent') run.fail(task, event === 'permanent');
    else if (event)
      stopRequested(run.status, {
        ...cancel,
        force: event !== 'cancel',
        includesFinally: event === 'abandon',
      });
    else {
      order.push(name);
      run.complete(task);
    }
  }
  return order.join(' ');
}

const inner = planOf([undone('x'), undone('y')], last('tidy'));
const two = planOf([undone('a'), undone('b'), undone('c')], last('end'));
const calling = (more = {}) => planOf([undone('a'), call('inner', more), step('b')], last('end'));

test.each([
  ['a run that succeeds', two, {}, 'a b c end', /^COMPLETE $/],
  ['a failure', two, { c: 'fail' }, 'a b c! unb una end', /^FAILED step main\/c: c broke$/],
  ['a cancel', two, { b: 'cancel' }, 'a b! una end', /^CANCELLED cancelled$/],
  ['a forced cancel', two, { b: 'force' }, 'a b! una end', /^CANCELLED cancelled$/],
  ['an abandoned run', two, { c: 'abandon' }, 'a b c!', /not undone: main\/a, main\/b$/],
  ['a failed final check', two, { check: 'fail' }, 'a b c unc unb una end', /^FAILED final check/],
  ['a failure in finally', two, { end: 'fail' }, 'a b c end!', /^FAILED step finally\/end: end broke$/],
  [
    'a failing undo',
    two,
    { c: 'cancel', unb: 'fail' },
    'a b c! unb! una end',
    /^FAILED cancelled; the undo of step main\/b failed: unb broke$/,
  ],
  ['a cancel during the undo', two, { c: 'fail', unb: 'cancel' }, 'a b c! unb una end', /^FAILED/],
  [
    'force during the undo',
    two,
    { c: 'fail', unb: 'force' },
    'a b c! unb! end',
    /not undone: main\/a, main\/b$/,
  ],
  [
    'the rest of a failed undo',
    planOf([step('a', { undo: [step('u'), step('v')] }), step('b')]),
    { b: 'fail', u: 'fail' },
    'a b! u!',
    /^FAILED/,
  ],
  [
    'items',
    planOf([undone('a', { forEach: '[1,2,3,5]', when: 'odd' })]),
    { a5: 'fail' },
    'a1 a3 a5! una3 una1',
    /^FAILED/,
  ],
  [
    "a phase's items",
    planOf([undone('a'), undone('b')], {}, { forEach: '[1,2]' }),
    { b2: 'fail' },
    'a1 b1 a2 b2! una2 unb1 una1',
    /^FAILED/,
  ],
  [
    'a step that was retried',
    planOf([undone('a', { retries: 1 }), step('b')]),
    { a: 'fail', b: 'fail' },
    'a! a b! una',
    /^FAILED/,
  ],
  ['a call', calling(), {}, 'a x y tidy b end', /^COMPLETE/],
  [
    'a call that fails',
    calling(),
    { y: 'fail' },
    'a x y! unx tidy una end',
    /^FAILED step main\/inner\/main\/y: y broke$/,
  ],
  [
    'a failure after a call',
    calling({ undo: [step('back')] }),
    { b: 'fail' },
    'a x y tidy b! back uny unx una end',
    /^FAILED/,
  ],
  [
    "a failure in a call's finally",
    calling(),
    { tidy: 'fail' },
    'a x y tidy! uny unx una end',
    /^FAILED step main\/inner\/finally\/tidy: tidy broke$/,
  ],
  ['a retried call', calling({ retries: 1 }), { y: 'fail' }, 'a x y! unx tidy x y tidy b end', /^COMPLETE/],
  [
    'a call that could not be undone',
    calling({ retries: 1 }),
    { y: 'fail', unx: 'fail' },
    'a x y! unx! tidy una end',
    /the undo of step main\/inner\/main\/x failed/,
  ],
  [
    'a call that no retry can help',
    calling({ retries: 1 }),
    { y: 'permanent' },
    'a x y! unx tidy una end',
    /^FAILED/,
  ],
  ['a cancel in a call', calling(), { y: 'cancel' }, 'a x y! unx tidy una end', /^CANCELLED cancelled$/],
  [
    'a cancel in an atomic call',
    calling({ atomic: true }),
    { x: 'cancel' },
    'a x y tidy uny unx una end',
    /^CANCELLED/,
  ],
  [
    'force in an atomic call',
    calling({ atomic: true }),
    { y: 'force' },
    'a x y! unx tidy una end',
    /^CANCELLED/,
  ],
  [
    "a cancel in a call's finally",
    calling({ undo: [step('back')] }),
    { tidy: 'cancel' },
    'a x y tidy back uny unx una end',
    /^CANCELLED/,
  ],
  [
    'a call from an undo',
    planOf([undone('a'), step('b', { undo: [call('inner')] }), step('c')]),
    { c: 'fail' },
    'a b c! x y tidy una',
    /^FAILED step main\/c: c broke$/,
  ],
  [
    'a failure beside a call',
    planOf([step('a'), call('inner')], {}, { strategy: 'parallel' }),
    { a: 'fail' },
    'a! x! tidy',
    /^FAILED step main\/a: a broke$/,
  ],
] as [string, Plan, Record<string, string>, string, RegExp][])(
  'the order of tasks after %s',
  (...[, plan, events, order, end]) => {
    const run = simulate(plan, { inner });
    expect(play(run, events)).toBe(order);
    expect(`${run.status.state} ${run.status.message ?? ''}`).toMatch(end);
  },
);

test('parallel steps are undone in the reverse order of their completion', () => {
  const run = simulate(planOf([undone('a'), undone('b'), step('c')], {}, { strategy: 'parallel' }));
  run.complete(run.find('b'));
  run.complete(run.find('a'));
  expect(play(run, { c: 'fail' })).toBe('c! una unb');
});

test("an undo sees the outputs from when its step completed, and how the plan's steps ended", () => {
  const run = simulate(planOf([step('look'), undone('a'), { name: 'again', tasks: ['look'] }, step('b')]));
  run.complete(run.find('look'), { size: 'old' });
  run.complete(run.find('a'), { id: '7' });
  run.complete(run.find('look'), { size: 'new' });
  run.fail(run.find('b'));
  run.stopped(run.find('b'));
  const { frame } = run.find('una');
  expect(visibleOutputs(run.status, frame)).toEqual({ look: { size: 'old' }, a: { id: '7' } });
  expect(visibleStates(run.status, frame)).toMatchObject({ a: 'COMPLETE', b: 'FAILED' });
});

describe('the time limits of a call', () => {
  const slow = planOf([step('x', { timeout: '2h' })]);

  test('the default of a step does not apply', () => {
    const run = simulate(planOf([call('slow')]), { slow });
    run.pass(100 * MINUTE);
    expect([run.active(), run.next.wakeAt]).toEqual([['x'], 120 * MINUTE]);
  });

  test.each([
    ['step', { timeout: '20m' }, {}],
    ['plan', { timeout: '1h' }, { timeout: '20m' }],
  ])('that of the %s does, and starts again after a resume', (_name, ofStep, ofPlan) => {
    const plan = planOf([call('slow', ofStep)]);
    const run = simulate(plan, { slow: { ...slow, ...ofPlan } });
    run.now = 30 * MINUTE;
    resumed(plan, run.status, run.now, run.operator);
    expect(run.advance().wakeAt).toBe(50 * MINUTE);
    run.pass(20 * MINUTE);
    expect(play(run)).toBe('x!');
    expect(run.status).toMatchObject({
      state: 'FAILED',
      message: 'step main/slow: the plan timed out after 20m',
    });
  });
});

describe('a task that asks for a plan', () => {
  const asking = () => {
    const run = simulate(planOf([step('roll', { timeout: '1m' })]), { inner });
    const { key } = run.find('roll');
    run.ask(run.find('roll'), 'before', 'inner');
    return { run, key };
  };

  test('waits for it with its clock stopped, and then goes on as the same execution', () => {
    const { run, key } = asking();
    for (const name of ['x', 'y', 'tidy']) {
      run.pass(MINUTE);
      run.reload();
      expect(run.active()).toEqual([name]);
      run.complete(run.find(name));
    }
    expect([run.active(), run.find('roll').key, run.next.wakeAt]).toEqual([['roll'], key, 4 * MINUTE]);
  });

  test('is stopped once the plan has failed and cleaned up', () => {
    const { run } = asking();
    expect(play(run, { y: 'fail' })).toBe('x y! unx tidy roll!');
    expect(run.status.message).toBe('step main/roll/before/main/y: y broke');
  });
});
