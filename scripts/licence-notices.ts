// Gathers the licences of the bundled packages into one text.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(?:licen[sc]e|copying|notice)/i;

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

async function noticeOf(folder: string): Promise<string> {
  const manifest = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8')) as Manifest;
  const { name, version, license, author } = manifest;
  const files = (await readdir(folder)).filter((file) => LICENCE_FILE.test(file)).sort();
  if (files.length === 0 && !license) throw new Error(`${name} states no licence, so it cannot be bundled`);
  const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
  const credit = typeof author === 'object' ? author.name : author;
  const heading = `${name} ${version}${license ? `, ${license}` : ''}${credit ? `, by ${credit}` : ''}`;
  return [heading, ...texts.map((text) => text.trim())].join('\n\n');
}

/** `files` are the bundle's input files, relative to `root`. */
export async function licenceNotices(root: string, files: string[]): Promise<string> {
  const folders = [...new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []))].sort();
  const notices = await Promise.all(folders.map((folder) => noticeOf(join(root, folder))));
  return `${['kplan includes the software below.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
