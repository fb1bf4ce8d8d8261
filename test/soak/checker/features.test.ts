// The checker's rules for called plans, undo, state, triggers and preemption. Each breach must give its own finding.
import { expect, test } from 'vitest';
import { type Plan, simpleStep, stateStep, type Step } from '../plans.ts';
import { check } from './check.ts';
import type { Story, Write } from './evidence.ts';

const planOf = (steps: Step[], last?: Step[]): Plan => ({ phases: [{ name: 'main', steps }], finally: last });
const undone = (name: string, kind: 'mark' | 'remember' = 'mark') => ({
  undo: [simpleStep(`un-${name}`, kind)],
});
const call = (tag: string, more = {}) => ({ name: tag, tasks: [], call: { plan: 'inner', tag }, ...more });
const last = [simpleStep('last', 'mark')];
const plans = {
  undoing: planOf(
    [
      simpleStep('a', 'mark', undone('a')),
      simpleStep('b', 'mark', undone('b', 'remember')),
      simpleStep('c', 'job'),
    ],
    last,
  ),
  calling: planOf(
    [simpleStep('a', 'job'), call('c1', undone('c1')), call('c2'), simpleStep('c', 'job')],
    last,
  ),
  inner: {
    ...planOf([simpleStep('x', 'job', undone('x')), simpleStep('y', 'remember')], [simpleStep('z', 'mark')]),
    called: true,
  },
  backup: planOf([simpleStep('a', 'mark'), simpleStep('b', 'mark')]),
  urgent: planOf([stateStep('urgent')]),
  routine: planOf([stateStep('routine')]),
};

const inputs = { generation: 1, values: { operatorVersion: 's1-v1', parameters: { A: 0, B: 0 } } };

/** The writes of one run. */
function runOf(run: string, plan: string, trigger?: string) {
  const record = (status: object) => ({
    resource: 'planruns',
    name: run,
    planRun: { plan, trigger, ...status },
  });
  const mark = (task: string, item = '') => ({ resource: 'configmaps', name: task + item, run, task, item });
  const job = (task: string, item = '', outcome = 'succeeded') => [
    { ...mark(task, item), resource: 'jobs', verb: 'create' },
    { ...mark(task, item), resource: 'pods', by: 'kubernetes', outcome },
  ];
  return {
    mark,
    job,
    made: record({}),
    queued: record({ state: 'PENDING' }),
    skipped: record({ state: 'SKIPPED' }),
    forced: record({ cancel: 'force' }),
    is: (state = 'IN_PROGRESS', more = {}) => record({ state, inputs, ...more }),
    note: (task: string, item = '') => ({ entry: `${run}/${task}/${item};` }),
    repair: { entry: `${run}/${plan}-state/;`, repairs: plan },
  };
}

/** Each `entry` becomes a write of the Instance, with the state so far. */
function findingsOf(events: object[], more = {}) {
  let stored = { log: '' };
  const writes = events.flat(9).map((event: { entry?: string; repairs?: string }, index) => {
    const { entry, repairs } = event;
    if (entry) stored = { ...stored, log: stored.log + entry };
    if (repairs) stored = { ...stored, [repairs]: (stored[repairs] ?? 0) + 1 };
    const write = entry ? { resource: 'instances', name: 's1', state: stored } : event;
    return { at: index + 1, by: 'kplan', verb: 'update', ...write } as Write;
  });
  const story: Story = { name: 's1', plans, writes, checkpoints: [], leftObjects: [], leftRuns: [], ...more };
  return check(story).map(({ defect, detail }) => `${defect}: ${detail}`);
}

const u = runOf('u', 'undoing');
const twoSteps = [u.is(), u.mark('a'), u.mark('b')];
const failure = [twoSteps, u.job('c', '', 'failed')];
const [undoA, undoB, failed] = [u.mark('un-a'), u.note('un-b'), [u.mark('last'), u.is('FAILED')]];

