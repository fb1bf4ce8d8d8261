// This module reads a text file that the user names, up to a limit on its size.
import { createReadStream } from 'node:fs';
import { Limits } from '../api/limits.ts';
import { decodeText } from '../util/decode-text.ts';
import { InputError, messageOf } from '../util/errors.ts';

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

/** Reads a file that the user names. `-` is standard input. */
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
