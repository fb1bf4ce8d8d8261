import { expect, test } from 'vitest';
import { FleetAdvice } from '../../../cli/output/fleet/advice.ts';

function runOf(state: string, task = {}) {
  const steps = [{ name: 'app', state, tasks: [{ name: 'app', state, ...task }] }];
  const inputs = { lifecycle: true, values: { operatorVersion: 'v2' }, previous: { operatorVersion: 'v1' } };
  return {
    metadata: { name: 'r1', namespace: 'eu' },
    spec: { instance: 'shop', plan: 'deploy' },
    status: { state, inputs, phases: [{ name: 'main', steps }] },
  };
}

test.for([
  [undefined, ['update', 'rollback', 'plan resume']],
  [{ state: 'complete' }, ['plan status']],
  [{ state: 'notBegun' }, ['plan status']],
  [{ state: 'unfinished' }, ['plan status', 'plan resume']],
] as const)('the advice after a failed rollout whose rollback is %j', ([rollback, commands]) => {
  const advice = new FleetAdvice();
  advice.saw(runOf('FAILED'));
  const item = { namespace: 'eu', instance: 'shop', state: 'failed', step: 'rollout', run: 'r1', rollback };
  expect(advice.linesFor([item]).map(([text]) => /kplan (.*?) -/.exec(text)[1])).toEqual(commands);
});

test('an open approval is announced once', () => {
  const advice = new FleetAdvice();
  const run = runOf('AWAITING_APPROVAL', { approval: 'a' });
  expect([...advice.saw(run), ...advice.saw(run)]).toEqual([
    ['eu/shop waits for approval. To continue: kplan plan approve --instance shop -n eu'],
  ]);
});
