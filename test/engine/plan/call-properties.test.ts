import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isActive, isFinished } from '../../../engine/api/kplan-objects.ts';
import { stepsIn } from '../../../engine/api/run-steps.ts';
import type { Plan } from '../../../engine/package/package.ts';
import { stopRequested } from '../../../engine/plan/events.ts';
import type { ActiveTask } from '../../../engine/plan/pass.ts';
import { simulate } from './simulation.ts';

const maybe = <T>(...values: T[]) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
const control = { when: maybe('true', 'true', 'true', 'true', 'false'), atomic: maybe(true, false) };

/** Each step has one task, `do`, or calls one of `called`. An undo has the one task `undo`, and finally `tidy`. */
function anyPlan(called: string[]) {
  const anyStep = fc.record({
    ...control,
    forEach: maybe('[1]', '[1,2]'),
    retries: maybe(1),
    timeout: maybe('1m'),
    plan: called.length > 0 ? maybe(...called) : fc.constant(undefined),
    hasUndo: fc.boolean(),
  });
  const anyPhase = fc.record({
    ...control,
    strategy: maybe('parallel' as const),
    steps: fc.array(anyStep, { minLength: 1, maxLength: 2 }),
  });
  return fc
    .record({
      strategy: maybe('parallel' as const),
      timeout: maybe('10m'),
      phases: fc.array(anyPhase, { minLength: 1, maxLength: 2 }),
      tidies: fc.boolean(),
    })
    .map(({ phases, tidies, ...plan }): Plan => ({
      ...plan,
      phases: phases.map((phase, index) => ({
        ...phase,
        name: `p${index}`,
        steps: phase.steps.map(({ hasUndo, ...step }, at) => ({
          ...step,
          name: `s${at}`,
          tasks: step.plan ? [] : [hasUndo ? 'undoable' : 'do'],
          undo: hasUndo && !step.plan ? [{ name: 'undo', tasks: ['undo'] }] : undefined,
        })),
      })),
      finally: tidies ? [{ name: 'tidy', tasks: ['tidy'] }] : undefined,
    }));
}

const anyPlans = fc.record({
  own: anyPlan(['middle', 'leaf']),
  middle: anyPlan(['leaf']),
  leaf: anyPlan([]),
});
const anyEvents = (...kinds: string[]) =>
  fc.array(
    fc.record({
      kind: fc.oneof(
        { weight: 10, arbitrary: fc.constant('succeed') },
        { weight: 2, arbitrary: fc.constantFrom(...kinds) },
      ),
      pick: fc.nat(),
    }),
    { maxLength: 30, size: 'max' },
  );

/** How many tasks a run of the plan executes if nothing goes wrong. */
function sizeOf(plans: Record<string, Plan>, name: string): number {
  const rounds = ({ when, forEach }: { when?: string; forEach?: string }) =>
    when === 'false' ? 0 : JSON.parse(forEach ?? '[0]').length;
  const { phases, finally: last = [] } = plans[name]!;
  const sizes = phases.flatMap((phase) =>
    phase.steps.map((step) => rounds(phase) * rounds(step) * (step.plan ? sizeOf(plans, step.plan) : 1)),
  );
  return sizes.reduce((sum, size) => sum + size, last.length);
}

