// Decodes the bytes of a user's file into text. Every reader of such files uses this module.
import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError } from './errors.ts';

/** Accepts UTF-8, or UTF-16 with a byte order mark as PowerShell writes it. The mark is removed. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const text = legacyHookDecode(bytes);
  // The decoder writes U+FFFD for bytes that it cannot read, so that character is allowed only in valid UTF-8.
  const garbled = text.search(isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (garbled < 0) return text;
  const line = text.slice(0, garbled).split('\n').length;
  throw new InputError(
    `${name}:${line}: this is not UTF-8 text: save it as UTF-8, or if it is binary, as base64`,
  );
}
