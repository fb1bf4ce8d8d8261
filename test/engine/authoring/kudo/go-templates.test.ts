import { describe, expect, test } from 'vitest';
import { convertBody } from './convert.ts';
import { FUNCTIONS, LANGUAGE, LAYOUTS, PARAMETERS } from './go-cases.ts';

function printed(line: string) {
  const { fields, problems } = convertBody(`out: |-\n  >${line}\n`, PARAMETERS);
  expect(problems).toEqual([]);
  return fields().out.slice(1);
}

describe('a converted template renders what Go renders', () => {
  test.each(LANGUAGE)('%s', (line, expected) => expect(printed(line)).toBe(expected));

  test.each(FUNCTIONS)('%s', (action, expected) => expect(printed(`{{ ${action} }}`)).toBe(expected));

  test.each(LAYOUTS)('%s', (_name, text, expected) => {
    const { fields, problems } = convertBody(text, PARAMETERS);
    expect(problems).toEqual([]);
    expect(fields()).toEqual(expected);
  });
});

describe('a converted template reads as if written for kplan', () => {
  test.each([
    [
      'a:\n  {{ if eq .Params.FLAG "true" }}\n  b: {{ $.Params.COUNT }}\n  {{ else if ne .Params.OFF "true" }}\n  b: 0\n  {{ end }}\n',
      'a:\n  {{#if params.FLAG}}\n  b: {{params.COUNT}}\n  {{else unless params.OFF}}\n  b: 0\n  {{/if}}\n',
    ],
    [
      '{{/* All of them */}}\n{{ $n := int .Params.COUNT }}\na:\n{{- range $i, $v := until $n }}\n  - {{ printf "%s-%d" $.Name $v }}\n{{- end }}',
      '{{! All of them }}\na:\n{{#each (range params.COUNT) as |v|}}\n  - {{instance.name}}-{{v}}\n{{/each}}\n',
    ],
    [
      'a:\n{{ toYaml .Params.MAP | indent 2 }}\nb: {{ quote .Params.WORD }}\n',
      'a:\n  {{params.MAP}}\nb: "{{params.WORD}}"\n',
    ],
    [
      'a:\n  {{ if .Params.WORD -}}\n  b: 1\n  {{ end -}}\n  c: 2\n',
      'a:\n  {{#if params.WORD}}\n  b: 1\n  {{/if}}\n  c: 2\n',
    ],
  ])('%j', (go, handlebars) => expect(convertBody(go, PARAMETERS).handlebars).toBe(handlebars));
});

test('a value that Go would have read as YAML stays text', () => {
  const { fields } = convertBody('a: {{ .Params.WORD }}\nb: "{{ .Params.WORD }}"\n', PARAMETERS);
  expect(fields({ WORD: 'x"\nc: 1' })).toEqual({ a: 'x"\nc: 1', b: 'x"\nc: 1' });
});

describe('what does not convert is reported with its line, and marked in the file', () => {
  test.each([
    ['{{ randAlphaNum 8 }}', /randAlphaNum has no counterpart: .*generate/],
    ['{{ now | date "2006" }}', /now has no counterpart/],
    ['{{ constructor 1 }}', /constructor has no counterpart/],
    ['{{ upper }}', /upper takes 1 argument/],
    ['{{ .Params.NOPE }}', /params.yaml has no parameter NOPE/],
    ['{{ .Values.x }}', /KUDO has no .Values/],
    ['{{ .Pipes.cert }}', /one Pipe task must have the key cert/],
    ['{{ $x }}', /\$x is not defined/],
    ['{{ toJson . }}', /no value that holds all the names/],
    ['{{ printf "%05d" 1 }}', /of printf's verbs only/],
    ['{{ printf "%d" .Params.COUNT }}', /Go prints an error for %d/],
    ['x{{ .Params.MAP }}', /Go prints a map as/],
    ['x{{ toYaml .Params.MAP }}', /toYaml converts only as a whole value/],
    ['{{ range .Params.WORD }}x{{ end }}', /cannot range over a value of type string/],
    ['{{ range until 2 }}{{ break }}{{ end }}', /cannot be left early/],
    [
      '{{ $n := 0 }}{{ range until 2 }}{{ $n = add $n . }}{{ end }}{{ $n }}',
      /line 5 carries \$n from round to round/,
    ],
    ['{{ template "other" }}', /defines no such template/],
    ['{{ define "r" }}{{ template "r" }}{{ end }}{{ template "r" }}', /cannot call itself/],
  ])('%s', (go, reason) => {
    const { problems, fields } = convertBody(`a: 1\nb: ${go}\n`, PARAMETERS);
    expect(problems).toEqual([expect.stringMatching(new RegExp(`^t.yaml:5: .*${reason.source}`))]);
    expect(fields).toThrow(/unconverted/);
  });
});

describe('what converts but may differ is warned of', () => {
  test.each([
    ['a: 1\nb: {{ if .Params.OFF }}x{{ end }}\n', /^t.yaml:5: OFF counts as true here even when it is false/],
    ['a: {{ .Params.COUNT }}0\n', /^t.yaml:4: this is always text now/],
    [
      'a: "{{ .Params.ESCAPED }}"\n',
      /^t.yaml:1: with the default parameters, a of object 1 was "aA" and is now/,
    ],
    ['a: {{ .Params.LIST }}\n', /^t.yaml:4: this stays a list or map/],
    ['a: {{ .Name }}\na: 2\n', /does not render: duplicate key a/],
  ])('%j', (go, warning) => expect(convertBody(go, PARAMETERS).problems[0]).toMatch(warning));
});

describe('a syntax error names its line', () => {
  test.each([
    ['{{ .Name', 'this action has no closing }}'],
    ['{{ "a }}', 'a literal has no closing "'],
    ['{{/* a }}', 'this comment has no closing */'],
    ['{{ }}', 'a value is missing'],
    ['{{ (upper "a" }}', 'a ( has no closing )'],
    ['{{ .Params.A-B }}', 'unexpected "-"'],
    ['{{ "\\q" }}', 'cannot read the string'],
    ['{{ 1x }}', 'cannot read the number 1x'],
    ['{{ if 1 }}\n\n', '{{ if 1 }} has no {{ end }}'],
    ['{{ end }}', '{{ end }} belongs to no if'],
    ['{{ if 1 }}{{ else }}{{ else }}{{ end }}', 'expected {{ end }}, not {{ else }}'],
    ['{{ if 1 }}{{ define "a" }}{{ end }}{{ end }}', 'define takes only a name, and cannot stand inside'],
    ['{{ $a, $b := 1 }}', 'only range takes two variables'],
    ['\x1b[31m', 'YAML allows no control characters'],
  ])('%j', (go, message) => expect(() => convertBody(`a: 1\n${go}`)).toThrow(`t.yaml:5: ${message}`));
});
