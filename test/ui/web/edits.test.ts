import { expect, test } from 'vitest';
import { changesIn, choicesFor, textOf } from '../../../ui/web/actions/edits.ts';

const fields = [
  { name: 'SIZE', value: '3', default: '1' },
  { name: 'ARGUMENT', default: 'nightly' },
  { name: 'PASSWORD', secret: true },
  { name: '__proto__' },
];

test.for([
  ['nothing touched', [], [], []],
  [
    'typed back to what it was',
    [
      ['SIZE', '3'],
      ['ARGUMENT', 'nightly'],
      ['PASSWORD', ''],
    ],
    [],
    [],
  ],
  ['a new value, also one like the default', [['SIZE', '1']], [['SIZE', '1']], []],
  ['an emptied text', [['ARGUMENT', '']], [['ARGUMENT', '']], []],
  ['a secret with its spaces and line ends', [['PASSWORD', ' a\nb\n']], [['PASSWORD', ' a\nb\n']], []],
  [
    'a reset',
    [
      ['SIZE', null],
      ['PASSWORD', null],
    ],
    [],
    ['SIZE', 'PASSWORD'],
  ],
  ['a name that objects have', [['__proto__', 'x']], [['__proto__', 'x']], []],
  ['a parameter that is gone', [['OLD', 'x']], [], []],
] as const)('a form sends only what has changed: %s', ([, edits, values, reset]) => {
  const changes = changesIn(fields, new Map(edits));
  expect([Object.entries(changes.values), changes.reset]).toEqual([values, reset]);
});

test('a field that is reset shows its default', () => {
  expect(textOf(fields[0], new Map([['SIZE', null]]))).toBe('1');
});

test.for([
  [{ type: 'boolean', value: 'false' }, ['true', 'false']],
  [{ type: 'boolean' }, ['', 'true', 'false']],
  [{ choices: ['a', 'b'], value: 'old' }, ['old', 'a', 'b']],
  [{ choices: ['a', 'b'], secret: true }, undefined],
  [{ type: 'string' }, undefined],
] as const)('the field %j has the choices %j', ([field, wanted]) => {
  expect(choicesFor(field)).toEqual(wanted);
});
