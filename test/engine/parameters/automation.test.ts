import { expect, test } from 'vitest';
import { automationOf } from '../../../engine/parameters/automation.ts';
import { named, packageOf, scopeOf } from '../package/prediction/fixture.ts';

const trigger = (name: string, enabled?: string) => ({
  name,
  enabled,
  watch: { apiVersion: 'v1', kind: 'Pod', name: 'p' },
  when: 'object == null',
  plan: 'other',
});

const pkg = packageOf({
  apply: { a: named('a') },
  tasks: { note: ['Remember', { primary: 'db-0' }] },
  plans: { deploy: ['a', 'note'] },
  operator: {
    triggers: [trigger('always'), trigger('later', 'has(state.primary) && params.ON')],
    roles: [{ statefulSet: '{{#if params.ON}}{{state.primary}}{{/if}}', role: "'primary'" }],
  },
});

test.each([
  [true, { triggers: ['always', 'later'], hasRoles: true }],
  [false, { triggers: ['always'] }],
])('only what the values can switch on is left to the controller: ON is %s', async (ON, expected) => {
  expect(await automationOf(pkg, scopeOf(pkg, { ON }))).toEqual(expected);
});
