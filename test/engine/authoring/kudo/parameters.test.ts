import { describe, expect, test } from 'vitest';
import { convert, convertBody, HEAD } from './convert.ts';

describe('a type is inferred only where nothing that worked is lost', () => {
  test.each([
    ['3', 'replicas: {{ .Params.P }}', { type: 'integer', default: 3 }],
    ['3', 'a: x{{ add .Params.P 1 }}', { type: 'integer', default: 3 }],
    ['0.5', 'ratio: {{ .Params.P }}', { type: 'number', default: 0.5 }],
    ['1', 'cpu: {{ .Params.P }}', { type: 'quantity', default: '1' }],
    ['1Gi', 'memory: {{ .Params.P }}', { type: 'quantity', default: '1Gi' }],
    ['false', 'a: x{{ if eq .Params.P "true" }}y{{ end }}', { type: 'boolean', default: false }],
    [true, 'a: x{{ .Params.P }}', { type: 'boolean', default: true }],
    // It may be 0.5 tomorrow.
    ['1', 'a: ratio={{ .Params.P }}', { default: '1' }],
    ['1', 'maxUnavailable: {{ .Params.P }}', { default: '1' }],
    ['3', 'a: {{ if .Params.P }}{{ .Params.P }}{{ end }}', { default: '3' }],
    ['3', 'a: {{ if ne .Params.P "auto" }}{{ .Params.P }}{{ end }}', { default: '3' }],
    ['true', 'a: x{{ if eq .Params.P "auto" }}y{{ end }}', { default: 'true' }],
    ['0644', 'mode: {{ .Params.P }}', { default: '0644' }],
    ['9223372036854775807', 'a: x{{ .Params.P }}', { default: '9223372036854775807' }],
  ])('%j in %s', (value, line, expected) => {
    const { parsed } = convertBody(`${line}\n`, [{ name: 'P', default: value }]);
    expect(parsed().parameters).toEqual([{ name: 'P', ...expected }]);
  });
});

test('text that stays text still renders as the number that it holds', () => {
  const parameters = [
    { name: 'P', default: '1' },
    { name: 'MODE', default: '0644' },
  ];
  const { fields } = convertBody('maxUnavailable: {{ .Params.P }}\nmode: {{ .Params.MODE }}\n', parameters);
  expect(fields()).toEqual({ maxUnavailable: 1, mode: 0o644 });
  expect(fields({ P: '25%' }).maxUnavailable).toBe('25%');
});

test.each([
  [{}, {}],
  [{ required: false }, { default: '' }],
  [
    { type: 'integer', required: false },
    { type: 'integer', required: false },
  ],
  [
    { type: 'integer', default: '2', enum: [1, 2] },
    { type: 'integer', default: 2, enum: [1, 2] },
  ],
  [
    { required: false, enum: ['a'] },
    { default: '', enum: ['a', ''] },
  ],
  [{ type: 'array' }, { type: 'array', default: [] }],
  [
    { type: 'map', default: { a: 1 } },
    { type: 'map', default: { a: 1 } },
  ],
  [
    { default: 'a', trigger: 'not-allowed' },
    { default: 'a', immutable: true },
  ],
  [
    { default: 'a', trigger: 'deploy', immutable: true },
    { default: 'a', trigger: 'deploy', immutable: true },
  ],
  [
    { displayName: 'P', description: 'no', hint: 'x' },
    { displayName: 'P', description: 'no' },
  ],
])('the declaration %j becomes %j', (kudo, expected) => {
  const { parsed, problems } = convertBody('', [{ name: 'P', ...kudo }]);
  expect(problems).toEqual([]);
  expect(parsed().parameters).toEqual([{ name: 'P', ...expected }]);
});

test('an optional number without a value is empty, false and 0, as it was', () => {
  const body = 'a: x{{ .Params.P }}{{ if .Params.P }}set{{ end }}{{ add .Params.P 1 }}\n';
  const { fields } = convertBody(body, [{ name: 'P', type: 'integer', required: false }]);
  expect([fields().a, fields({ P: 0 }).a]).toEqual(['x1', 'x0set1']);
});

test('comments are kept, and what changes is reported with its line', () => {
  const { files, problems, conversions, render } = convert({
    parameters: [
      'parameters:',
      '  # The size',
      '  - name: jvm.heap',
      '    default: 2000000',
      '    trigger: resize',
      '    group: advanced',
    ].join('\n'),
    templates: { 't.yaml': `${HEAD}a: -Xmx{{ index .Params "jvm.heap" }}\n` },
  });
  expect(files['params.yaml']).toContain('  # The size\n  - name: jvm_heap\n');
  expect(render('t.yaml')[0].a).toBe('-Xmx2000000');
  expect(problems).toEqual([
    'params.yaml:3: this parameter is now named jvm_heap',
    'params.yaml:5: there is no plan resize, so a change now runs update, or else deploy',
  ]);
  expect(conversions).toEqual([
    'params.yaml:6: group is left out: it means nothing to kplan',
    expect.stringMatching(/^params.yaml:4: a large unquoted default keeps its digits/),
  ]);
});
