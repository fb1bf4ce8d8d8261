// Plays random users against an executor that follows nextWork, and checks the machine's invariants after every step.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Instance, PlanRun } from '../../../engine/api/kplan-objects.ts';
import { conditionOf } from '../../../engine/instance/conditions.ts';
import { nextPreemptingRun } from '../../../engine/instance/preemption.ts';
import { nextWork } from '../../../engine/instance/next-work.ts';
import { isRolledOut, stateOf } from '../../../engine/instance/state.ts';
import {
  accept,
  after,
  edit,
  event,
  firing,
  markDeleted,
  pendingRun,
  PLANS,
  refuse,
  runEnded,
  started,
  STATES,
  type Step,
  withMetadata,
} from './fixtures.ts';

class World {
  instance: Instance = after();
  queue: PlanRun[] = [];
  active?: PlanRun;
  paused?: PlanRun;
  /** The plans that the unread spec calls for, and whether it is valid. */
  unread = { plans: ['deploy'], valid: true };
  /** The plans that accepted specs called for, and that have not completed since. */
  readonly due = new Set<string>();
  readonly startedNames: string[] = [];
  readonly visited = new Set<string>();
  private count = 0;

  do(step: Step) {
    const before = this.instance;
    this.instance = step(before);
    this.visited.add(stateOf(this.instance).is);
    const violations = this.violations(before);
    if (violations.length > 0) throw new Error(`These do not hold: ${violations.join('; ')}`);
  }

  edit(plans: string[], valid: boolean) {
    this.unread = { plans: [...this.unread.plans, ...plans], valid };
    this.do(edit({ parameters: { N: ++this.count } }));
  }

  trigger(plan: string) {
    this.queue.push(pendingRun(`triggered-${++this.count}`, plan));
  }

  fire(plan: string, preempts: boolean) {
    this.queue.push(firing(`fired-${++this.count}`, plan, preempts));
  }

  /** Does the next piece of work. An active run ends in `outcome`. Returns false if there is none left. */
  work(outcome: string): boolean {
    const work = nextWork(this.instance, this.queue);
    const preempting = this.active && nextPreemptingRun(this.instance, this.queue);
    if (!work || work.kind === 'remove') return false;
    if (work.kind === 'observe') this.observe();
    else if (work.kind === 'beginDeletion') this.do(event({ type: 'DeletionStarted', runsCleanup: true }));
    else if (preempting) this.start(preempting.metadata.name);
    else if (this.active) this.end(this.active, outcome);
    else this.start(work.name);
    return true;
  }

  /** What the controller does between runs. */
  check(made: { type: string; plan?: string }) {
    if (stateOf(this.instance).is !== 'RolledOut' || !isRolledOut(this.instance.status ?? {})) return;
    if (made.plan) this.due.add(made.plan);
    this.do(event(made));
  }

  private observe() {
    if (!this.unread.valid) return this.do(refuse);
    const plans = this.unread.plans.splice(0);
    for (const plan of plans) this.due.add(plan);
    this.do(accept(plans));
  }

  private start(name: string) {
    const queued = this.queue.find(({ metadata }) => metadata.name === name);
    this.queue = this.queue.filter((run) => run !== queued);
    this.paused = this.active;
    this.active = started(this.instance, queued ?? pendingRun(name, this.instance.status?.owed?.[0] ?? ''));
    this.startedNames.push(name);
    this.do(event({ type: 'RunStarted', run: this.active }));
  }

  private end(run: PlanRun, outcome: string) {
    [this.active, this.paused] = [this.paused, undefined];
    if (outcome === 'COMPLETE' && run.status?.inputs?.lifecycle) this.due.delete(run.spec.plan);
    this.do(event(outcome === 'deleted' ? { type: 'RunDeleted' } : runEnded(run, outcome)));
  }

  private preemptionInvariants() {
    const { status = {} } = this.instance;
    return {
      'the status names the active run and the paused one':
        status.activeRun === this.active?.metadata.name &&
        status.preemption?.pausedRun === this.paused?.metadata.name,
      'a preempting run is never paused': !this.paused?.spec.trigger?.preempt,
      "a trigger's run is no part of a rollout": !(
        this.active?.spec.trigger && this.active.status?.inputs?.lifecycle
      ),
    };
  }

