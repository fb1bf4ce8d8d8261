import { describe, expect, test } from 'vitest';
import { refusal, render, renderObjects, scopeWith, templatesOf, valueOf } from './fixture.ts';

const params = {
  N: 3,
  ZERO: 0,
  S: 'a: b',
  NO: 'false',
  LIST: ['x', 'y'],
  MAP: { b: 2, a: 1 },
  NULL: null,
  TEXT: 'one\ntwo: 2\n',
};

describe('values', () => {
  test.each([
    ['a: {{params.N}}', { a: 3 }],
    ['a: "{{params.N}}"', { a: '3' }],
    ["a: '{{params.S}}'", { a: 'a: b' }],
    ['a: {{params.NO}}', { a: 'false' }],
    ['a: {{params.N}}{{params.N}}', { a: '33' }],
    ['a: {{params.MAP}}\nb: {{params.LIST}}', { a: params.MAP, b: params.LIST }],
    ['a: {{params.NULL}}\nb: "x{{params.NULL}}"', { a: null, b: 'x' }],
    ['a: {{params.TEXT}}', { a: params.TEXT }],
    ['a: |\n  x {{params.TEXT}}\n  y', { a: `x ${params.TEXT}\ny\n` }],
    ['a: >-\n  x\n  {{params.TEXT}}', { a: `x ${params.TEXT}` }],
    ['{{params.S}}: 1\nk-{{params.N}}: 2', { 'a: b': 1, 'k-3': 2 }],
    ['# {{params.TEXT}}\na: 1 # {{params.MAP}}', { a: 1 }],
    ['a: [{{params.N}}, {k: {{params.S}} }]', { a: [3, { k: 'a: b' }] }],
    ['a:\n  <<: {{params.MAP}}\n  b: 9\nc:\n  <<: {{params.NULL}}', { a: { a: 1, b: 9 }, c: {} }],
    ['a: &x {{params.LIST}}\nb: *x', { a: params.LIST, b: params.LIST }],
    ['a: "\\{{ $labels.x }} <&>"', { a: '{{ $labels.x }} <&>' }],
    ['a: {{params.LIST.[1]}}\nb: {{params.LIST.length}}', { a: 'y', b: 2 }],
    ['a: !!str {{params.N}}', { a: '3' }],
  ])('%j', (text, expected) => expect(render(text, params)).toEqual(expected));

  test('a value that looks like a merge key, a token or a template stays text', () => {
    const odd = { K: '<<', T: '\uFDD00\uFDD1', H: '{{params.K}}' };
    expect(render('{{params.K}}: {a: 1}\nb: x{{params.T}}\nc: {{params.H}}', odd)).toEqual({
      '<<': { a: 1 },
      b: `x${odd.T}`,
      c: odd.H,
    });
  });

  test('__proto__ is an ordinary key, and inherited properties are not fields', () => {
    const { a } = render('a:\n  __proto__: {x: 1}\n  {{params.K}}: 2', { K: 'constructor' });
    expect(JSON.stringify(a)).toBe('{"__proto__":{"x":1},"constructor":2}');
    expect(refusal(() => render('a: {{params.MAP.constructor}}', params))).toMatch(/no key constructor/);
  });

  test('changing a rendered object changes neither the scope nor the next rendering', () => {
    const templates = templatesOf(
      { 'templates/t.yaml': 'apiVersion: v1\nkind: X\nmetadata: {name: t, labels: {{params.L}} }' },
      { L: {} },
    );
    const scope = scopeWith({ L: { a: 'b' } });
    templates.renderObjects('t.yaml', scope)[0].metadata.labels.added = 'x';
    expect(templates.renderObjects('t.yaml', scope)[0].metadata.labels).toEqual({ a: 'b' });
    expect(templates.renderObjects('t.yaml', scopeWith({ L: { c: 'd' } }))[0].metadata.labels).toEqual({
      c: 'd',
    });
  });

  test('in a spec, a string that is exactly one expression keeps its type', () => {
    const spec = { a: '{{params.N}}', b: ['x{{params.N}}', 7], '{{params.S}}': '{{params.MAP}}' };
    expect(templatesOf({}, params).renderValue(spec, scopeWith(params))).toEqual({
      a: 3,
      b: ['x3', 7],
      'a: b': params.MAP,
    });
  });
});

