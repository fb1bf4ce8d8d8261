// The one place where the bytes of a user's file become text.
import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from './errors.ts';

/** UTF-8, or UTF-16 with a byte order mark, as PowerShell writes. The mark is not part of the text. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const text = legacyHookDecode(bytes);
  // The decoder puts U+FFFD for what it cannot read, so only valid UTF-8 may hold that character.
  const garbled = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (garbled < 0) return text;
  const line = text.slice(0, garbled).split('\n').length;
  throw new InputError(
    `${name}:${line}: this is not UTF-8 text: save it as UTF-8, or if it is binary, as base64`,
  );
}
