import { expect, test } from 'vitest';
import { parseYamlDocuments, readYamlDocuments } from '../../../../engine/template/yaml/read.ts';
import { toYaml } from '../../../../engine/template/yaml/write.ts';
import { refusal } from '../fixture.ts';

const read = (text: string) => parseYamlDocuments(text, 'f.yaml');

test.each([
  ['0644', 420],
  ['0o17', 15],
  ['089', 89],
  ['-0x1F', -31],
  ['1_000', 1000],
  ['1e3', 1000],
  ['yes', true],
  ['n', false],
  ['yEs', 'yEs'],
  ['~', null],
  ['22:22', '22:22'],
  ['.', '.'],
  ['2024-01-01', '2024-01-01'],
  ['1.2.3', '1.2.3'],
  ['"0644"', '0644'],
  ['!!str 1', '1'],
  ['!!int "1"', 1],
  ['9007199254740991', 9_007_199_254_740_991],
])('%s reads as %j', (text, value) => expect(read(`a: ${text}`)).toEqual([{ a: value }]));

test("a manifest's keys get a type as in kubectl, those of kplan's own files do not", () => {
  expect(read('N: 1')).toEqual([{ false: 1 }]);
  expect(readYamlDocuments('N: 1', 'f.yaml')[0].value).toEqual({ N: 1 });
});

test('own keys win over merged ones, and earlier merges over later', () => {
  expect(read('a: &a {k: 1, l: 1}\nb: {l: 3, <<: [*a, {k: 2, m: 2}]}')[0].b).toEqual({ k: 1, l: 3, m: 2 });
});

test('thousands of honest aliases and keys are fine', () => {
  const lines = Array.from({ length: 20_000 }, (_, index) => `k${index}: *a`);
  expect(Object.keys(read(`a: &a [1]\n${lines.join('\n')}`)[0])).toHaveLength(20_001);
});

const bomb = Array.from(
  { length: 30 },
  (_, level) => `l${level + 1}: &l${level + 1} [*l${level}, *l${level}, *l${level}]`,
);

test.each([
  ['a: 1\na: 2', 'f.yaml:2:1: duplicate key a'],
  ['a:\n\tb: 1', 'f.yaml:2:1: invalid YAML: indent with spaces'],
  ['a:\n\u00A0\u00A0b: 1', 'f.yaml:2:1: this line is indented with a no-break'],
  ['when: !params.X', 'f.yaml:1:7: a value that begins with ! is a YAML tag'],
  ['when: ! params.X', 'is a YAML tag'],
  ['when: !has(a.b) && c', 'is a YAML tag'],
  ['pod: {{item}}', 'f.yaml:1:6: an unquoted {{...}} is a YAML map'],
  ['pod: {{item}}-0', 'needs quotes'],
  ['```yaml\na: 1\n```', 'Markdown code fence'],
  ['// note\n{"a": 1}', 'a comment begins with #'],
  ['a:\u00A01\nb: 2', 'f.yaml:1:1: invalid YAML: the colon is followed by a no-break'],
  ['a: 1\nb:2', 'f.yaml:2:1: invalid YAML: write "key: value"'],
  ['a: *b', 'no anchor of this name'],
  ['a: &a [*a]', 'an alias contains itself'],
  ['a: .inf', 'cannot be sent exactly'],
  ['a: \u001B[0m', 'control character U+001B'],
  ['['.repeat(300) + ']'.repeat(300), 'nested more than 200'],
  ['['.repeat(20_000) + ']'.repeat(20_000), 'nested more than 200'],
  [`l0: &l0 x\n${bomb.join('\n')}`, 'expands to more than'],
])('refusal %#', (text, message) => expect(refusal(() => read(text))).toContain(message));

test.each([
  'a: !hunter2',
  'a: *hunter2',
  'a: |hunter2',
  'a: "x"hunter2',
  'a: ]hunter2',
  '%hunter2\na',
  'a: !x!hunter2 b',
])('the error for %j does not quote the text, which may be a secret', (text) =>
  expect(refusal(() => read(text))).not.toContain('hunter2'),
);

test('writing uses no aliases and no folding, and quotes what would change type', () => {
  const shared = { long: 'word '.repeat(40).trim() };
  expect(toYaml([shared, shared, 'on', '0644', '1_0', 'a\nb\n'])).toBe(
    `- long: ${shared.long}\n- long: ${shared.long}\n- "on"\n- "0644"\n- "1_0"\n- |\n  a\n  b\n`,
  );
});
