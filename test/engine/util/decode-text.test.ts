import { expect, test } from 'vitest';
import { decodeText } from '../../../engine/util/decode-text.ts';

const text = 'a: café 😀\r\n';

test.each([
  ['UTF-8', Buffer.from(text)],
  ['UTF-8 with a mark', Buffer.from(`\uFEFF${text}`)],
  ['UTF-16LE', Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['UTF-16BE', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
])('%s gives the same text', (_name, bytes) => expect(decodeText(bytes, 'f')).toBe(text));

test('a replacement character that is really in the file stays', () => {
  expect(decodeText(Buffer.from('a\uFFFD'), 'f')).toBe('a\uFFFD');
});

test.each([
  ['Latin-1', Buffer.from('a\ncafé', 'latin1'), 'f:2:'],
  ['UTF-16 with no mark', Buffer.from('a: b', 'utf16le'), 'f:1:'],
  ['UTF-16 that is cut short', Buffer.from('\uFEFFa\nb', 'utf16le').subarray(0, -1), 'f:2:'],
])('%s is refused with the line', (_name, bytes, place) => {
  expect(() => decodeText(bytes, 'f')).toThrow(`${place} this is not UTF-8 text`);
});