function play({ own, ...others }: Record<string, Plan>, events: { kind: string; pick: number }[]) {
  const run = simulate(own!, others);
  /** The executions that have ended, in order. */
  const ended: { key: string; name: string; succeeded: boolean; undoes?: string; isOwn: boolean }[] = [];
  const work = (kind: string, task: ActiveTask | undefined) => {
    if (!task) return run.check(kind === 'fail' ? 'unhealthy' : undefined);
    const { key, status, frame } = task;
    if (kind === 'fail' && !status.stopping) return run.fail(task);
    if (kind === 'ask' && !status.stopping && !status.calls && frame.calls.length === 0 && !frame.inFinally)
      return run.ask(task, 'asked', 'leaf');
    // The key of a step's execution is that of its task without the task's index.
    const stepKey = key.replace(/\.0(\/[\d.]*\/\d+)$/, '$1');
    ended.push({
      key: stepKey,
      name: status.name,
      succeeded: !status.stopping,
      undoes: frame.undo?.key,
      isOwn: frame.calls.length === 0,
    });
    return status.stopping ? run.stopped(task) : run.complete(task);
  };
  for (let turn = 0; !isFinished(run.status.state); turn += 1) {
    const { tasks, finalCheck } = run.next;
    if (turn > 5000 || (tasks.length === 0 && !finalCheck)) throw new Error('the run is stuck');
    const { kind, pick } = events[turn] ?? { kind: 'succeed', pick: 0 };
    if (kind === 'cancel' || kind === 'force')
      stopRequested(run.status, { reason: 'Cancelled', message: '', force: kind === 'force' });
    if (kind === 'wait') run.pass(pick % 400_000);
    else if (['succeed', 'fail', 'ask'].includes(kind)) work(kind, tasks[pick % tasks.length]);
    else run.reload();
  }
  return { status: run.status, ended };
}

test('whatever happens, a completed step is undone exactly once if the run stops before its finally steps', () => {
  const seen = new Set<string>();
  fc.assert(
    fc.property(
      anyPlans,
      anyEvents('fail', 'fail', 'crash', 'wait', 'cancel', 'force', 'ask'),
      (plans, events) => {
        const { status, ended } = play(plans, events);
        const keys = ended.map(({ key }) => key);
        expect(new Set(keys).size, 'no execution is repeated').toBe(keys.length);
        expect(
          stepsIn(status).filter(([, { message, state }]) => isActive(state) || message === 'the run ended'),
        ).toEqual([]);
        const completed = ended
          .filter(({ name, succeeded }) => name === 'undoable' && succeeded)
          .map(({ key }) => key);
        const undone = ended.flatMap(({ undoes }) => undoes ?? []);
        expect(
          undone.filter((key) => !completed.includes(key)),
          'undone, but never completed',
        ).toEqual([]);
        const byRun = ended.flatMap(({ undoes, isOwn }) => (isOwn && undoes) || []);
        expect(byRun, 'the order').toEqual(completed.filter((key) => byRun.includes(key)).reverse());
        const tidy = ended.findIndex(({ name, isOwn }) => name === 'tidy' && isOwn);
        expect([-1, ended.length - 1], 'finally is last').toContain(tidy);
        const hadPassed =
          status.finalCheck?.afterFinally || (status.finalCheck?.state === 'COMPLETE' && plans.own.finally);
        const mustUndo = status.state !== 'COMPLETE' && !hadPassed && !status.stop?.includesUndo;
        expect(mustUndo ? undone.toSorted() : [], 'all is undone').toEqual(
          mustUndo ? completed.toSorted() : [],
        );
        expect(status.state === 'COMPLETE' ? byRun : []).toEqual([]);
        seen.add(`${status.state} ${byRun.some((key) => key.includes('>')) ? 'undid a call' : ''}`.trim());
      },
    ),
    { seed: 20261229, numRuns: 300 },
  );
  expect([...seen].sort()).toEqual([
    'CANCELLED',
    'CANCELLED undid a call',
    'COMPLETE',
    'FAILED',
    'FAILED undid a call',
  ]);
});

test('with crashes alone, every task of every call runs exactly once', () => {
  fc.assert(
    fc.property(anyPlans, anyEvents('crash'), (plans, events) => {
      const { status, ended } = play(plans, events);
      expect([status.state, status.undo, ended.length]).toEqual([
        'COMPLETE',
        undefined,
        sizeOf(plans, 'own'),
      ]);
    }),
    { seed: 20261229, numRuns: 80 },
  );
});