const c = runOf('c', 'calling');
const called = (tag: string) => [c.job('x', tag), c.note('y', tag), c.mark('z', tag)];
const firstCall = [c.is(), c.job('a'), called('c1')];
const completed = [c.job('c'), c.mark('last'), c.is('COMPLETE')];
const callerFails = [firstCall, called('c2'), c.job('c', '', 'failed')];
const calleeStops = [firstCall, c.job('x', 'c2')];
const undoC1 = [c.mark('un-c1'), c.mark('un-x', 'c1'), c.mark('last'), c.is('FAILED')];

const fault = (trigger: string, more: object) => ({
  resource: 'configmaps',
  name: `s1-fault-${trigger}`,
  by: 'user',
  ...more,
});
const raise = (trigger: string, number = 1) => fault(trigger, { data: { number: String(number) } });
const heal = (trigger: string) => fault(trigger, { verb: 'delete' });
const [r1, r2, p] = [
  runOf('r1', 'routine', 'routine'),
  runOf('r2', 'routine', 'routine'),
  runOf('p', 'urgent', 'urgent'),
];
const ran = (run: typeof p) => [run.is(), run.repair, run.is('COMPLETE')];
const repaired = [raise('routine'), r1.made, ran(r1)];
const state = (stored: object) => ({ resource: 'instances', name: 's1', state: stored });

const [b, queued] = [runOf('b', 'backup'), runOf('q', 'backup')];
const fired = [b.is(), b.mark('a'), raise('urgent'), p.made];
const paused = [fired, b.is('IN_PROGRESS', { pausedBy: 'p' })];
const goesOn = [b.is(), b.mark('b'), b.is('COMPLETE')];
const whole = [queued.is(), queued.mark('a'), queued.mark('b'), queued.is('COMPLETE')];
const stuck = { stuck: 'no progress' };

test.for<[string, object[]]>([
  ['undo in reverse order, and then finally', [failure, undoB, undoA, failed]],
  ['a step that was stopped after its write, and not undone', [twoSteps, undoA, failed]],
  ['a forced cancel that stops the undoing', [failure, undoB, u.forced, failed]],
  ['a failure in finally, which undoes nothing', [twoSteps, u.job('c'), u.is('FAILED')]],
  ['one plan called twice', [firstCall, called('c2'), completed]],
  ['the undoing of completed calls', [callerFails, c.mark('un-x', 'c2'), undoC1]],
  ['a called plan that undoes itself', [calleeStops, c.mark('un-x', 'c2'), c.mark('z', 'c2'), undoC1]],
  ['a firing for each fault', [repaired, raise('routine', 2), r2.made, ran(r2)]],
  ['a firing after a run that failed', [raise('routine'), r1.made, r1.is('FAILED'), r2.made, ran(r2)]],
  ['a late firing that does nothing', [raise('routine'), heal('routine'), r1.made, r1.skipped]],
  ['a fault that heals just as its run starts', [raise('routine'), r1.made, heal('routine'), ran(r1)]],
  ['a run that pauses and goes on', [paused, ran(p), goesOn, whole]],
  ['a run that began before the executor knew of a firing', [fired, goesOn, whole, ran(p)]],
])('the checker passes %s', ([, events]) => {
  expect(findingsOf(events)).toEqual([]);
});

