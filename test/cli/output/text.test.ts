import { expect, test } from 'vitest';
import { diffLines } from '../../../cli/output/diff.ts';
import { paint, styled, usesColour, wrap } from '../../../cli/output/line.ts';
import { printable } from '../../../engine/util/printable.ts';
import { table } from '../../../cli/output/table.ts';

test.each([
  [true, {}, true],
  [true, { NO_COLOR: '1' }, false],
  [true, { NO_COLOR: '' }, true],
  [true, { TERM: 'dumb' }, false],
  [false, {}, false],
  [false, { FORCE_COLOR: '1' }, true],
  [true, { FORCE_COLOR: '1', NO_COLOR: '1' }, false],
])('terminal: %s, environment: %o, colour: %s', (isTTY, env, expected) => {
  expect(usesColour({ isTTY }, env)).toBe(expected);
});

test('escaping leaves JSON meaning the same', () => {
  const value = { text: 'a\x1b[2J\x7f\x9b\r\n\t' };
  const text = printable(JSON.stringify(value));
  expect(text).not.toMatch(/\p{Cc}/u);
  expect(JSON.parse(text)).toEqual(value);
});

test("a log's own colours are dropped, and its other sequences shown", () => {
  expect(paint(['\x1b[1;31mERROR\x1b[0m \x1b[2J\r'])).toBe('ERROR \\u001b[2J');
});

test('wrapping never splits a character', () => {
  expect(wrap(`a${'😀'.repeat(15)}`, 20)).toEqual([`a${'😀'.repeat(9)}`, '😀'.repeat(6)]);
});

test('columns line up whatever their colour, with no trailing space', () => {
  const lines = table(
    ['NAME', 'STATE', 'NOTE'],
    [
      ['longer-name', styled('red', 'FAILED'), 'why'],
      ['a', 'OK', ''],
    ],
  );
  expect(lines.map((line) => paint(line))).toEqual([
    'NAME          STATE    NOTE',
    'longer-name   FAILED   why',
    'a             OK',
  ]);
});

test.each([
  ['a\nb\n', 'a\nc\n', ['\x1b[36m@@ -1,2 +1,2 @@\x1b[0m', ' a', '\x1b[31m-b\x1b[0m', '\x1b[32m+c\x1b[0m']],
  ['', 'a\n', ['\x1b[32m+a\x1b[0m']],
  ['a\n', '', ['\x1b[31m-a\x1b[0m']],
  ['a\n', 'a\n', []],
])('the diff of %j and %j', (before, after, expected) => {
  expect(diffLines(before, after).map((line) => paint(line, true))).toEqual(expected);
});
