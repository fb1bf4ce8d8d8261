import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { InputError } from '../../../../engine/util/errors.ts';
import { applyTask, convert, convertBody, kudoOperator } from './convert.ts';
import { FUNCTIONS, LANGUAGE, LAYOUTS, PARAMETERS } from './go-cases.ts';

const seed = 20;
const parameters = PARAMETERS.filter(({ name }) => /WORD|COUNT|EMPTY|LIST|MAP/.test(name));

/** An import may be refused, but only with a place. */
function refusal(run: () => unknown) {
  try {
    run();
    return undefined;
  } catch (error) {
    if (!(error instanceof InputError) || !/^[\w.]+:\d+/.test(error.message)) throw error;
    return error.message;
  }
}

/** Whatever is reported, the result must be well-formed Handlebars. */
function convertsOrRefuses(body: string) {
  return refusal(() => {
    const { problems } = convertBody(body, parameters).parsed().templates.survey('t.yaml');
    const malformed = problems.filter(({ message }) => !/unconverted/.test(message));
    if (malformed.length > 0) throw new Error(malformed[0]!.message);
  });
}

const words = (text: string) => fc.constantFrom(...text.split(' '));
const operand = words(
  '. $ $x $y .Name .Params .Pipes .Params.WORD .Params.COUNT .Params.EMPTY .Params.LIST .Params.MAP .Params.MAP.z ' +
    '0 -1 2 1e30 1.5 nil true "a" "" "\\n" "\\x00" "\\\\" "\'\\"" "}}" "%s" `{{` (list) (dict) (until\t2)',
);
const callee = fc.constantFrom(
  ...new Set(FUNCTIONS.flatMap(([action]) => action.match(/(?<![.\w"])[a-z]\w+/g) ?? [])),
  'toYaml',
  'indent',
  'nindent',
  'index',
  'printf',
  'and',
  'or',
  'not',
  'slice',
);
const { pipeline } = fc.letrec<{ pipeline: string; call: string }>((tie) => ({
  call: fc
    .tuple(
      callee,
      fc.array(
        fc.oneof(
          { maxDepth: 2 },
          operand,
          tie('pipeline').map((inner) => `(${inner})`),
        ),
        { maxLength: 2 },
      ),
    )
    .map(([name, args]) => [name, ...args].join(' ')),
  pipeline: fc
    .tuple(operand, fc.array(tie('call'), { maxLength: 2 }))
    .map(([first, calls]) => [first, ...calls].join(' | ')),
}));
const yamlText = fc.constantFrom(
  '\n',
  '\n  ',
  ' ',
  'a: ',
  '- ',
  '|',
  '>-',
  '"',
  "'",
  '#',
  '[',
  ']',
  '{ ',
  '}',
  '\\',
  '---',
  ',',
  '${ ',
);
const { template } = fc.letrec<{ template: string; block: string }>((tie) => ({
  block: fc
    .tuple(
      fc.constantFrom('if', '- with', 'range', 'range $x, $y :='),
      pipeline,
      tie('template'),
      tie('template'),
    )
    .map(
      ([keyword, subject, body, otherwise]) =>
        `{{${keyword} ${subject} }}${body}{{ else }}${otherwise}{{ end }}`,
    ),
  template: fc
    .array(
      fc.oneof(
        { maxDepth: 2 },
        yamlText,
        yamlText,
        fc
          .tuple(fc.constantFrom('', '', '- ', '$x := ', '$x = '), pipeline)
          .map(([start, value]) => `{{${start}${value} }}`),
        tie('block'),
      ),
      { maxLength: 6 },
    )
    .map((parts) => parts.join('')),
}));

test('any actions amid any YAML convert to well-formed Handlebars, or are refused with a line', () => {
  const outcomes = fc
    .sample(template, { seed, numRuns: 400 })
    .map((body) => convertsOrRefuses(`{{ $x := 1 }}${body}`));
  expect(outcomes.filter((outcome) => outcome === undefined).length).toBeGreaterThan(300);
});

test('a damaged template converts or is refused with a line', () => {
  const sound = fc.constantFrom(
    ...LANGUAGE.map(([line]) => `a: |\n  ${line}\n`),
    ...LAYOUTS.map(([, text]) => text),
  );
  const insert = fc.oneof(
    words('{{ }} {{- -}} ( ) " ` \' | := , /* */ end else $ .'),
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  const damaged = fc.tuple(sound, fc.nat(), fc.nat(6), insert).map(([text, at, cut, added]) => {
    const from = at % text.length;
    return text.slice(0, from) + added + text.slice(from + cut);
  });
  const outcomes = fc.sample(damaged, { seed, numRuns: 400 }).map(convertsOrRefuses);
  expect(outcomes.filter(Boolean).length).toBeGreaterThan(100);
  expect(outcomes).toContain(undefined);
});

test('any value in any field of operator.yaml or params.yaml converts or is refused with a line', () => {
  const pod =
    'spec:\n  volumes: [{name: v, emptyDir: {}}]\n  initContainers: [{volumeMounts: [{name: v, mountPath: /v}]}]\n';
  const sound = JSON.stringify({
    operator: kudoOperator([
      applyTask('a', 't.yaml'),
      { name: 'b', kind: 'Toggle', spec: { parameter: 'ON', resources: ['t.yaml'] } },
      {
        name: 'c',
        kind: 'Pipe',
        spec: { pod: 'pod.yaml', pipe: [{ file: '/v/f', kind: 'Secret', key: 'f' }] },
      },
      { name: 'd', kind: 'Dummy', spec: { done: true } },
    ]),
    parameters: [
      { name: 'ON', default: 'true', type: 'boolean', enum: ['true'], trigger: 'deploy', required: false },
    ],
  });
  const refusals = fc
    .sample(fc.tuple(fc.nat(75), fc.jsonValue({ maxDepth: 2 })), { seed, numRuns: 200 })
    .map(([at, value]) => {
      let count = 0;
      const damaged = JSON.parse(sound, (key, old) =>
        count++ === at && !/^(parameters|)$/.test(key) ? value : old,
      );
      return refusal(() =>
        convert({ ...damaged, templates: { 't.yaml': '{{ .Pipes.f }}{{ .StepName }}', 'pod.yaml': pod } }),
      );
    });
  expect(refusals.filter(Boolean).length).toBeGreaterThan(50);
});

interface Sample {
  go: string;
  /** What Go prints, with < and > for the trim markers. */
  prints: string;
}

const { script } = fc.letrec<{ script: Sample; block: Sample }>((tie) => {
  const tag = fc.tuple(
    fc.constantFrom('', '\n  ', '\n  ', '\n    '),
    fc.boolean(),
    fc.nat(4).map((roll) => roll === 0),
  );
  const write = ([lead, left, right]: [string, boolean, boolean], action: string) =>
    [
      lead + (left ? '<' : ''),
      `${lead}{{${left ? '- ' : ''}${action}${right ? ' -' : ''}}}`,
      right ? '>' : '',
    ] as const;
  const kinds = fc.constantFrom<[string, number]>(
    ['if .Params.WORD', 1],
    ['if .Params.EMPTY', 0],
    ['range until 2', 2],
  );
  return {
    block: fc.tuple(kinds, tag, tie('script'), tag).map(([[action, times], open, body, close]) => {
      const [opener, closer] = [write(open, action.replace('.', '$.')), write(close, 'end')];
      const round = `${opener[2]}${body.prints}${closer[0]}|`;
      return {
        go: opener[1] + body.go + closer[1],
        prints: `${opener[0]}|${round.repeat(times)}${closer[2]}`,
      };
    }),
    script: fc
      .array(
        fc.oneof(
          { maxDepth: 3 },
          fc
            .constantFrom('\n  a', '\n    b', 'c', '\n')
            .map((text) => ({ go: text.replace(/\n$/, '\n\n  d'), prints: text.replace(/\n$/, '\n\n  d') })),
          fc.constant({ go: '{{ $.Name }}', prints: 'demo' }),
          tie('block'),
        ),
        { maxLength: 4 },
      )
      .map((parts) => ({
        go: parts.map(({ go }) => go).join(''),
        prints: parts.map(({ prints }) => prints).join(''),
      })),
  };
});

test('a block scalar keeps each line and space that Go prints, however its tags are laid out', () => {
  const sameText = fc.property(script, fc.constantFrom('|', '>'), ({ go, prints }, style) => {
    const printed = prints.replace(/\s*<|>\s*|\|/g, '');
    const around = (text: string) => `a: ${style}\n  first${text}last\nb: 1\n`;
    expect(convertBody(around(go), parameters).fields()).toEqual(parse(around(printed)));
  });
  fc.assert(sameText, { seed, numRuns: 300 });
});

test.each([
  ['parentheses', `{{ ${'('.repeat(500)} }}`, /nested parentheses/],
  ['arguments', `{{ list${' 1'.repeat(200_000)} }}`, /more than 1000 parts/],
  ['variables', Array.from({ length: 1000 }, (_, n) => `{{ $v${n} := 1 }}`).join(''), /variables in scope/],
  ['blocks', '{{ if 1 }}'.repeat(100_000), /nested blocks/],
  ['else if', `{{ if 1 }}${'{{ else if 1 }}'.repeat(100_000)}`, /nested blocks/],
  [
    'templates that each call the next twice',
    Array.from(
      { length: 40 },
      (_, n) => `{{ define "${n}" }}${`{{ template "${n + 1}" }}`.repeat(2)}{{ end }}`,
    ).join('') + '{{ define "40" }}x{{ end }}{{ template "0" }}',
    /written out, this file has more than/,
  ],
])('runaway %s are refused', (_name, body, message) =>
  expect(refusal(() => convertBody(body))).toMatch(message),
);

test.each(['cat $x $x', 'list $x $x', 'or $x $x'])('a variable that doubles by %s is reported', (doubled) => {
  const { problems } = convertBody(`{{ $x := .Name }}${`{{ $x = ${doubled} }}`.repeat(60)}a: {{ $x }}\n`);
  expect(problems).toEqual([expect.stringMatching(/^t.yaml:4: .*more than 1000 parts/)]);
});
