import { expect, test } from 'vitest';
import { assertNotOutdated } from '../../../../engine/run/pause/outdated-state.ts';
import { acceptChanges, endPause, markPaused } from '../../../../engine/run/pause/paused-status.ts';
import { Templates } from '../../../../engine/template/templates.ts';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

test('no deadline counts during a pause, however deep it is and however many runs preempt', () => {
  const step = (more) => ({ state: 'IN_PROGRESS', attempt: 1, deadline: at(50), tasks: [], ...more });
  const steps = [step({ call: { deadline: at(60) } }), step({ state: 'AWAITING_APPROVAL' })];
  const status = { deadline: at(70), phases: [{ steps }], outputs: { a: { deadline: at(1) } } };
  markPaused(status, 'first', 'paused', 10_000);
  markPaused(status, 'second', 'paused', 60_000);
  endPause(status, 110_000);
  endPause(status, 500_000);
  expect(
    [status, steps[0], steps[0].call, steps[1], status.outputs.a].map(({ deadline }) => deadline),
  ).toEqual([170, 150, 160, 50, 1].map(at));
  expect(status.pause).toBeUndefined();
});

const none = new Set<string>();
const templates = new Templates(
  {},
  { params: none, args: new Set(['TO']), tasks: new Set(['before', 'since']) },
);

test.for([
  ['the value that the repair stored', '{{outputs.before.X}}', 'b', 0, true],
  ['an output from before the repair', '{{outputs.before.X}}', 'a', 0, false],
  ['an output from after it', '{{outputs.since.X}}', 'a', 0, true],
  ['both', '{{outputs.since.X}}{{outputs.before.X}}', 'a', 0, false],
  ['a value made from the state', '{{state.other}}', 'a', 0, true],
  ['a fixed value', '{{instance.name}}-0', 'a', 0, false],
  ['an argument of a plan that was called before', '{{args.TO}}', 'a', 5, false],
  ['an argument of a plan that was called since', '{{args.TO}}', 'a', 15, true],
] as const)(
  'after a repair, whether Remember may store %s',
  async ([, template, value, calledAt, isAllowed]) => {
    const task = { name: 'note', kind: 'Remember', spec: { primary: template } } as const;
    const tasks = [
      { name: 'before', kind: 'Exec', state: 'COMPLETE', startedAt: at(5) },
      { name: 'since', kind: 'Exec', state: 'COMPLETE', startedAt: at(15) },
      { name: 'note', kind: 'Remember', state: 'IN_PROGRESS' },
    ];
    const call = { plan: 'switchover', startedAt: at(calledAt), phases: [{ steps: [{ tasks }] }] };
    const status = { phases: [{ steps: [{ call }] }] };
    acceptChanges(
      status,
      { name: 'repair', stateBefore: { primary: 'a' }, stateAfter: { primary: 'b' } },
      10_000,
    );
    const remember = () =>
      assertNotOutdated({ status, templates }, task, { primary: value }, { primary: 'b' });
    const outcome = await Promise.resolve()
      .then(remember)
      .then(() => 'stored', String);
    expect(outcome).toContain(isAllowed ? 'stored' : 'run repair changed state.primary');
  },
);
