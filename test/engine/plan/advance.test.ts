import { describe, expect, test } from 'vitest';
import type { Phase, Step } from '../../../engine/package/package.ts';
import { resumed, stopRequested } from '../../../engine/plan/events.ts';
import { itemOf, visibleOutputs } from '../../../engine/plan/frame.ts';
import { simulate } from './simulation.ts';

const step = (name: string, more: Partial<Step> = {}): Step => ({ name, tasks: [name], ...more });
const phase = (steps: Step[], more: Partial<Phase> = {}): Phase => ({ name: 'main', steps, ...more });
const states = (run: ReturnType<typeof simulate>) => run.status.phases![0]!.steps.map(({ state }) => state);
const cancel = { reason: 'Cancelled', message: 'cancelled' } as const;

describe('order', () => {
  test.each([
    [undefined, ['a']],
    ['serial', ['a']],
    ['parallel', ['a', 'b']],
  ] as const)('strategy %s starts %j', (strategy, started) => {
    expect(simulate({ phases: [phase([step('a'), step('b')], { strategy })] }).active()).toEqual(started);
    expect(simulate({ strategy, phases: [phase([step('a')]), phase([step('b')])] }).active()).toEqual(
      started,
    );
  });

  test('a run is COMPLETE only after the final check', () => {
    const run = simulate({ phases: [phase([step('a')])] });
    run.complete(run.find('a'));
    expect(run.status.state).toBe('IN_PROGRESS');
    run.check();
    expect(run.status).toMatchObject({
      state: 'COMPLETE',
      conditions: [{ type: 'Complete', status: 'True' }],
    });
  });

  test('a failure stops its siblings at once, and starts nothing new', () => {
    const run = simulate({
      phases: [
        phase([step('a', { tasks: ['a', 'a2'] }), step('b')], { strategy: 'parallel' }),
        phase([step('c')]),
      ],
    });
    run.fail(run.find('b'));
    expect(run.active()).toEqual(['a!', 'b!']);
    run.stopped(run.find('b'));
    run.stopped(run.find('a'));
    expect(states(run)).toEqual(['CANCELLED', 'FAILED']);
    expect(run.status.phases![0]!.steps[0]!.message).toBe('stopped because step main/b failed');
    expect(run.status).toMatchObject({
      state: 'FAILED',
      message: 'step main/b: b broke',
      phases: [{}, { state: 'PENDING' }],
    });
  });
});

describe('attempts and deadlines', () => {
  test("a retry begins at the step's first task, once the failed one has wound down", () => {
    const run = simulate({ phases: [phase([step('s', { tasks: ['a', 'b'], retries: 1 })])] });
    const firstKey = run.find('a').key;
    run.complete(run.find('a'));
    run.fail(run.find('b'));
    expect(run.active()).toEqual(['b!']);
    run.stopped(run.find('b'));
    expect(run.active()).toEqual(['a']);
    expect(run.find('a').key).not.toBe(firstKey);
    expect(run.find('a').step).toMatchObject({ attempt: 2, lastFailure: 'b broke' });
  });

  test('a permanent failure is not retried', () => {
    const run = simulate({ phases: [phase([step('a', { retries: 5 })])] });
    run.fail(run.find('a'), true);
    run.stopped(run.find('a'));
    expect(run.status.state).toBe('FAILED');
  });

  test('a timeout says what the step was waiting for', () => {
    const run = simulate({ phases: [phase([step('a', { timeout: '1m' })])] });
    run.find('a').status.message = 'Pod x is unschedulable';
    expect(run.next.wakeAt).toBe(60_000);
    run.pass(60_000);
    run.stopped(run.find('a'));
    expect(run.status.message).toBe('step main/a: timed out after 1m: Pod x is unschedulable');
  });

  test("the time spent awaiting approval is added to the step's deadline", () => {
    const run = simulate({ phases: [phase([step('s', { tasks: ['approve', 'b'], timeout: '1m' })])] });
    run.pass(3_600_000);
    expect(run.status.state).toBe('AWAITING_APPROVAL');
    run.complete(run.find('approve'));
    expect(run.active()).toEqual(['b']);
    expect(run.next.wakeAt).toBe(3_660_000);
  });

  test("the plan's timeout caps all steps together", () => {
    const run = simulate({ timeout: '10s', phases: [phase([step('a')])] });
    run.pass(10_000);
    run.stopped(run.find('a'));
    expect(run.status).toMatchObject({ state: 'FAILED', message: 'the plan timed out after 10s' });
  });

  test.each([
    [20_000, 60_000],
    [3_600_000, 3_660_000],
  ])('resumed at %i, a one-minute step ends at %i', (now, deadline) => {
    const plan = { phases: [phase([step('a', { timeout: '1m' })])] };
    const run = simulate(plan);
    resumed(plan, run.status, now);
    run.pass(now);
    expect([run.active(), run.next.wakeAt]).toEqual([['a'], deadline]);
  });
});

