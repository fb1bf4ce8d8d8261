import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { offlineScope } from '../../../../engine/package/offline-scope.ts';
import type { Parameter } from '../../../../engine/package/package.ts';
import { parsePackage } from '../../../../engine/package/parse.ts';
import { valuesAsSpelt } from '../../../../engine/package/parameters/given-values.ts';
import {
  assertStorable,
  convertText,
  readGivenValues,
  resolveParameters,
} from '../../../../engine/package/parameters/parameters.ts';
import { readYamlDocuments } from '../../../../engine/template/yaml/read.ts';
import { InputError } from '../../../../engine/util/errors.ts';
import { writePackage } from '../../../support/package-folder.ts';
import { refusal, seed } from '../../template/fixture.ts';
import { numberLike } from '../../template/generators.ts';
import { configMap, findingsOf, packageFiles } from '../fixture.ts';

const [text, integer, list, map] = [{}, { type: 'integer' }, { type: 'array' }, { type: 'map' }];
const texts = { type: 'array', items: { type: 'string' } };
const declare = (fields: object): Parameter => ({ name: 'X', ...fields });

async function fromFile(context, fields: object, written: string) {
  const folder = await writePackage(context, { 'v.yaml': `X: ${written}\n` });
  return (await readGivenValues([declare(fields)], { assignments: [], files: [`${folder}/v.yaml`] })).X;
}

const fromTestFile = (fields: object, written: string) =>
  valuesAsSpelt([declare(fields)], readYamlDocuments(`X: ${written}\n`, 't.yaml')[0], []).X;

const withDefault = (fields: object, written: string, app = configMap('{a: "{{json params.X}}"}')) => {
  const lines = Object.entries(fields).map(([key, value]) => `    ${key}: ${JSON.stringify(value)}\n`);
  const params = `apiVersion: kplan.dev/v1\nparameters:\n  - name: X\n${lines.join('')}    default: ${written}\n`;
  return packageFiles({ app, files: { 'params.yaml': params } });
};

describe.each([
  [text, '010', '010'],
  [text, '1e3', '1e3'],
  [text, 'off', 'off'],
  [text, 'a#b # a comment', 'a#b'],
  [text, '"#ff0000"', '#ff0000'],
  [text, 'null', null],
  [text, '# not set', null],
  [integer, '0x1F', 31],
  [integer, '1_000', 1000],
  [integer, '5 #five', 5],
  [integer, '~', null],
  [{ type: 'boolean' }, 'no', false],
  [texts, '[1.10, 010, no, 0x1F, 5]', ['1.10', '010', 'no', '0x1F', '5']],
  [
    list,
    '[1.5, -2, true, null, "010", !!str 010, 12345678901234567890]',
    [1.5, -2, true, null, '010', '010', '12345678901234567890'],
  ],
  [list, '[True, FALSE]', [true, false]],
  [list, '[&a x, *a]', ['x', 'x']],
  [
    { ...map, properties: { zip: { type: 'string' }, on: { type: 'boolean' } } },
    '{zip: 01234, on: yes}',
    { zip: '01234', on: true },
  ],
  [{ ...map, additionalProperties: { enum: ['on', 'off'] } }, '{a: off}', { a: 'off' }],
  [map, '{a: , b: null}', { a: null, b: null }],
])('%j written as %s', (fields, written, value) => {
  test('is read as it was meant, in a file, a test and a default', async (context) => {
    expect(await fromFile(context, fields, written)).toEqual(value);
    expect(fromTestFile(fields, written)).toEqual(value);
    const files = withDefault(fields, written);
    expect(await findingsOf(files)).toEqual([]);
    expect(offlineScope(parsePackage(files)).params.X).toEqual(value);
  });
});