test.for<[string, RegExp, object[], object?]>([
  [
    'undo in a COMPLETE run',
    /^wrong undo.*yet the run is COMPLETE/,
    [twoSteps, u.job('c'), undoB, u.mark('last'), u.is('COMPLETE')],
  ],
  [
    'undo of a step that never ran',
    /^wrong undo.*mark b was not done/,
    [u.is(), u.mark('a'), undoB, undoA, failed],
  ],
  [
    'undo in the order of the steps',
    /^wrong undo.*of b went on after that of a/,
    [failure, undoA, undoB, failed],
  ],
  ['undo after finally', /^wrong undo.*after finally/, [failure, undoB, u.mark('last'), undoA]],
  ['undo beside a Job', /^wrong undo.*still went on/, [twoSteps, u.job('c')[0]!, undoB]],
  ['undo left out', /^wrong undo.*un-a never ran/, [failure, undoB, failed]],
  [
    'undo left out for the last step',
    /^wrong undo.*un-b never ran/,
    [twoSteps, u.is('IN_PROGRESS', { steps: [{ name: 'b', state: 'COMPLETE' }] }), undoA, failed],
  ],
  [
    'undo left out after the final check',
    /^wrong undo.*un-a never ran/,
    [twoSteps, u.job('c'), u.is('IN_PROGRESS', { stoppedEarly: true }), undoB, failed],
  ],
  ['undo twice', /^ran twice.*un-b/, [failure, undoB, undoB, undoA, failed]],
  ['undo left out in a called plan', /^wrong undo.*un-x\[c2\] never ran/, [callerFails, undoC1]],
  [
    "a called plan's undo before its calling step's",
    /^wrong undo.*of c1 went on after that of x\[c1\]/,
    [callerFails, c.mark('un-x', 'c2'), c.mark('un-x', 'c1'), c.mark('un-c1')],
  ],
  [
    "undo after a stopped call's finally",
    /^wrong undo.*after finally/,
    [calleeStops, c.mark('z', 'c2'), c.mark('un-x', 'c2')],
  ],
  ['a call before its step', /^broken order.*x\[c1\] began before job a/, [c.is(), called('c1')]],
  [
    'a step that does not wait for a call',
    /^broken order.*job c began before remember y\[c2\]/,
    [calleeStops, c.job('c')],
  ],
  [
    'called steps out of order',
    /^broken order.*y\[c2\] began before job x\[c2\]/,
    [firstCall, c.note('y', 'c2')],
  ],
  [
    'a call with the wrong argument',
    /^broken order.*xuntagged was not to be/,
    [firstCall, called('untagged')],
  ],
  ['a call made twice', /^second Job.*x\[c1\]/, [firstCall, called('c1')]],
  ['a call left out', /^false COMPLETE.*x\[c2\]/, [firstCall, completed]],
  ['a log that is lost', /^lost state.*log went/, [repaired, state({ routine: 1 })]],
  ['a log that is overwritten', /^lost state.*log went/, [state({ log: 'a;b;' }), state({ log: 'a;c;' })]],
  ['a count that goes back', /^lost state.*from 2 to 1/, [state({ urgent: 2 }), state({ urgent: 1 })]],
  ['a firing with no fault', /^wrong firing.*no fault/, [raise('urgent'), r1.made]],
  ['a firing after its repair', /^wrong firing.*r2 fired with no fault/, [repaired, r2.made]],
  ['a doubled firing', /^wrong firing.*before r1 had ended/, [raise('routine'), r1.made, r2.made]],
  ['a lost firing', /^wrong firing.*never fired/, [repaired, raise('routine', 2)], stuck],
  [
    'a run for a fault that had healed',
    /^wrong firing.*was false/,
    [raise('routine'), heal('routine'), r1.made, ran(r1)],
  ],
  [
    'a run for a fault that healed in the queue',
    /^wrong firing.*was false/,
    [b.is(), b.mark('a'), raise('routine'), r1.made, heal('routine'), goesOn, ran(r1)],
  ],
  ['a preemption with no pause', /^wrong preemption.*b was not paused/, [fired, ran(p)]],
  ['a paused run that writes', /^wrong preemption.*b wrote b/, [paused, p.is(), p.repair, b.mark('b')]],
  [
    'a queued run that goes first',
    /^wrong preemption.*q went before/,
    [fired, p.queued, goesOn, whole, ran(p)],
  ],
  ['a run that is never interrupted', /^wrong preemption.*never interrupted b/, [fired], stuck],
  ['a paused run that stays so', /^wrong preemption.*b never went on/, [paused, ran(p)], stuck],
])('the checker finds %s', ([, finding, events, more]) => {
  expect(findingsOf(events, more)).toContainEqual(expect.stringMatching(finding));
});