describe('when and forEach', () => {
  test('when is asked for each item', () => {
    const run = simulate({ phases: [phase([step('a')], { forEach: '[1,2,3,4]', when: 'odd' })] });
    const items = [];
    while (run.next.tasks.length > 0) {
      items.push(itemOf(run.find('a').frame));
      run.complete(run.find('a'));
    }
    expect(items).toEqual([1, 3]);
    expect(run.status.phases![0]).toMatchObject({ state: 'COMPLETE', loop: { position: 4, skipped: 2 } });
  });

  test.each([{ when: 'false' }, { forEach: '[]' }, { forEach: '[2]', when: 'odd' }])(
    '%j skips the step',
    (more) => {
      const run = simulate({ phases: [phase([step('a', more), step('b')])] });
      expect(states(run)).toEqual(['SKIPPED', 'IN_PROGRESS']);
    },
  );

  test.each([
    [{ when: 'nonsense' }, 'step main/a: cannot evaluate nonsense'],
    [
      { forEach: JSON.stringify(Array(501).fill(1)) },
      'step main/a: forEach gave 501 items, and the limit is 500',
    ],
  ])('a bad expression fails the run', (more, message) => {
    expect(simulate({ phases: [phase([step('a', more)])] }).status).toMatchObject({
      state: 'FAILED',
      message,
    });
  });

  test("an iteration never sees an earlier one's outputs", () => {
    const run = simulate({ phases: [phase([step('a'), step('b')], { forEach: '[1,2]' })] });
    run.complete(run.find('a'), { N: 'first' });
    expect(visibleOutputs(run.status, run.find('b').frame).a).toEqual({ N: 'first' });
    run.complete(run.find('b'));
    expect(visibleOutputs(run.status, run.find('a').frame).a).toEqual({});
  });
});

describe('atomic and finally', () => {
  test('a cancel lets an atomic phase finish its item, and no more', () => {
    const run = simulate({ phases: [phase([step('a'), step('b')], { atomic: true, forEach: '[1,2]' })] });
    stopRequested(run.status, cancel);
    run.advance();
    run.complete(run.find('a'));
    run.complete(run.find('b'));
    expect(run.status).toMatchObject({ state: 'CANCELLED', phases: [{ loop: { position: 1 } }] });
  });

  test('force stops what is atomic, and finally still runs', () => {
    const run = simulate({ phases: [phase([step('a', { atomic: true })])], finally: [step('last')] });
    stopRequested(run.status, { ...cancel, force: true });
    run.advance();
    run.stopped(run.find('a'));
    expect(run.active()).toEqual(['last']);
  });

  test('force that comes during finally stops that too', () => {
    const run = simulate({ phases: [phase([step('a', { when: 'nonsense' })])], finally: [step('last')] });
    stopRequested(run.status, { ...cancel, force: true });
    run.advance();
    expect(run.active()).toEqual(['last!']);
  });

  test('every finally step runs, and one that fails fails the run', () => {
    const run = simulate({ phases: [phase([step('a')])], finally: [step('x'), step('y')] });
    run.complete(run.find('a'));
    run.check();
    run.fail(run.find('x'));
    run.stopped(run.find('x'));
    run.complete(run.find('y'));
    expect(run.status).toMatchObject({ state: 'FAILED', message: 'step finally/x: x broke' });
  });

  test('what finally breaks is caught by a second check', () => {
    const run = simulate({ phases: [phase([step('a')])], finally: [step('x')] });
    run.complete(run.find('a'));
    run.check();
    run.complete(run.find('x'));
    run.check('Deployment web: gone');
    expect(run.status).toMatchObject({ state: 'FAILED', message: 'final check: Deployment web: gone' });
  });
});
