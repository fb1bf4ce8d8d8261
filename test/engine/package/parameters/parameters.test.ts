import { execFileSync } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { offlineScope } from '../../../../engine/package/offline-scope.ts';
import type { Parameter } from '../../../../engine/package/package.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import {
  convertText,
  generateValue,
  readGivenValues,
  resolveParameters,
} from '../../../../engine/package/parameters/parameters.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { refusal, seed, survives } from '../../template/fixture.ts';
import { awkwardText, numberLike } from '../../template/generators.ts';
import { packageFiles } from '../fixture.ts';

const convert = (declaration: object, text: string) => convertText({ name: 'X', ...declaration }, text);

test.each([
  [{}, '0123', '0123'],
  [{}, ' a=b, {{c}} ', ' a=b, {{c}} '],
  [{}, '', ''],
  [{ type: 'integer' }, ' -3', -3],
  [{ type: 'number', multipleOf: 0.1 }, '0.3', 0.3],
  [{ type: 'boolean' }, 'False', false],
  [{ type: 'array' }, '[a, 1]', ['a', 1]],
  [{ type: 'map' }, '{"n": {y: 1}}', { n: { y: 1 } }],
  [{ type: 'map', properties: { a: { default: 1 }, b: { default: 2 } } }, '{b: 3}', { a: 1, b: 3 }],
  [{ type: 'quantity', minimum: '1G' }, '1Gi', '1Gi'],
  [{ type: 'duration', maximum: '2h' }, '1h30m', '1h30m'],
])('%j takes %j', (declaration, text, value) => expect(convert(declaration, text)).toEqual(value));

test.each([
  [{ type: 'integer' }, '', 'must be an integer, not ""'],
  [{ type: 'integer' }, '1.5', 'must be an integer'],
  [{ type: 'integer' }, '1,000', 'must be an integer'],
  [{ type: 'integer' }, '0644', 'leading zero'],
  [{ type: 'integer' }, '9007199254740993', 'too large'],
  [{ type: 'number' }, 'Infinity', 'must be a number'],
  [{ type: 'boolean' }, 'maybe', 'true or false'],
  [{ type: 'array' }, 'a,b', 'must be an array, such as [a, b]'],
  [{ type: 'map' }, '{a: ', 'must be a map in YAML or JSON'],
  [{ type: 'quantity' }, '1GB', 'must be a quantity'],
  [{ type: 'quantity', minimum: '1Gi' }, '1G', 'must be at least 1Gi'],
  [{ type: 'duration' }, '30', 'must be a duration'],
  [{ type: 'integer', exclusiveMaximum: 3 }, '3', 'must be less than 3'],
  [{ enum: ['fast', 'safe'] }, 'saef', 'must be one of "fast", "safe", not "saef" (did you mean safe?)'],
  [{ maxLength: 1 }, 'ab', 'at most 1 characters'],
  [{ pattern: '^(a+)+$' }, `${'a'.repeat(100)}!`, 'must match the pattern'],
  [{ type: 'array', uniqueItems: true }, '[1, 1]', 'the same item twice'],
  [{ type: 'array', items: { required: ['name'] } }, '[{name: a}, {}]', 'X[1] must have the key name'],
  [{ type: 'map', additionalProperties: { type: 'string' } }, '{a: [1]}', 'X.a must be a string, not a list'],
  [{ type: 'map', properties: { size: {} }, additionalProperties: false }, '{szie: 1}', 'did you mean size?'],
  [{ type: 'map', propertyNames: { maxLength: 1 } }, '{ab: 1}', 'X.ab is a key that must have at most'],
  [{ type: 'integer', anyOf: [{ const: 0 }, { minimum: 3 }] }, '1', 'must be 0, or must be at least 3'],
  [{ type: 'integer', oneOf: [{ minimum: 0 }, { maximum: 3 }] }, '1', 'only one'],
  [{ allOf: [{ not: { const: 'root' } }] }, 'root', 'must not fit'],
])('%j refuses %j', (declaration, text, message) =>
  expect(refusal(() => convert(declaration, text))).toContain(message),
);

test.each([
  [{ type: 'integer' }, 'hunter2'],
  [{ enum: ['hunter3'] }, 'hunter2'],
  [{ minLength: 20 }, 'hunter2'],
  [{ type: 'map' }, '{hunter2: 1, hunter2: 2}'],
  [{ type: 'map', additionalProperties: false }, '{hunter2: 1}'],
])('the refusal of a secret by %j does not show it', (declaration, text) => {
  expect(refusal(() => convert({ ...declaration, secret: true }, text))).not.toContain('hunter2');
});

test('any text for any type gives a value or a clear error', () => {
  const type = fc.constantFrom(
    'string',
    'integer',
    'number',
    'boolean',
    'array',
    'map',
    'quantity',
    'duration',
  );
  const property = fc.property(type, fc.oneof(awkwardText, numberLike), (each, text) =>
    survives(() => convert({ type: each }, text)),
  );
  expect(fc.check(property, { seed, numRuns: 5000 })).toMatchObject({
    errorInstance: null,
    counterexample: null,
  });
});

const declarations: Parameter[] = [
  { name: 'N', type: 'integer', default: 3 },
  { name: 'TAG', required: false },
  { name: 'HOST', description: 'Where to listen' },
  { name: 'PASSWORD', secret: true, default: '' },
];

