import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { evaluate } from '../../../engine/template/cel/evaluate.ts';
import { parseYamlDocuments } from '../../../engine/template/yaml/read.ts';
import { toYaml } from '../../../engine/template/yaml/write.ts';
import { scopeWith, seed, survives, templatesOf } from './fixture.ts';
import { awkwardText, joined, yamlPieces } from './generators.ts';

test("no value changes a manifest's structure", () => {
  const template = `apiVersion: v1
kind: Thing
metadata: {name: t}
plain: {{params.A}}
joined: x{{params.A}}{{params.B}}
double: "{{params.A}}"
single: '{{params.B}}'
block: |
  x {{params.A}}
flow: [{{params.A}}, {{params.J}}] # {{params.B}}
keyed:
  {{params.A}}: 1
looped:
  {{#each (list params.A params.B)}}
  {{> entry}}
  {{/each}}
`;
  const templates = templatesOf(
    { 'templates/t.yaml': template, 'templates/_entry.yaml': '- v: {{this}}\n' },
    { A: '', B: '', J: '' },
  );
  const property = fc.property(awkwardText, awkwardText, fc.jsonValue(), (A, B, J) => {
    const [{ apiVersion, kind, metadata, ...rest }, ...others] = templates.renderObjects(
      't.yaml',
      scopeWith({ A, B, J }),
    );
    const expected = {
      plain: A,
      joined: `x${A}${B}`,
      double: A,
      single: B,
      block: `x ${A}\n`,
      flow: [A, J],
      keyed: { [A]: 1 },
      looped: [{ v: A }, { v: B }],
    };
    expect(JSON.stringify([rest, others])).toBe(JSON.stringify([expected, []]));
  });
  fc.assert(property, { seed, numRuns: 3000 });
});

test('what toYaml writes reads back the same, here and as YAML 1.1 and 1.2', () => {
  const property = fc.property(awkwardText, awkwardText, (a, b) => {
    const value = { a, list: [b, { k: a }], map: { [b]: 1 } };
    const text = toYaml(value);
    const readings = [parseYamlDocuments(text, 'x')[0], parse(text), parse(text, { version: '1.1' })];
    for (const reading of readings) expect(JSON.stringify(reading)).toBe(JSON.stringify(value));
  });
  fc.assert(property, { seed, numRuns: 1500 });
});

const templatePieces = [
  ...'{{ }} {{{ }}} ~ # / > ( ) [ ] . ../ @ | = " \\ ^ ! !-- * & this params.A params index else if each with as add list p 0 null'.split(
    ' ',
  ),
  ...'{{#if params.A}},{{else if 0}},{{else}},{{/if}},{{#each params as |v k|}},{{/each}},{{#with this}},{{/with}}'.split(
    ',',
  ),
  ...'{{params.A}},{{this}},{{../v}},{{@../key}},{{> p}},{{> p 1 v=2}},{{(list)}},{{"a" 1}},{{> 1}},{{@root}}, '.split(
    ',',
  ),
];

test.each([
  ['a template', joined([...templatePieces, ...yamlPieces], 12)],
  [
    'a template of whole tags',
    joined([...templatePieces.filter((piece) => /^\{\{.*\}\}$/.test(piece)), '\n', 'a: ', '  ', '- '], 8),
  ],
])('%s of random pieces renders or is refused with a clear error', (_name, texts) => {
  const params = { A: { k: [1] } };
  const property = fc.property(texts, (text) =>
    survives(() =>
      templatesOf(
        { 'templates/t.yaml': text, 'templates/_p.yaml': 'x: {{params.A}}\n' },
        params,
      ).renderObjects('t.yaml', scopeWith(params)),
    ),
  );
  expect(fc.check(property, { seed, numRuns: 5000 })).toMatchObject({
    errorInstance: null,
    counterexample: null,
  });
});

test('random YAML is read or refused with a clear error', () => {
  const property = fc.property(joined(yamlPieces, 14), (text) =>
    survives(() => JSON.stringify(parseYamlDocuments(text, 'x'))),
  );
  expect(fc.check(property, { seed, numRuns: 5000 })).toMatchObject({
    errorInstance: null,
    counterexample: null,
  });
});

test('random CEL gives a value or a clear error', () => {
  const pieces =
    '1 -1 1.5 1u "a" b"a" null true params .A [0] [ ] ( ) { } : , + / % == && ? ! size( has( range( quantity( type( duration("1s") .map(x, x .all(x, .reverse() X{}'.split(
      ' ',
    );
  const property = fc.property(joined([...pieces, ' in '], 7), (text) =>
    survives(() => evaluate(text, scopeWith({ A: [1] }))),
  );
  expect(fc.check(property, { seed, numRuns: 4000 })).toMatchObject({
    errorInstance: null,
    counterexample: null,
  });
});
