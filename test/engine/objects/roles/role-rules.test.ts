import { expect, test } from 'vitest';
import { labelChanges, roleOf, statefulSetOf } from '../../../../engine/objects/roles/role-rules.ts';
import { packageOf, scopeOf } from '../../package/prediction/fixture.ts';

const pkg = packageOf({ plans: { deploy: ['look'] } });
const scopeWith = (state) => ({ ...scopeOf(pkg), state });
const podOf = (name: string, role?: string) => ({
  metadata: { name, labels: role ? { 'kplan.dev/role': role } : {} },
});
const RULE = "pod.metadata.name == state.primary ? 'primary' : 'replica'";

test.each([
  [RULE, { primary: 'db-0' }, 'primary'],
  [RULE, { primary: 'db-1' }, 'replica'],
  [RULE, {}, undefined],
  ["''", {}, undefined],
  ["'kplan.dev/role' in pod.metadata.labels ? '' : 'steady'", {}, 'steady'],
])('%s with the state %j gives %s', (role, state, expected) => {
  expect(roleOf({ statefulSet: 'db', role }, podOf('db-0', 'old'), scopeWith(state))).toBe(expected);
});

test.each(["'two words'", 'true', "'-a'"])('the role %s is refused', (role) => {
  expect(() => roleOf({ statefulSet: 'db', role }, podOf('db-0'), scopeWith({}))).toThrow(
    'valid label value',
  );
});

test('a StatefulSet that is named by the state has no roles until that key is stored', () => {
  const rule = { statefulSet: 'db-{{state.colour}}', role: RULE };
  expect(statefulSetOf(rule, pkg, scopeWith({}))).toBeUndefined();
  expect(statefulSetOf(rule, pkg, scopeWith({ colour: 'blue' }))).toBe('db-blue');
});

test.each([
  ['right labels stay', ['primary primary', 'replica replica'], []],
  ['a swap begins with the removals', ['primary replica', 'replica primary'], ['0 -', '1 -']],
  ['a new pod waits for the old holder', ['primary replica', '- primary'], ['0 -']],
  ['then the labels are set', ['- replica', '- primary', '- -'], ['0 replica', '1 primary']],
])('%s', (_name, pods, expected) => {
  const roles = pods.map((text, index) => {
    const [label, role] = text.split(' ').map((word) => (word === '-' ? undefined : word));
    return { pod: podOf(`${index}`, label), role };
  });
  expect(labelChanges(roles).map(({ pod, role }) => `${pod.metadata.name} ${role ?? '-'}`)).toEqual(expected);
});
