// Packs and unpacks .tgz archives in memory. Nothing is ever unpacked onto the disk.
import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { packTar, type TarHeader, unpackTar } from 'modern-tar';
import { Limits } from '../../api/limits.ts';
import { excerpt } from '../../template/source.ts';
import { InputError, messageOf } from '../../util/errors.ts';

/** An archive's regular files, by a path that has no `.`, `..` or empty part. */
export type Entries = ReadonlyMap<string, Uint8Array>;

const GZIP_SYSTEM_BYTE = 9;
const UNKNOWN_SYSTEM = 255;

export function sha256Of(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('hex');
}

function isUnsafe(name: string): boolean {
  return /^\/|^[a-z]:|[\\\p{Cc}]/iu.test(name) || name.split('/').includes('..');
}

/** The same texts give the same bytes: no times, owners or modes go in. */
export async function packArchive(texts: Record<string, string>): Promise<Buffer> {
  const entries = Object.keys(texts)
    .sort()
    .map((name) => {
      if (isUnsafe(name)) throw new InputError(`${name} has a backslash or a control character in its name`);
      const body = Buffer.from(texts[name] ?? '');
      return { header: { name, size: body.length, mode: 0o644, mtime: new Date(0) }, body };
    });
  const archive = gzipSync(await packTar(entries), { level: 9 });
  archive[GZIP_SYSTEM_BYTE] = UNKNOWN_SYSTEM;
  return archive;
}

function decompress(archive: Uint8Array): Buffer {
  if (archive[0] !== 0x1f || archive[1] !== 0x8b) {
    const isPage = /^\s*</.test(Buffer.from(archive.subarray(0, 100)).toString());
    throw new Error(isPage ? 'it is a web page, not a .tgz' : 'it is not compressed with gzip');
  }
  try {
    return gunzipSync(archive, { maxOutputLength: Limits.archiveBytes });
  } catch (cause) {
    const tooLarge = (cause as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE';
    const problem = tooLarge
      ? `it unpacks to more than ${Limits.archiveBytes / 2 ** 20} MiB`
      : `it is damaged or cut off (${messageOf(cause)})`;
    throw new Error(problem, { cause });
  }
}

function pathOf({ name, type }: TarHeader): string {
  if (name.length > Limits.archivePathLength)
    throw new Error(`a path in it is longer than ${Limits.archivePathLength} characters`);
  if (isUnsafe(name)) throw new Error(`the path ${excerpt(name)} could lead out of it`);
  if (type === 'link' || type === 'symlink') throw new Error(`${excerpt(name)} is a link`);
  if (type !== 'file' && type !== 'directory') throw new Error(`${excerpt(name)} is not a regular file`);
  return name
    .split('/')
    .filter((part) => part !== '' && part !== '.')
    .join('/');
}

/** `name` is used only in messages. */
export async function unpackArchive(archive: Uint8Array, name: string): Promise<Entries> {
  const entries = new Map<string, Uint8Array>();
  let count = 0;
  // Check each header as it is read, and keep little of it: one PAX record can enlarge all later headers.
  const map = (header: TarHeader): TarHeader => {
    if (++count > Limits.archiveEntries) throw new Error(`it has more than ${Limits.archiveEntries} entries`);
    return { name: pathOf(header), type: header.type, size: header.size };
  };
  try {
    for (const { header, data = new Uint8Array() } of await unpackTar(decompress(archive), {
      strict: true,
      map,
    })) {
      const path = header.name;
      if (header.type === 'directory') continue;
      // Someone who reviewed the archive may have seen the other copy.
      if (entries.has(path)) throw new Error(`it holds ${excerpt(path)} twice`);
      entries.set(path, data);
    }
  } catch (error) {
    throw new InputError(`${name} is not a usable package archive: ${messageOf(error)}`);
  }
  return entries;
}
