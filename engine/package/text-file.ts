import { createReadStream } from 'node:fs';
import { InputError, messageOf } from '../values/errors.ts';
import { Limits } from '../values/limits.ts';

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission denied',
  ELOOP: 'its links form a loop',
};

export function unreadable(name: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  return new InputError(
    `cannot read ${name}: ${REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)}`,
  );
}

/** UTF-8, or UTF-16 with a byte order mark, as PowerShell writes. Anything else would be silently garbled. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  const ignoreBOM = encoding === 'utf-8';
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM }).decode(bytes);
    if (!text.includes('\0')) return text;
  } catch {
    // Reported below, with the line.
  }
  const [before = ''] = new TextDecoder(encoding).decode(bytes).split(/[\0\uFFFD]/, 1);
  throw new InputError(
    `${name}:${before.split('\n').length}: this is not UTF-8 text: save it as UTF-8, or if it is binary, as base64`,
  );
}

/** Stops soon after the limit, since a pipe may never end. */
async function readBounded(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    if ((length += chunk.length) > Limits.packageBytes) break;
  }
  return Buffer.concat(chunks);
}

/** A file that the user names; `-` is standard input. */
export async function readTextFile(path: string): Promise<string> {
  try {
    const bytes = await readBounded(path === '-' ? process.stdin : createReadStream(path));
    if (bytes.length > Limits.packageBytes)
      throw new InputError(`${path} is larger than ${Limits.packageBytes / 2 ** 20} MiB`);
    return decodeText(bytes, path);
  } catch (error) {
    throw unreadable(path, error);
  }
}