  private violations({ status: before = {} }: Instance): string[] {
    const { status = {} } = this.instance;
    const { owed, revision, conditions } = { owed: [], revision: 0, conditions: [], ...status };
    const holding = conditions.filter((each) => each.status === 'True').map(({ type }) => type);
    const outlooks = holding.filter((type) => type !== 'Drifted');
    const invariants = {
      'Ready means that all is rolled out':
        !holding.includes('Ready') ||
        (isRolledOut(status) && !status.failedChecks && status.previous === status.target),
      'one of Ready, Reconciling and Stalled holds': outlooks.length === Math.min(conditions.length, 1),
      'no plan that was called for is lost':
        status.deleting || [...this.due].every((plan) => owed.includes(plan)),
      'previous moves only when nothing is owed': status.previous === before.previous || owed.length === 0,
      'a failed run belongs to an owed plan': !status.failedRun || owed.length > 0,
      ...this.preemptionInvariants(),
      'the revision never falls': revision >= (before.revision ?? 0),
      'the state agrees with isLifecycleRun':
        (stateOf(this.instance).is === 'RunningOwedPlan') === Boolean(this.active?.status?.inputs?.lifecycle),
    };
    return Object.keys(invariants).filter((name) => !invariants[name]);
  }
}

type Action = [name: string, act: (world: World) => unknown];
const anyOf = (weight: number, ...actions: Action[]) => ({ weight, arbitrary: fc.constantFrom(...actions) });
const works = (outcome: string): Action => [`work ${outcome}`, (world) => world.work(outcome)];
const does = (name: string, step: Step): Action => [name, (world) => world.do(step)];
const checks = (made): Action => [made.type, (world) => world.check(made)];

const anyAction = fc.oneof(
  anyOf(18, works('COMPLETE')),
  anyOf(6, works('FAILED'), works('CANCELLED'), works('deleted')),
  anyOf(
    4,
    ...[[], ['scale'], ['upgrade', 'deploy']].map((plans): Action => [
      `edit ${plans.join()}`,
      (world) => world.edit(plans, true),
    ]),
    ['bad edit', (world) => world.edit(['scale'], false)],
  ),
  anyOf(4, ...PLANS.map((plan): Action => [`trigger ${plan}`, (world) => world.trigger(plan)])),
  anyOf(
    3,
    ...['deploy', 'backup'].flatMap((plan) =>
      [true, false].map((preempts): Action => [
        `fire ${plan} ${preempts}`,
        (world) => world.fire(plan, preempts),
      ]),
    ),
  ),
  anyOf(
    4,
    checks({ type: 'HealthChecked' }),
    checks({ type: 'HealthChecked', problem: 'no pod is ready' }),
    checks({ type: 'DriftChecked', drift: { is: 'drifted', message: 'changed' } }),
    checks({ type: 'RepairRequested', plan: 'deploy' }),
    does('block', event({ type: 'Blocked', message: 'missing' })),
    does('wait', event({ type: 'RunWaiting', cause: 'no such image' })),
  ),
  anyOf(
    1,
    does('delete', markDeleted),
    does('delete', markDeleted),
    does('drop finalizer', withMetadata({ finalizers: [] })),
  ),
);
const anyHistory = fc.array(anyAction, { maxLength: 40, size: 'max' });
const options = { seed: 13, numRuns: 200 };

function play(actions: Action[]): World {
  const world = new World();
  for (const [, act] of actions) act(world);
  return world;
}

test('the invariants hold in every state, and no run starts twice', () => {
  const visited = new Set<string>();
  fc.assert(
    fc.property(anyHistory, (actions) => {
      const world = play(actions);
      expect(world.startedNames).toEqual([...new Set(world.startedNames)]);
      for (const state of world.visited) visited.add(state);
    }),
    options,
  );
  expect([...visited].sort()).toEqual(STATES);
});

test('whatever has happened, a valid change whose runs complete makes a live Instance Ready', () => {
  const withoutDeletion = anyHistory.map((actions) => actions.filter(([name]) => name !== 'delete'));
  fc.assert(
    fc.property(withoutDeletion, (actions) => {
      const world = play(actions);
      world.edit(['deploy'], true);
      for (let steps = 0; world.work('COMPLETE'); steps++) expect(steps).toBeLessThan(100);
      expect(conditionOf(world.instance.status, 'Ready')).toMatchObject({ status: 'True' });
      expect([...world.due]).toEqual([]);
    }),
    options,
  );
});
