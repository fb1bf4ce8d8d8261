import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isFinished } from '../../../engine/api/kplan-objects.ts';
import type { Plan } from '../../../engine/package/package.ts';
import { stopRequested } from '../../../engine/plan/events.ts';
import type { ActiveTask } from '../../../engine/plan/pass.ts';
import { simulate } from './simulation.ts';

const maybe = <T>(...values: T[]) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
const strategy = maybe('serial' as const, 'parallel' as const);
const control = {
  when: maybe('true', 'true', 'false'),
  forEach: maybe('[]', '[1]', '[1,2]'),
  atomic: maybe(true),
};
const anyStep = fc.record({
  ...control,
  retries: maybe(1, 2),
  timeout: maybe('1m'),
  size: fc.integer({ min: 1, max: 2 }),
});
const anyPhase = fc.record({
  ...control,
  strategy,
  steps: fc.array(anyStep, { minLength: 1, maxLength: 3 }),
});

const anyPlan = fc
  .record({
    strategy,
    timeout: maybe('10m'),
    phases: fc.array(anyPhase, { minLength: 1, maxLength: 3 }),
    last: fc.array(anyStep, { maxLength: 2 }),
  })
  .map(({ phases, last, ...plan }): Plan => {
    const named = (steps: typeof last, place: string) =>
      steps.map(({ size, ...step }, index) => ({
        ...step,
        name: `s${index}`,
        tasks: Array.from({ length: size }, (_, task) => `${place}.${index}.${task}`),
      }));
    return {
      ...plan,
      phases: phases.map((phase, index) => ({
        ...phase,
        name: `p${index}`,
        steps: named(phase.steps, `${index}`),
      })),
      finally: named(last, 'finally'),
    };
  });

const mishaps = ['fail', 'crash', 'crash', 'wait', 'cancel', 'force'] as const;
const anyEvent = fc.record({
  kind: fc.oneof(
    { weight: 12, arbitrary: fc.constant('succeed' as const) },
    { weight: 2, arbitrary: fc.constantFrom(...mishaps) },
  ),
  pick: fc.nat(),
});

/** Every task and forEach position that a COMPLETE run must have carried out, worked out from the plan alone. */
function required(plan: Plan) {
  const rounds = ({ when, forEach }: { when?: string; forEach?: string }) =>
    when === 'false' ? [] : forEach ? [...JSON.parse(forEach).keys()].map((position) => [position]) : [[]];
  return [...plan.phases, { steps: plan.finally!, when: undefined }].flatMap((phase) =>
    rounds(phase).flatMap((outer) =>
      phase.steps.flatMap((step) =>
        rounds(step).flatMap((inner) =>
          step.tasks.map((task) => `${task}/${[...outer, ...inner].join('.')}`),
        ),
      ),
    ),
  );
}

function assertOrder(plan: Plan, active: ActiveTask[]) {
  const places = active.map(({ key }) => key.split(/[./]/));
  const phases = new Set(places.map(([phase]) => phase));
  expect(new Set(places.map(([phase, step]) => `${phase}.${step}`)).size).toBe(active.length);
  expect(phases.size).toBeLessThanOrEqual(plan.strategy === 'parallel' && !phases.has('finally') ? 3 : 1);
  for (const phase of phases) {
    const most = plan.phases[Number(phase)]?.strategy === 'parallel' ? 3 : 1;
    expect(places.filter(([each]) => each === phase).length).toBeLessThanOrEqual(most);
  }
}

function isAtomic(plan: Plan, { key }: ActiveTask) {
  const [phase, step] = key.split(/[./]/).map(Number);
  return Boolean(plan.phases[phase!]?.atomic || plan.phases[phase!]?.steps[step!]?.atomic);
}

function play(plan: Plan, events: { kind: string; pick: number }[]) {
  const run = simulate(plan);
  const results = new Map<string, boolean>();
  const begun = new Set<string>();
  const ended = new Set<string>();
  let stoppedBefore = false;
  let checkedSinceLastTask = false;
  const end = (task: ActiveTask, succeeded: boolean) => {
    ended.add(task.key);
    results.set(task.key.replace(/\/\d+$/, ''), succeeded);
    checkedSinceLastTask = false;
    if (succeeded) run.complete(task);
    else run.stopped(task);
  };
  const work = (kind: string, task: ActiveTask | undefined) => {
    if (task?.status.stopping) return end(task, false);
    if (task) return kind === 'fail' ? run.fail(task) : end(task, true);
    checkedSinceLastTask = kind !== 'fail';
    return run.check(kind === 'fail' ? 'unhealthy' : undefined);
  };
  for (let turn = 0; !isFinished(run.status.state); turn += 1) {
    const { tasks, finalCheck } = run.next;
    expect(turn, 'the run ends').toBeLessThan(2000);
    expect(tasks.length > 0 || finalCheck !== undefined, 'an unfinished run is doing something').toBe(true);
    assertOrder(plan, tasks);
    const fresh = tasks.filter(({ key }) => !begun.has(key));
    expect(
      tasks.filter(({ key }) => ended.has(key)),
      'finished tasks that run again',
    ).toEqual([]);
    expect(
      fresh.filter((task) => stoppedBefore && !task.frame.inFinally && !isAtomic(plan, task)),
      'started after a stop',
    ).toEqual([]);
    for (const { key } of fresh) begun.add(key);

    const { kind, pick } = events[turn] ?? { kind: 'succeed', pick: 0 };
    if (kind === 'cancel' || kind === 'force')
      stopRequested(run.status, { reason: 'Cancelled', message: '', force: kind === 'force' });
    stoppedBefore = run.status.stop !== undefined;
    if (kind === 'succeed' || kind === 'fail') work(kind, tasks[pick % tasks.length]);
    else if (kind === 'wait') run.pass(pick % 400_000);
    else run.reload();
  }
  return { status: run.status, results, checkedSinceLastTask };
}

test('whatever happens, a run is COMPLETE only if the last attempt of every task succeeded and was checked', () => {
  const outcomes = new Set<string>();
  fc.assert(
    fc.property(anyPlan, fc.array(anyEvent, { maxLength: 60, size: 'max' }), (plan, events) => {
      const { status, results, checkedSinceLastTask } = play(plan, events);
      outcomes.add(status.state);
      const succeeded = [...results].filter(([, success]) => success).map(([key]) => key);
      const proven = checkedSinceLastTask && String(succeeded.sort()) === String(required(plan).sort());
      expect(status.state !== 'COMPLETE' || proven).toBe(true);
      const finallyRan = status.finally?.every(({ state }) => isFinished(state)) ?? true;
      expect(finallyRan || status.stop?.includesFinally).toBe(true);
    }),
    { seed: 20261225, numRuns: 2000 },
  );
  expect([...outcomes].sort()).toEqual(['CANCELLED', 'COMPLETE', 'FAILED']);
});

test('crashes alone never keep a run from completing', () => {
  const calm = fc.array(fc.record({ kind: fc.constantFrom('succeed', 'crash'), pick: fc.nat() }), {
    maxLength: 60,
    size: 'max',
  });
  fc.assert(
    fc.property(anyPlan, calm, (plan, events) => {
      expect(play(plan, events).status.state).toBe('COMPLETE');
    }),
    { seed: 20261225, numRuns: 300 },
  );
});