// The last column is what a package that is already stored goes on getting.
describe.each([
  [integer, '010', 'X has a leading zero: write 10, or 8 if it is octal', 8],
  [integer, '1.000', 'could separate thousands', 1],
  [text, '#ff0000', 'X is cut off at "#"', null],
  [text, 'Issue #5', 'X is cut off at "#"', 'Issue'],
  [text, '~', 'write "~" if it is text, or else null', null],
  [text, 'NULL', 'write "NULL" if it is text', null],
  [text, '&x9 kq', 'takes for an anchor', 'kq'],
  [text, '!!x9', 'takes for a tag', null],
  [text, String.raw`"C:\temp\new"`, 'use single quotes', 'C:\temp\new'],
  [
    list,
    '[1.10]',
    'X[0] is written 1.10, which YAML reads as 1.1: write "1.10" if it is text, or else 1.1',
    [1.1],
  ],
  [list, '[se, no]', 'X[1] is written no', ['se', false]],
  [list, '[1e3]', 'YAML reads as 1000', [1000]],
  [list, '\n      - #fff', 'X[0] is cut off', [null]],
  [list, '"[0x1F]"', 'YAML reads as 31', [31]],
  [{ ...list, items: { type: ['integer', 'string'] } }, '[1_0]', 'YAML reads as 10', [10]],
  [map, '{zip: 01234}', 'X.zip is written 01234, which YAML reads as 668', { zip: 668 }],
  [map, '{a=b}', 'X.a=b is a key with no value: write {key: value}', { 'a=b': null }],
  [map, '{hosts: a,b}', 'X.b is a key with no value', { hosts: 'a', b: null }],
])('%j written as %s', (fields, written, message, stored) => {
  test('is refused with what to write, but a stored package keeps its value', async (context) => {
    await expect(fromFile(context, fields, written)).rejects.toThrow(message);
    expect(
      refusal(() => resolveParameters([declare(fields)], { X: fromTestFile(fields, written) })),
    ).toContain(message);
    const files = withDefault(fields, written);
    expect(await findingsOf(files, { warnings: false })).toEqual([expect.stringContaining(message)]);
    expect(offlineScope(parsePackage(files)).params.X).toEqual(stored);
  });
});

test('an item with no declared type prints as it was typed, or is refused', () => {
  const property = fc.property(
    numberLike.filter((word) => /^[\w.+~-]+$/.test(word) && !/^(true|false)$/i.test(word)),
    (word) => {
      try {
        expect((convertText(declare(list), `[${word}]`) as unknown[]).map(String)).toEqual([word]);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
      }
    },
  );
  expect(fc.check(property, { seed, numRuns: 2000 })).toMatchObject({ counterexample: null });
});

test('JSON that kplan wrote itself is never in doubt', () => {
  const value = [1e21, 1e-7, 0.1, -0.5, 'no', '010', 'a #b', null, { '<<': 1 }];
  expect(convertText(declare(list), JSON.stringify(value))).toEqual(value);
});

test.each(['{hunter2}', '{a: 01234}', '{a: &hunter2 b}'])(
  'the refusal of the secret %s does not show it',
  (written) => {
    expect(refusal(() => convertText(declare({ ...map, secret: true }), written))).not.toMatch(
      /hunter2|1234|668/,
    );
  },
);

test('a doubtful text passes only while it gives the value in effect', () => {
  const resolve = (zip: number) => resolveParameters([declare(map)], { X: '{zip: 01234}' }, { X: { zip } });
  expect(resolve(668)).toEqual({ X: { zip: 668 } });
  expect(() => resolve(1)).toThrow('is written 01234');
});

test.each([
  [
    'false',
    '{{#if params.X}}a{{/if}}',
    /^error params.yaml:4:14: .* would take "false" as true: declare type: boolean/,
  ],
  ['yes', '{{ternary (default params.X 1) 1 2}}', /^error .* declare type: boolean/],
  ['0', '{{not params.X}}', /^error .* would take "0" as true: declare type: integer/],
  ['false', '{{params.X}}', /^warning .* declare type: boolean, or type: string/],
])('an untyped default %s in %s is reported, and stays text when stored', async (written, tag, expected) => {
  const files = withDefault(text, written, configMap(`{a: "${tag}"}`));
  expect(await findingsOf(files)).toEqual([expect.stringMatching(expected)]);
  expect(offlineScope(parsePackage(files)).params.X).toBe(written);
});

test('choices, bounds and the numbers of operator.yaml are checked too', async () => {
  const files = withDefault({ ...integer, minimum: 1, enum: [2, 20] }, '20');
  files['params.yaml'] = files['params.yaml'].replace('minimum: 1', 'minimum: 010').replace('[2,', '[011,');
  files['operator.yaml'] = files['operator.yaml'].replace(
    '- name: all',
    '- retries: 012\n            name: all',
  );
  expect((await findingsOf(files)).map((finding) => finding.replace(/.*?: /, ''))).toEqual([
    'retries has a leading zero: write 12, or 10 if it is octal',
    'minimum has a leading zero: write 10, or 8 if it is octal',
    'parameter X has a leading zero: write 11, or 9 if it is octal',
  ]);
});

test('secret values past their limit are refused, unless they are stored already and do not grow', () => {
  const check =
    (kib: number, before = 0) =>
    () =>
      assertStorable([declare({ secret: true })], { X: 'a'.repeat(kib * 1024) }, 1024, {
        X: 'b'.repeat(before * 1024),
      });
  expect(check(200)).not.toThrow();
  expect(check(201)).toThrow('the secret values take 201 KiB, and the limit is 200 KiB; the largest is X');
  expect(check(300, 300)).not.toThrow();
  expect(check(301, 300)).toThrow('301 KiB');
});
