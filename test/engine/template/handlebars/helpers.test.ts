import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { helpers } from '../../../../engine/template/handlebars/helpers/table.ts';
import { refusal, seed, survives, valueOf } from '../fixture.ts';

const params = { L: [3, 1, 3], M: { b: 2, a: [1] }, NULL: null };

test.each([
  ['eq params.M (dict "a" (list 1) "b" 2)', true],
  ['ne params.NULL ""', true],
  ['list (lt 1 2) (le 2 2) (gt "b" "a") (ge 1 2)', [true, true, true, false]],
  ['list (and 1 "a") (or 0 "") (not params.NULL)', [true, false, true]],
  ['and previous previous.L', false],
  ['ternary false (fail "not evaluated") 2', 2],
  [
    'list (default 0 9) (default false 9) (default "" 9) (default params.M.c 9) (default previous.L 9)',
    [0, false, 9, 9, 9],
  ],
  ['default (int outputs.my-task.N) 9', 9],
  ['required 0 "no"', 0],
  [
    'list (add 1 2 3) (sub 1 2) (mul 2 3) (div 7 2) (div 7.5 2) (div -1 2) (mod 7 2)',
    [6, -1, 6, 3, 3.75, 0, 1],
  ],
  ['list (min 2 1) (max 2 1) (floor 1.5) (ceil 1.2) (round 1.5)', [1, 2, 1, 2, 2]],
  ['list (int " 12 ") (int 1.9) (number "1.5") (string 1)', [12, 1, 1.5, '1']],
  ['list (quantity "1Gi") (quantity "100m") (quantity "1e3") (seconds "1m30s")', [2 ** 30, 0.1, 1000, 90]],
  ['list (range 2) (range 1 3) (range 3 0 -2) (range 3 1)', [[0, 1], [1, 2], [3, 1], []]],
  ['list (concat "a" 1 null) (concat params.L (list 4))', ['a1', [3, 1, 3, 4]]],
  [
    'list (upper "a") (lower "A") (trim " a ") (trimPrefix "ab" "a") (trimSuffix "ab" "")',
    ['A', 'a', 'a', 'b', 'ab'],
  ],
  ['replace "a.a" "." "$&"', 'a$&a'],
  ['list (split "a,b" ",") (split "" ",") (join params.L "-")', [['a', 'b'], [], '3-1-3']],
  ['list (truncate "😀😀" 1) (repeat "a" 2) (indent "a\nb" 1)', ['😀', 'aa', ' a\n b']],
  [
    'list (startsWith "ab" "a") (endsWith "ab" "a") (contains "ab" "b") (contains params.L 2) (matches "ab" "^a")',
    [true, false, true, false, true],
  ],
  [
    'list (length params.M) (first params.L) (last (list)) (slice "abc" 1) (slice params.L 0 1)',
    [2, 3, null, 'bc', [3]],
  ],
  [
    'list (reverse (list 1 2)) (sort (list 10 9)) (unique params.L)',
    [
      [2, 1],
      [9, 10],
      [3, 1],
    ],
  ],
  [
    'list (keys params.M) (values params.M) (get params.M "c") (get params.L 1) (has params.M "toString")',
    [['a', 'b'], [[1], 2], null, 1, false],
  ],
  ['merge params.M null (dict "b" 3)', { a: [1], b: 3 }],
  ['list (json params.M) (yaml params.M)', ['{"a":[1],"b":2}', 'a:\n  - 1\nb: 2']],
  ['list (fromJson \'{"y": "no"}\') (fromYaml "a: no")', [{ y: 'no' }, { a: false }]],
  ['list (base64 "é") (fromBase64 "w6k=") (urlEncode "a/b (é)")', ['w6k=', 'é', 'a%2Fb%20%28%C3%A9%29']],
  ['sha256 "abc"', 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'],
])('%s', (expression, expected) => expect(valueOf(`{{${expression}}}`, params)).toEqual(expected));

test.each([
  ['fromBase64 "/w=="', 'binary data'],
  ['eq "3" 3', 'cannot compare a string with a number'],
  ['eq true "true"', 'cannot compare a boolean with a string'],
  ['lt null 1', 'cannot compare null with a number'],
  ['add "1" 2', 'convert it with (int x)'],
  ['div 1 0', 'division by zero'],
  ['mul 9007199254740991 2', 'cannot be held exactly'],
  ['int "0x10"', 'is not a number'],
  ['quantity "1GB"', 'is not a quantity'],
  ['required params.NULL "set NULL"', 'set NULL'],
  ['default (add 1 "x") 2', 'expected a number'],
  ['matches "a" "(?=a)"', 'RE2 has no look-around'],
])('%s is an error', (expression, message) =>
  expect(refusal(() => valueOf(`{{${expression}}}`, params))).toContain(message),
);

test('a real shell reads back what shellQuote wrote', () => {
  const unit = fc.constantFrom(...'\'"`$\\ \n\t*?;&|<>(){}#~!-=aé'.split(''));
  const words = fc.sample(fc.string({ unit }), { seed, numRuns: 300 });
  const script = valueOf("printf '%s\\0' {{shellQuote params.WORDS}}", { WORDS: words }) as string;
  expect(execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(words);
});

test('any helper on any values gives a value or a clear error', () => {
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.integer(),
    fc.string({ unit: 'binary' }),
    fc.constant('\uD800'),
  );
  const property = fc.property(
    fc.constantFrom(...helpers.keys()),
    fc.array(value, { minLength: 1, maxLength: 3 }),
    (name, A) =>
      survives(() => valueOf(`{{${name} ${A.map((_, index) => `params.A.[${index}]`).join(' ')}}}`, { A })),
  );
  expect(fc.check(property, { seed, numRuns: 5000 })).toMatchObject({ failed: false, counterexample: null });
});

test('the manual lists every helper', () => {
  const manual = readFileSync('docs/templates.md', 'utf8');
  expect([...helpers.keys()].filter((name) => !new RegExp(`\`${name}[ \`]`).test(manual))).toEqual([]);
});