async function given(context, text: string | Uint8Array, assignments: string[] = []) {
  const folder = await writePackage(context, { 'values.yaml': text });
  return readGivenValues(declarations, { assignments, files: [join(folder, 'values.yaml')] });
}

const clean = 'N: 5\nTAG: 1.10\nHOST: no\nPASSWORD: 012345678901234567890\n';

test.for([
  ['clean', clean],
  ['with a BOM and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
  ['in UTF-16', Buffer.from(`\uFEFF${clean}`, 'utf16le')],
  ['in several documents', `---\nN: 1\n---\n${clean}---\n`],
  [
    'as JSON with tabs',
    '{\n\t"N":"5",\n\t"TAG":1.10,\n\t"HOST":"no",\n\t"PASSWORD":"012345678901234567890"\n}',
  ],
] as const)('a parameter file %s is read by declared type', async ([, text], context) => {
  expect(await given(context, text)).toEqual({
    N: 5,
    TAG: '1.10',
    HOST: 'no',
    PASSWORD: '012345678901234567890',
  });
});

test('-p wins over a file, and valueFrom passes through', async (context) => {
  const PASSWORD = { valueFrom: { secretKeyRef: { name: 'db', key: 'password' } } };
  expect(
    await given(context, `N: 5\nPASSWORD: ${JSON.stringify(PASSWORD)}`, ['N=7', 'N=7', 'HOST=a=b']),
  ).toEqual({ N: 7, HOST: 'a=b', PASSWORD });
});

test.for([
  [
    'N: x\nHSOT: a',
    [],
    /values.yaml:1:4: parameter N must be an integer.*\n.*values.yaml:2:1: unknown parameter HSOT \(did you mean HOST\?\)/,
  ],
  ['HOST: “a”', [], /values.yaml:1:7: typographic quotes/],
  ['\n', [], /values.yaml is empty: .* write \{\} in it/],
  ['N=5', [], /such as "KEY: value", not KEY=VALUE/],
  ['PASSWORD: {valueFrom: {secretKeyRef: {name: db}}}', [], /with a name and a key/],
  [Buffer.from('N: 1\nHOST: café', 'latin1'), [], /values.yaml:2: this is not UTF-8 text/],
  ['{}', ['hunter2'], /^-p takes KEY=VALUE, but one has no key and "="$/],
  ['{}', ['N=6', 'N=7'], /^-p N is given twice, with different values: give it once$/],
  ['{}', ['__proto__=1'], /unknown parameter __proto__/],
] as const)('bad values %# are refused', async ([text, assignments, message], context) => {
  await expect(given(context, text, [...assignments])).rejects.toThrow(message);
});

test('a pipe that never ends is refused at the limit', async (context) => {
  const pipe = join(await writePackage(context, {}), 'pipe');
  execFileSync('mkfifo', [pipe]);
  createWriteStream(pipe)
    .on('error', () => {})
    .write(Buffer.alloc(9 * 2 ** 20));
  await expect(readGivenValues([], { assignments: [], files: [pipe] })).rejects.toThrow('larger than 8 MiB');
});

test('of a file with nothing but unknown keys, the first 20 are named', async (context) => {
  const text = Array.from({ length: 100 }, (_, n) => `K${n}: 1\n`).join('');
  await expect(given(context, text, [])).rejects.toThrow(/unknown parameter K19 .*\nand 80 more$/);
});

test('resolving fills in defaults and nulls, and converts only where nothing is lost', () => {
  expect(resolveParameters(declarations, { HOST: 8080, N: null })).toEqual({
    N: 3,
    TAG: null,
    HOST: '8080',
    PASSWORD: '',
  });
  expect(refusal(() => resolveParameters(declarations, { TAG: 1.1, n: 1 })).split('\n')).toEqual([
    'unknown parameter n (did you mean N?)',
    'parameter TAG must be a string, not 1.1: put it in quotes',
    'parameter HOST is required (Where to listen): give it with -p HOST=...',
  ]);
});

test('each broken rule gives its message', () => {
  const rules = [
    { that: 'params.N % 2 == 1', message: 'N must be odd, not {{params.N}}' },
    { that: 'params.N < 4' },
  ];
  const pkg = parsePackage(packageFiles({ parameters: [declarations[0]], rules }));
  expect(offlineScope(pkg).params).toEqual({ N: 3 });
  expect(refusal(() => offlineScope(pkg, { params: { N: 4 } }))).toBe(
    'N must be odd, not 4\nthe parameters must satisfy params.N < 4',
  );
});

test('generated values have their form, differ, and never begin with a dash', () => {
  expect(generateValue({ name: 'X', generate: { length: 40 } })).toMatch(/^[A-Za-z0-9]{40}$/);
  const ids = Array.from({ length: 1000 }, () =>
    generateValue({ name: 'X', generate: { format: 'uuid-base64url' } }),
  );
  expect(new Set(ids.filter((id) => /^\w[\w-]{21}$/.test(id))).size).toBe(1000);
});

test('a string inside a map keeps the spelling of its choices and its default', () => {
  const params = `apiVersion: kplan.dev/v1
parameters:
  - {name: M, type: map, default: {}, properties: {mode: {type: string, enum: [on, off], default: on}}}`;
  const pkg = parsePackage(packageFiles({ files: { 'params.yaml': params } }));
  expect(offlineScope(pkg).params).toEqual({ M: { mode: 'on' } });
});
