import { execFileSync } from 'node:child_process';
import { chmod, symlink, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { packTar, type TarHeader } from 'modern-tar';
import { expect, test, type TestContext } from 'vitest';
import { packArchive, unpackArchive } from '../../../engine/sources/archive/tgz.ts';
import { ArchiveContents } from '../../../engine/sources/archive/contents.ts';
import { loadPackage } from '../../../engine/sources/load.ts';
import { packPackage } from '../../../engine/sources/pack.ts';
import { InputError } from '../../../engine/util/errors.ts';
import { writePackage } from '../../support/package-folder.ts';
import { packageFiles, parentOf, within } from '../package/fixture.ts';

type Entry = Partial<TarHeader> & { name: string; text?: string };

const good = Object.entries(packageFiles()).map(([name, text]) => ({ name, text }));
const tarOf = (entries: Entry[]) =>
  packTar(
    entries.map(({ text = '', ...header }) => ({
      header: { size: Buffer.byteLength(text), mtime: new Date(0), ...header },
      body: text,
    })),
  );
const goodAnd = async (...more: Entry[]) => gzipSync(await tarOf([...good, ...more]));

async function loadArchive(context: TestContext, archive: Uint8Array) {
  return loadPackage('a.tgz', await writePackage(context, { 'a.tgz': archive }));
}

test('the archive is the same whatever the times, modes, line ends and litter', async (context) => {
  const files = { ...packageFiles(), 'README.md': 'Read\nme\n' };
  const onWindows = Object.entries(files).map(([path, text]) => [path, text.replaceAll('\n', '\r\n')]);
  const other = await writePackage(context, {
    ...Object.fromEntries(onWindows.reverse()),
    '.env': 'x',
    'tests/a.yaml': '',
  });
  await utimes(join(other, 'operator.yaml'), 1, 1);
  await chmod(join(other, 'operator.yaml'), 0o700);
  await symlink('.env', join(other, 'LICENSE'));
  const { archive, package: pkg } = await packPackage(await writePackage(context, files));
  expect((await packPackage(other)).archive).toEqual(archive);
  const listing = execFileSync('tar', ['-tzv', '--utc'], { input: archive, encoding: 'utf8' })
    .trim()
    .split('\n');
  expect(listing.map((line) => /^-rw-r--r-- 0\/0 +\d+ 1970-01-01 00:00 (.*)/.exec(line)?.[1])).toEqual(
    Object.keys(files)
      .sort()
      .map((path) => `${pkg.operator.name}/${path}`),
  );
  await writeFile(join(other, 'a.tgz'), archive);
  expect((await packPackage(join(other, 'a.tgz'))).archive).toEqual(archive);
});

test('an archive needs nothing beside it, and is the same package as its folder', async (context) => {
  const leaf = (await packPackage(await writePackage(context, packageFiles()))).archive;
  const folder = await writePackage(context, {
    ...within('a', parentOf('../b')),
    ...within('b', parentOf('c.tgz')),
    'b/c.tgz': leaf,
  });
  const { archive, package: pkg } = await packPackage(join(folder, 'a'));
  expect((await loadArchive(context, archive)).digest).toBe(pkg.digest);
});

test.for(['gnu', 'pax'])(
  "tar's own %s archives load, with or without a top folder",
  async (format, context) => {
    const long = { [`files/${'é'.repeat(90)}.txt`]: 'text' };
    const folder = await writePackage(
      context,
      within('a', { ...parentOf('./c'), ...long, ...within('c', packageFiles()) }),
    );
    const { digest } = await loadPackage(join(folder, 'a'));
    for (const [cwd, member] of [
      [folder, 'a'],
      [join(folder, 'a'), '.'],
    ]) {
      const archive = execFileSync('tar', ['-cz', `--format=${format}`, member!], { cwd });
      expect((await loadArchive(context, archive)).digest).toBe(digest);
    }
  },
);

test.for<[string, () => Promise<Uint8Array> | Uint8Array, RegExp]>([
  ['a path with ..', () => goodAnd({ name: 'files/../../x' }), /could lead out/],
  ['a path with .. in a PAX record', () => goodAnd({ name: 'x', pax: { path: '../x' } }), /could lead out/],
  ['an absolute path', () => goodAnd({ name: '/tmp/x' }), /could lead out/],
  ['a Windows path', () => goodAnd({ name: 'files\\..\\..\\x' }), /could lead out/],
  ['a path without end', () => goodAnd({ name: 'x'.repeat(5000) }), /longer than 1000/],
  [
    'a symbolic link',
    () => goodAnd({ name: 'files/x', type: 'symlink', linkname: '../y' }),
    /files\/x is a link/,
  ],
  ['a hard link', () => goodAnd({ name: 'files/x', type: 'link', linkname: 'operator.yaml' }), /is a link/],
  ['a pipe', () => goodAnd({ name: 'files/x', type: 'fifo' }), /not a regular file/],
  ['a file that is there twice', () => goodAnd({ name: './operator.yaml' }), /operator.yaml twice/],
  ['a gzip bomb', () => gzipSync(Buffer.alloc(40 * 2 ** 20)), /unpacks to more than 32 MiB/],
  [
    'an oversized package',
    () => goodAnd({ name: 'files/x', text: 'x'.repeat(9 * 2 ** 20) }),
    /larger than 8 MiB/,
  ],
  [
    'a flood of entries',
    () => goodAnd(...Array.from({ length: 10_001 }, (_, n) => ({ name: `x${n}` }))),
    /more than 10000 entries/,
  ],
  ['a cut-off download', async () => (await goodAnd()).subarray(0, 100), /damaged or cut off/],
  ['a cut-off tar', async () => gzipSync((await tarOf(good)).subarray(0, 1100)), /truncated/],
  ['a login page', () => Buffer.from('<!doctype html>'), /a web page/],
  ['an archive of something else', () => packArchive({ 'a/b': '' }), /has no operator.yaml/],
  [
    'two packages',
    () => packArchive({ ...within('a', packageFiles()), ...within('b', packageFiles()) }),
    /several packages/,
  ],
  ['its own child', () => packArchive(within('a', parentOf('../a'))), /form a cycle/],
  ['a child outside it', () => packArchive(parentOf('../b')), /does not hold the package \.\.\/b/],
  [
    'a child that it would have us fetch',
    () => packArchive(parentOf('oci://registry.invalid/b')),
    /does not hold/,
  ],
])('%s is refused', async ([, make, message], context) => {
  const error = await loadArchive(context, await make()).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test('any names and texts come back as they went in', async () => {
  const part = fc
    .string({ unit: 'grapheme', minLength: 1, maxLength: 60, size: 'max' })
    .filter((text) => !/[/\\\p{Cc}]|^\.\.?$/u.test(text));
  const path = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => `a/${parts.join('/')}`);
  const property = fc.asyncProperty(fc.dictionary(path, fc.string({ unit: 'grapheme' })), async (texts) => {
    const entries = [...(await unpackArchive(await packArchive(texts), 'a.tgz'))];
    expect(Object.fromEntries(entries.map(([name, bytes]) => [name, Buffer.from(bytes).toString()]))).toEqual(
      texts,
    );
  });
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

/** Without this, the checksum would stop nearly every change before the parser saw it. */
function mendChecksum(block: Buffer) {
  const sum = block.fill(' ', 148, 156).reduce((total, byte) => total + byte, 0);
  block.write(`${sum.toString(8).padStart(6, '0')}\0`, 148);
}

test('a mangled archive gives safe paths or a clear error, never a crash', async () => {
  const original = gunzipSync(await goodAnd({ name: `files/${'n'.repeat(200)}`, text: 'x' }));
  const headers = Array.from({ length: original.length / 512 }, (_, index) => index * 512).filter(
    (start) => original.toString('latin1', start + 257, start + 262) === 'ustar',
  );
  const pieces = fc.oneof(
    fc.constantFrom(
      '..',
      '../',
      '/',
      './',
      '\\',
      '\0',
      '1',
      '2',
      '5',
      'x',
      'g',
      'L',
      '77777777777',
      '\x80\xff',
      '\xff',
      '__proto__\0',
      '99 size=9999999999\n',
    ),
    fc.string({ unit: 'binary', maxLength: 8 }),
  );
  // The name, size, type, prefix and body, or anywhere.
  const offsets = fc.oneof(fc.constantFrom(0, 6, 124, 156, 345, 512), fc.nat(1023));
  const edits = fc.array(fc.tuple(fc.constantFrom(...headers), offsets, pieces), {
    minLength: 1,
    maxLength: 4,
  });
  const outcomes = new Set<string>();
  const property = fc.asyncProperty(
    edits,
    fc.option(fc.nat(original.length), { freq: 2 }),
    async (changes, cut) => {
      const tar = Buffer.from(original);
      for (const [start, offset, piece] of changes) tar.write(piece, start + offset, 'latin1');
      for (const start of headers) mendChecksum(tar.subarray(start, start + 512));
      const read = async () => {
        const archive = gzipSync(tar.subarray(0, cut ?? undefined), { level: 1 });
        const paths = Object.keys(ArchiveContents.of(await unpackArchive(archive, 'a.tgz'), 'a.tgz').files());
        return paths.some((path) => /(^|\/)\.{0,2}(\/|$)|[\\\0]/.test(path)) ? 'unsafe' : 'read';
      };
      const isClear = (error: unknown) =>
        error instanceof InputError && !/undefined|RangeError|typed array|allocation/.test(error.message);
      const outcome = await read().catch((error: unknown) => (isClear(error) ? 'refused' : String(error)));
      outcomes.add(outcome);
      expect(['read', 'refused']).toContain(outcome);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 3000 });
  expect([...outcomes].sort()).toEqual(['read', 'refused']);
});

test('an archive that could not be read is not made', async (context) => {
  const path = `files/${`${'d'.repeat(200)}/`.repeat(5)}a`;
  const folder = await writePackage(context, { ...packageFiles(), [path]: '' });
  await expect(packPackage(folder)).rejects.toThrow('longer than 1000 characters');
});
