import { expect, test } from 'vitest';
import { judge } from '../../../../engine/health/judge.ts';
import { visiblePart } from '../../../../engine/health/rules/object-expression.ts';
import { scopeWith } from '../../template/fixture.ts';
import { condition, object } from '../sample-objects.ts';

const scope = scopeWith({ SIZE: 3 });
const by = (...healthRules) => ({ rules: { healthRules, scope } });
const rule = {
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  healthy: 'object.status.members == params.SIZE',
  failed: 'object.status.phase == "Broken"',
};

test.each([
  [undefined, 'waiting', 'is not there yet'],
  [
    { members: 2, conditions: [condition('Degraded', 'True', { message: 'one is down' })] },
    'waiting',
    'one is down',
  ],
  [{ members: 2, conditions: [condition('Ready')] }, 'waiting', rule.healthy],
  [{ members: 3 }, 'healthy', 'health rule'],
  [{ members: 3, phase: 'Broken' }, 'failed', rule.failed],
  [{ members: 3, phase: 'Broken', observedGeneration: 1 }, 'waiting', 'has not seen'],
])("a package's rule judges status %j as %s", (status, state, reason) => {
  const verdict = judge(object('example.com/v1/Widget', { status }), {}, by(rule));
  expect(verdict).toEqual({ state, reason: expect.stringContaining(reason) });
});

test('a rule can make a built-in one stricter, but never pass what that refuses', () => {
  const job = (...conditions) => object('batch/v1/Job', { status: { conditions } });
  const always = (healthy: string) => by({ apiVersion: 'batch/v1', kind: 'Job', healthy });
  expect(judge(job(condition('Failed')), {}, always('true')).state).toBe('failed');
  expect(judge(job(), {}, always('true')).state).toBe('waiting');
  expect(judge(job(condition('Complete')), {}, always('false')).state).toBe('waiting');
  expect(judge(job(condition('Complete')), {}, always('true')).state).toBe('healthy');
});

test('a wrong expression is an error, not a wait', () => {
  const widget = object('example.com/v1/Widget', { status: { members: 'three' } });
  expect(() => judge(widget, {}, by(rule))).toThrow('object.status.members');
});

test("expressions see a Secret's keys, and its values nowhere", () => {
  const value = btoa('hunter2-hunter2');
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': '{"stringData":{"password":"hunter2-hunter2"}}',
    'example.com/original': `{"data":{"password":"${value}"}}`,
    note: 'kept',
  };
  const secret = object('v1/Secret', { metadata: { annotations }, data: { password: value } });
  const visible = visiblePart(secret);
  expect([visible.data, visible.metadata.annotations]).toEqual([{ password: '' }, { note: 'kept' }]);
  expect(secret.data.password).toBe(value);
});