describe('blocks', () => {
  test.each([
    [0, 'no'],
    ['', 'no'],
    [[], 'no'],
    [{}, 'no'],
    [null, 'no'],
    ['false', 'yes'],
    ['0', 'yes'],
    [[0], 'yes'],
  ])('#if %j is %s', (X, expected) =>
    expect(valueOf('{{#if params.X}}yes{{else}}no{{/if}}', { X })).toBe(expected),
  );

  test.each([
    ['{{#each params.MAP}}{{@index}}{{@key}}={{this}}{{#unless @last}},{{/unless}}{{/each}}', '0a=1,1b=2'],
    [
      '{{#each params.MAP as |v k|}}{{#if @first}}[{{/if}}{{k}}{{v}}{{instance.name}}{{/each}}',
      '[a1webb2web',
    ],
    [
      '{{#each params.LIST as |x|}}{{#each (range 2)}}{{x}}{{../this}}{{@../index}}{{this}} {{/each}}{{/each}}',
      'xx00 xx01 yy10 yy11 ',
    ],
    ['{{#each params.LIST}}{{../params.N}}{{@root.params.N}}{{/each}}', '3333'],
    ['{{#each (list params.MAP)}}{{a}}{{this.b}}{{/each}}', '12'],
    ['{{#each params.NULL}}x{{else}}none{{/each}}', 'none'],
    ['{{#with params.ZERO as |z|}}={{z}}{{/with}}{{#with params.NULL}}x{{else}}!{{/with}}', '=0!'],
    ['a {{~!-- {{x}} "\n --~}} b{{!--}}{{concat "{{!-- c --}}"}}', 'ab{{!-- c --}}'],
    ['a {{~#if true~}} b {{~/if~}} c{{! gone }}', 'abc'],
  ])('%s', (text, expected) => expect(valueOf(text, params)).toBe(expected));

  test.each([1, 2, 3])('an indented else-if chain leaves no indentation behind in branch %i', (N) => {
    const text = [
      'a:',
      '  {{#if (eq params.N 1)}}',
      '  b: 1',
      '  {{else if (eq params.N 2)}}',
      '  b: 2',
      '  {{else}}',
      '  b: 3',
      '  {{/if}}',
      'c: 0',
    ];
    expect(render(text.join('\n'), { N })).toEqual({ a: { b: N }, c: 0 });
  });

  test('lines that hold only a tag vanish from a block scalar', () => {
    expect(
      render('a: |\n  {{#each params.LIST}}\n  {{! why }}\n  {{this}}\n  {{/each}}\n  z\n', params),
    ).toEqual({ a: 'x\ny\nz\n' });
  });
});

