import { expect, test } from 'vitest';
import { configMap, findingsOf, packageFiles } from '../fixture.ts';

const remember = (spec: object) => ({ name: 'note', kind: 'Remember', spec });
const exec = (spec: object) => ({ name: 'do', kind: 'Exec', spec: { command: ['true'], ...spec } });
const reading = (tag: string) => configMap(`{a: '${tag}'}`);
const noteFirst = { tasks: ['note', 'app'] };
const roles = (role: string, statefulSet = 'db') => ({ operator: { roles: [{ statefulSet, role }] } });
const parameters = [{ name: 'PASSWORD', secret: true }];

test.each([
  [
    'a key that is stored and then read',
    { app: reading('{{state.a}}'), tasks: [remember({ a: 1 })], step: noteFirst },
  ],
  [
    'a key that is read with a default first',
    { app: reading('{{default state.a 1}}'), tasks: [remember({ a: 1 })] },
  ],
  [
    'a key that only a role reads',
    {
      ...roles("pod.metadata.name == state.a ? 'a' : ''"),
      tasks: [remember({ a: 'x' }), exec({ role: 'a' })],
    },
  ],
])('%s is fine', async (_name, parts) => {
  expect(await findingsOf(packageFiles(parts))).toEqual([]);
});

test.each([
  [
    { app: reading('{{state.primry}}'), tasks: [remember({ primary: 'a' })] },
    /^error templates\/app.yaml:4:\d+: no Remember task stores state.primry \(did you mean primary/,
  ],
  [{ step: { when: 'has(state.old)' } }, /^warning operator.yaml:\d+:\d+: no Remember task stores state.old/],
  [{ tasks: [remember({ a: 1 })] }, /^warning operator.yaml:\d+:\d+: unused key a of state/],
  [
    { tasks: [remember({ a: { b: ['{{base64 params.PASSWORD}}'] } })], parameters },
    /^error operator.yaml:\d+:\d+: a secret may go only/,
  ],
  [
    {
      tasks: [remember({ a: '{{variables.word}}' })],
      operator: { variables: { word: 'params.PASSWORD + "x"' } },
      parameters,
    },
    /^error operator.yaml:\d+:\d+: a secret may go only/,
  ],
  [{ tasks: [remember({ '{{instance.name}}': 1 })] }, /^error operator.yaml:\d+:\d+: a key of state must/],
  [
    { app: reading('{{state.a}}'), tasks: [remember({ a: 1 })] },
    /^warning templates\/app.yaml:4:\d+: plan deploy changes state.a after it has applied this/,
  ],
  [{ tasks: [exec({ role: 'primary' })] }, /^error .* the package declares no roles/],
  [{ tasks: [exec({})] }, /^error .* an Exec needs pod, pods, role or selector/],
  [{ tasks: [exec({ pod: 'a', within: '1s' })] }, /^error .* within goes only with pods/],
  [{ tasks: [exec({ pods: ['a'], until: 'true' })] }, /^error .* an Exec with pods takes no until/],
  [{ tasks: [exec({ pod: 'a', selector: 'a=b' })] }, /^error .* takes pod or selector, not both/],
  [
    { tasks: [{ name: 'typo', kind: 'Apply', spec: { resources: ['ap.yaml'] } }, remember({ a: 1 })] },
    /^error operator.yaml:\d+:\d+: unknown template ap.yaml/,
  ],
  [roles('run.plan'), /^error .* they cannot read run/],
  [roles("'a'", '{{run.id}}'), /^error .* they cannot read run/],
  [roles('pods.name'), /^error .* unknown name pods/],
  [{ ...roles('params.PASSWORD'), parameters }, /^error .* must not be made from a secret/],
])('%j gives %s', async (parts, expected) => {
  expect(await findingsOf(packageFiles(parts))).toContainEqual(expect.stringMatching(expected));
});

test.each([
  ['a fixed value', '{{instance.name}}-0', undefined, 1],
  ['a fixed value with a guard', '{{instance.name}}-0', '!has(state.a)', 0],
  ['a value from the state', '{{default state.a 1}}', undefined, 0],
])('a deploy that stores %s in a key that a failover changes', async (_name, a, when, warnings) => {
  const plans = {
    deploy: {
      steps: [
        { ...remember({ a }), when },
        { name: 'app', tasks: ['app'] },
      ],
    },
    failover: { steps: [{ ...remember({ a: 'other' }), name: 'move' }] },
  };
  const findings = await findingsOf(packageFiles({ operator: { plans } }));
  const reset = /^warning operator.yaml:\d+:\d+: plan deploy can run again.*when: '!has\(state.a\)'/;
  expect(findings.filter((each) => reset.test(each))).toHaveLength(warnings);
});
