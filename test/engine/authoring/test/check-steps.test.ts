import { expect, test } from 'vitest';
import { checkSteps } from '../../../../engine/authoring/test/check-steps.ts';

const kill = { kill: { role: 'leader' } };
const exec = { exec: { pod: 'a', command: ['true'] } };
const started = { update: {}, wait: false };
const awaitUpdate = { await: { step: 'update' } };
const awaitTrigger = { await: { trigger: 'down' } };

test.for<[object[], string?]>([
  [[started, kill, awaitTrigger, awaitUpdate]],
  [[{ ...exec, fault: true }, awaitTrigger]],
  [[{ outputs: { A: 'state.leader' } }, { delete: { kind: 'Service', name: 'a' } }]],
  [[exec, awaitTrigger], 'no earlier step is a fault'],
  [[awaitTrigger, kill], 'no earlier step is a fault'],
  [[started], 'nothing checks how this step ends'],
  [[started, started, awaitUpdate], 'another update is under way'],
  [[started, awaitUpdate, awaitUpdate], 'no earlier step named update'],
  [[{ ...started, expect: { state: 'FAILED' } }, awaitUpdate], 'put expect on the step that awaits it'],
  [[{ await: {} }], 'either step or trigger'],
  [[{ kill: {} }], 'by exactly one of: pod, role, selector'],
  [[{ kill: { pod: 'a', role: 'b' } }], 'by exactly one of'],
  [[{ delete: { kind: 'Service', role: 'b' } }], 'by exactly one of: name, selector'],
  [[{ ...kill, expect: { exitCode: 1 } }], 'need an exec step'],
  [[{ ...exec, expect: { error: 'a' } }], 'only exitCode and output'],
  [[{ render: {}, within: '1s' }], 'a render step takes no within'],
  [[{ assert: [{ task: 'a' }] }], 'only a render step'],
  [[{ assert: [{ that: 'true' }] }], 'either kind or task'],
])('%j: %s', ([steps, problem]) => {
  const problems: string[] = [];
  checkSteps({ name: 'test', steps }, (_path, message) => problems.push(message));
  expect(problems).toHaveLength(problem ? 1 : 0);
  expect(problems.join()).toContain(problem ?? '');
});