describe('partials and files', () => {
  const files = {
    'templates/_labels.yaml': 'app: {{instance.name}}\nnested:\n  {{> inner}}',
    'templates/_inner.yml': 'text: |\n  {{x}}\n\n  {{params.TEXT}}\n',
    'templates/_name.yaml': '{{instance.name}}-{{suffix}}\n',
    'templates/_loop.yaml': '{{> loop}}',
    'files/run.sh': '\uFEFF#!/bin/sh\r\necho {{x}}\r\n',
    'files/win.ini': 'a=1\r\n',
  };

  test('a partial is indented as its tag is, and sees the names around it', () => {
    const { a, b } = render(
      'a:\n{{#each params.LIST as |x|}}\n  - k: 1\n    {{> labels}}\n{{/each}}\nb: 2',
      params,
      files,
    );
    expect(a).toEqual(
      params.LIST.map((x) => ({ k: 1, app: 'web', nested: { text: `${x}\n\n${params.TEXT}\n` } })),
    );
    expect(b).toBe(2);
  });

  test('a partial within a line takes named values and adds no line break', () => {
    expect(render('a: {{> name suffix="db"}}.svc', params, files)).toEqual({ a: 'web-db.svc' });
  });

  test('a mistake in a partial is placed in the partial', () => {
    expect(refusal(() => render('a: {{> name}}', params, files))).toMatch(
      /^templates\/_name.yaml:1:21: unknown name suffix/,
    );
  });

  test('partials nest 64 deep and no deeper', () => {
    const chain = Object.fromEntries(
      Array.from({ length: 65 }, (_, n) => [`templates/_p${n}.yaml`, n === 0 ? 'a: 1' : `{{> p${n - 1}}}`]),
    );
    expect(render('{{> p63}}', params, chain)).toMatchObject({ a: 1 });
    expect(refusal(() => render('{{> p64}}', params, chain))).toContain('partials are nested more than 64');
  });

  test('a partial that includes itself is stopped', () => {
    expect(refusal(() => render('{{> loop}}', params, files))).toMatch(/does loop include itself/);
  });

  test('a file is verbatim, but a script saved on Windows can still run', () => {
    expect(render('a: {{file "run.sh"}}\nb: {{file "win.ini"}}', params, files)).toEqual({
      a: '#!/bin/sh\necho {{x}}\n',
      b: 'a=1\r\n',
    });
  });
});

describe('documents', () => {
  const object = (name: string) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`;

  test('a BOM, CRLF, empty documents and Lists all work', () => {
    const list =
      'apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}\n';
    const text =
      `\uFEFF---\n# nothing\n---\n{{#if true}}\n${object('a')}{{/if}}\n---\n---\n${list}...\n---\n`.replaceAll(
        '\n',
        '\r\n',
      );
    expect(renderObjects(text).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
  });

  test.each([
    ['kind: X\nmetadata: {name: a}', '1:1: this object has no apiVersion'],
    [
      'apiVersion: v1\nkind: X\nmetadata:\n  name: {{params.N}}',
      '4:3: metadata.name must be text, not a number',
    ],
    ['- a', '1:1: a document must be a Kubernetes object, not a list'],
  ])('%j is no object', (text, message) =>
    expect(refusal(() => renderObjects(text, params))).toContain(message),
  );
});

describe('mistakes say what, where and what to do', () => {
  test.each([
    ['{{#if false}}\na: {{params.TXET}}\n{{/if}}', '3:6: unknown parameter TXET (did you mean TEXT?)'],
    ['{{#if false}}{{#if outputs.chek.X}}{{/if}}{{/if}}', '2:20: unknown task chek (did you mean check?)'],
    ['a: {{default previous.LST 1}}', '2:14: unknown parameter LST (did you mean LIST?)'],
    ['a: {{params.TO}}', 'did you mean args.TO?'],
    ['a: {{instance.nmae}}', 'instance has no nmae (did you mean name?)'],
    ['a: {{LIST}}', 'did you mean params.LIST?'],
    ['{{#each params.NULL}}{{parms.LIST}}{{/each}}', 'unknown name parms (did you mean params?)'],
    ['a: {{uper "a"}}', '2:6: unknown helper uper (did you mean upper?)'],
    ['a: {{sub 1}}', 'sub takes 2 arguments, not 1'],
    ['{{#if false}}{{> nope}}{{/if}}', 'there is no templates/_nope.yaml'],
    ['{{#if false}}{{file "x"}}{{/if}}', 'there is no files/x'],
    ['a: {{@index}}', 'only inside #each'],
    ['a: {{item}}', 'item has a value only under forEach'],
    ['a: {{previous.N}}', 'previous is null until the first rollout'],
    ['a: {{outputs.check.URL}}', 'task check has given no output URL'],
    ['a: {b: {{params.N}}}', '2:8: a } may not follow }}: write {a: {{x}} }'],
    ['a: ${A:-{{params.N}}}', '{{concat "${A:-" x "}"}}'],
    ['a: "{{ $labels.x }}"', 'write \\{{ for a literal {{'],
    ['a: "{{ $value | humanize }}"', 'write \\{{ for a literal {{'],
    ['a: 1\nb: {{ .Params.X }}', '3:4: templates are Handlebars, not Go'],
    ['{{- if params.N }}', 'not Go'],
    ['a: {{upper “a”}}', 'typographic quotes'],
    ['a: {{params.N | upper}}', 'there are no pipes'],
    ['{{#if params.N == 1}}{{/if}}', 'there are no operators'],
    ['{{#if eq params.N 1}}{{/if}}', 'put a helper in brackets'],
    ['a: {{{params.N}}}', 'values are never escaped'],
    ['a: {{params.LIST.0}}', 'write an index as list.[0]'],
    ['{{#if params.N}}\na: 1', '2:1: {{#if}} has no {{/if}}'],
    ['{{#if params.N}}\n{{/each}}', '3:1: expected {{/if}}, not {{/each}}'],
    ['{{#upper}}x{{/upper}}', 'the only blocks are'],
    ['a: {{params.N', '2:4: this {{ has no matching }}'],
    ['a: "x {{params.MAP}}"', '2:7: a map cannot be part of text'],
    ['{{#each params.N}}{{/each}}', 'write (range n)'],
    ['{{#each (range 5)}}\nk{{this}}: 1\n{{/each}}\nb: c: d', '5:4: invalid YAML'],
    ['{{#each params.LIST}}\nk: 1\n{{/each}}', '3:1: duplicate key k'],
    ['"3": 1\n{{params.N}}: 2', '3:1: duplicate key 3'],
    ['a: 9007199254740993', '2:4: this number cannot be sent exactly'],
  ])('%j', (text, message) => expect(refusal(() => render(text, params))).toContain(message));
});

describe('limits', () => {
  const doubling = (step: string) =>
    `{{#with "ab"}}${`{{#with ${step}}}`.repeat(50)}{{length this}}${'{{/with}}'.repeat(51)}`;

  test.each([
    [
      'loops within loops',
      '{{#each (range 9999)}}{{#each (range 9999)}}{{#each (range 9999)}}{{/each}}{{/each}}{{/each}}',
      /more than \d+ steps/,
    ],
    ['much output', `{{#each (range 99999)}}${'x'.repeat(1000)}{{/each}}`, /more than 8 MiB/],
    ['endless arguments', `{{and ${'1 '.repeat(2000)}}}`, /at most 1000 arguments/],
    ['a huge range', '{{range 1000000000}}', /at most 100000 items/],
    ['a huge repeat', '{{repeat "ab" 1000000000}}', /exceed 8 MiB/],
    ['text that doubles', doubling('(concat this this)'), /steps/],
    ['a list that doubles', doubling('(list this this)'), /steps/],
    ['deep blocks', '{{#if 1}}'.repeat(5000) + '{{/if}}'.repeat(5000), /nested more than 64/],
    ['deep calls', `{{not ${'(not '.repeat(5000)}1${')'.repeat(5000)}}}`, /nested more than 64/],
  ])('%s are refused', (_name, text, message) => expect(refusal(() => valueOf(text))).toMatch(message));

  test('a template of 3.6 MB with 20,000 expressions renders', () => {
    const lines = Array.from(
      { length: 20_000 },
      (_, index) => `  key${index}: ${'x'.repeat(160)} {{params.N}}`,
    );
    expect(Object.keys(render(`a:\n${lines.join('\n')}`, params).a)).toHaveLength(20_000);
  });
});
